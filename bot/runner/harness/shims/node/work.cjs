// Lines that start work in the background, and lines that wait for a time.
// Undone, the work is not late, and the wait is long enough to cover late work.
const SLEEPER = /^_?(sleep|delay|wait|pause|timeout)(ms|for)?$/i;

// A project's `sleep(ms)` is a timer in a promise. The line that counts is the one that calls it.
function pastSleeper(told) {
  const at = told.stack.slice(0, 2).findIndex((frame) => SLEEPER.test(frame.function));
  if (at < 0 || at + 1 === told.stack.length) return;
  told.name = `${told.stack[at].function}()`;
  told.stack = told.stack.slice(at + 1);
}

const waitingSite = (kind, label) =>
  askers().length ? siteOf(kind, label, { wholeStack: true, trim: pastSleeper }) : null;

function watchWork(installShim) {
  const timers = require("node:timers/promises");
  const starters = [
    [globalThis, "setTimeout", "setTimeout()", "timer"],
    [timers, "setTimeout", "setTimeout()", "timer"],
    ...Object.keys(fs.promises).map((name) => [fs.promises, name, `fs.promises.${name}()`, "promise"]),
  ].map(([owner, name, ...rest]) => [owner, name, owner[name], ...rest]);
  installShim();
  const { setTimeout: begin, clearTimeout: end } = globalThis;
  for (const [owner, name, onTime, label, what] of starters) {
    if (owner[name] === onTime) continue;
    wrap(owner, name, (late, args, self) => {
      if (!note(waitingSite("work", label), { what })?.isUndone) return late(...args);
      end(begin(() => {})); // it still overtakes the work that is pending
      return onTime.apply(self, args);
    });
  }
  require("node:module").syncBuiltinESMExports();
}

function watchSleeps() {
  const longer = (delay = 0) =>
    note(waitingSite("sleep", "setTimeout()"))?.isUndone ? Number(delay) + 1.5 * PAUSE : delay;
  wrap(globalThis, "setTimeout", (real, [callback, delay, ...args]) =>
    real(callback, longer(delay), ...args),
  );
  wrap(require("node:timers/promises"), "setTimeout", (real, [delay, ...args]) =>
    real(longer(delay), ...args),
  );
  require("node:module").syncBuiltinESMExports();
}
