// The built-in shims for Node. The door appends the call to `install` that picks one.
// It imports nothing of Flakewarden.
const fs = require("node:fs");

const PAUSE = 750; // ms: longer than most fixed sleeps, shorter than most time-outs
const MOST_PAUSES = 4; // more could add up to the runners' own limit of 5 s a test
const LEAD = 600000; // ms before its instant at which a shifted clock starts
const INSTANTS = {
  // In local time, with months from 0.
  "new-year": [2027, 11, 31, 23, 59, 59, 999],
  "leap-day": [2028, 1, 29, 23, 30],
  "month-end": [2027, 9, 31, 23, 30], // a Sunday, before a month of 30 days
  midweek: [2028, 5, 14, 12, 0, 0, 100],
};
const RUNNER = /^node:|node_modules\/(@?jest|@?vite|expect|tinypool|mocha\/|@?playwright)/;
const TEST_FILE = /[./_](test|spec)s?[._/]/;

const plan = JSON.parse(fs.readFileSync(process.env.FLAKEWARDEN_PLAN, "utf8"));
const realNow = Date.now;

function callers() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 30 });
  const frames = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  // V8 gives text while it is formatting another stack, as when a source map is being read.
  if (!Array.isArray(frames)) return [];
  return frames
    .map((frame) => ({ file: frame.getFileName(), name: frame.getFunctionName() ?? "" }))
    .filter(({ file }) => file && file !== __filename);
}

const inProject = ({ file }) => file.includes(plan.worktree) && !file.includes("node_modules");

// The project's frames, unless it is the runner or Node that asks on its own account.
function askers() {
  const frames = callers();
  return RUNNER.test(frames[0]?.file) ? [] : frames.filter(inProject);
}

// A proxy keeps the function's own properties, such as the one that `promisify` reads.
function wrap(owner, name, call) {
  owner[name] = new Proxy(owner[name], {
    apply: (real, self, args) => call((...given) => real.apply(self, given), args, self),
  });
}

function replaceWallClock(now) {
  Date.now = now;
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    construct: (real, args, made) => Reflect.construct(real, args.length ? args : [now()], made),
    apply: (real) => String(new real(now())),
  });
}

// The project's reading with this number shows the instant itself, and time goes on from it.
function shiftClock(kind, number) {
  const instant = new Date(...INSTANTS[kind]).getTime();
  let offset = instant - realNow() - (number ? LEAD : 0);
  let readings = 0;
  replaceWallClock(() => {
    if (readings >= number || !askers().length || ++readings < number) return realNow() + offset;
    offset = instant + 1 - realNow();
    return instant;
  });
}

// The process stands still after one reading of a clock, as it does on a busy machine.
function stall(number) {
  let readings = 0;
  function stalling(read, args = []) {
    const reading = read(...args);
    if (readings < number && askers().length && ++readings === number) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAUSE);
    }
    return reading;
  }
  replaceWallClock(() => stalling(realNow));
  wrap(performance, "now", stalling);
  wrap(process.hrtime, "bigint", stalling);
}

// Work that is still pending when the project starts more is in the background, and is late.
// With `andWait`, the test's own sleeps make up for it.
function pause(andWait) {
  const timers = require("node:timers/promises");
  const { setTimeout: later, clearTimeout: cancel } = globalThis;
  const { setTimeout: sleep, setImmediate: nextTurn } = timers;
  const pending = new Map();
  let pauses = 0;

  function begin(frames, isSleep) {
    const { file, name } = frames[0];
    const own = TEST_FILE.test(file.replace(plan.worktree, "")) || /sleep|delay|wait/i.test(name);
    const extra = andWait && isSleep && own && pending.size ? 1.5 * PAUSE : 0;
    for (const work of pending.values()) work.overtaken = true;
    return { extra, overtaken: false };
  }
  const isLate = (work) => work.overtaken && pauses++ < MOST_PAUSES;

  async function held(work, waited) {
    pending.set(work, work);
    const value = await waited.finally(() => pending.delete(work));
    return isLate(work) ? sleep(PAUSE, value) : value;
  }

  wrap(globalThis, "setTimeout", (real, [callback, delay = 0, ...args]) => {
    const frames = askers();
    if (!frames.length || typeof callback !== "function") return real(callback, delay, ...args);
    const resolves = callback.name === "" && /native code|resolve/.test(callback);
    const work = begin(frames, resolves);
    const handle = real(() => {
      const run = () => (pending.delete(handle), callback(...args));
      if (isLate(work)) work.rest = later(run, PAUSE);
      else run();
    }, Number(delay) + work.extra);
    pending.set(handle, work);
    return handle;
  });
  wrap(globalThis, "clearTimeout", (real, [handle]) => {
    cancel(pending.get(handle)?.rest);
    pending.delete(handle);
    real(handle);
  });
  wrap(timers, "setTimeout", (real, [delay = 0, ...args]) => {
    const frames = askers();
    if (!frames.length) return real(delay, ...args);
    const work = begin(frames, true);
    return held(work, real(delay + work.extra, ...args));
  });
  for (const name of "appendFile copyFile mkdir readFile rename rm stat unlink writeFile".split(" ")) {
    wrap(fs.promises, name, (real, args) => {
      const frames = askers();
      if (!frames.length) return real(...args);
      return held(begin(frames, false), nextTurn()).then(() => real(...args));
    });
  }
  require("node:module").syncBuiltinESMExports();
}

function seed(number) {
  const { createHash } = require("node:crypto");
  let drawn = 0;
  wrap(Math, "random", (real) => {
    if (!askers().length) return real();
    return createHash("sha256").update(`${number}:${drawn++}`).digest().readUIntBE(0, 6) / 2 ** 48;
  });
}

// Leaves only loopback. When isolated, only the ports that this run may have opened itself.
function blockNetwork(isolated) {
  const { Server, Socket } = require("node:net");
  const opened = new Set();
  wrap(Server.prototype, "listen", (real, args, server) => {
    server.prependOnceListener("listening", () => opened.add(server.address()?.port));
    return real(...args);
  });
  wrap(require("node:child_process").ChildProcess.prototype, "spawn", (real, args) => {
    if (callers().some(inProject)) isolated = false; // the child may listen on any port
    return real(...args);
  });
  wrap(Socket.prototype, "connect", (real, args, socket) => {
    const [first, second] = args.flat();
    const { port, host } = typeof first === "object" ? first : { port: first, host: second };
    const name = typeof host === "string" ? host : "localhost";
    const isOwn = !isolated || opened.has(Number(port));
    const isLocal = /^(localhost|127\.[\d.]+|0\.0\.0\.0|::1?)$/.test(name);
    if (first?.path || !Number(port) || (isLocal && isOwn)) return real(...args);
    const error = new Error(`Flakewarden blocked the network (${name})`);
    socket.connecting = true;
    process.nextTick(() => socket.destroy(Object.assign(error, { code: "ECONNREFUSED" })));
    return socket;
  });
}

function install(kind, number) {
  if (kind in INSTANTS) shiftClock(kind, number);
  else if (kind === "stall") stall(number);
  else if (kind === "seed") seed(number);
  else if (kind.startsWith("pause")) pause(kind === "pause-and-wait");
  else blockNetwork(kind === "isolated");
}
