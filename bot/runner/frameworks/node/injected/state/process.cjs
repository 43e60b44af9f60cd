// Notes the environment, the working folder, the timers and the modules that are loaded.
'use strict';

const { createHook } = require('node:async_hooks');
const { clearTimeout } = require('node:timers');
const { byId, callsNow, framesOf } = require('./scripts.cjs');

const { chdir, cwd } = process;

// A test may also put another object in the place of `process.env`.
function watchEnvironment({ global: { process } }) {
  const before = { ...process.env };
  return {
    id: 'env',
    keys: () => new Set([...Object.keys(before), ...Object.keys(process.env)]),
    differs: (key) => before[key] !== process.env[key],
    undo(key) {
      if (key in before) process.env[key] = before[key];
      else delete process.env[key];
    },
    describe: (key) => ({
      kind: 'variable',
      name: `process.env.${key}`,
      clues: { what: 'env', key, absent: !(key in before) },
    }),
  };
}

function watchFolder() {
  const now = () => {
    try {
      return cwd();
    } catch {
      return undefined; // it has been removed
    }
  };
  const before = now();
  return {
    id: 'cwd',
    keys: () => ['chdir'],
    differs: () => now() !== before,
    undo: () => chdir(before),
    describe: () => ({ kind: 'folder', name: 'process.cwd()', clues: { what: 'cwd' } }),
  };
}

function watchFakeTimers({ global, timers }) {
  const clock = () => global.setTimeout.clock ?? global.Date.clock;
  const waiting = () => Object.keys(clock()?.timers ?? {}).length || clock()?.timers?.size || 0;
  const before = { fake: timers.areFake(), waiting: waiting(), now: clock()?.now };
  const stillFake = () => before.fake && timers.areFake();
  const parts = {
    useFakeTimers: {
      name: `setTimeout (${before.fake ? 'no longer faked' : 'faked'})`,
      what: before.fake ? 'real timers' : 'fake timers',
      differs: () => timers.areFake() !== before.fake,
      undo: () => (before.fake ? timers.useFake(before.now) : timers.useReal()),
    },
    setTimeout: {
      name: 'setTimeout (faked, and pending)',
      what: 'fake queue',
      differs: () => stillFake() && !before.waiting && waiting() > 0,
      undo: () => timers.clear(),
    },
    setSystemTime: {
      name: 'Date (faked, and moved)',
      what: 'fake clock',
      differs: () => stillFake() && clock()?.now !== before.now,
      undo: () => clock().setSystemTime(before.now),
    },
  };
  return {
    id: 'timers',
    keys: () => Object.keys(parts),
    differs: (key) => parts[key].differs(),
    undo: (key) => parts[key].undo(),
    describe: (key) => ({ kind: 'timer', name: parts[key].name, clues: { what: parts[key].what } }),
  };
}

// Real timers that the project starts from now on, by the line that starts them.
function watchPendingTimers() {
  const started = new Map();
  const init = (_, type, __, timer) => {
    const stack = type === 'Timeout' ? framesOf(callsNow()) : [];
    if (!stack.length) return;
    const key = `${stack.at(-1).file}:${stack.at(-1).line}`;
    if (!started.has(key)) started.set(key, []);
    started.get(key).push({ timer, stack });
  };
  const hook = createHook({ init }).enable();
  const pending = (key) => (started.get(key) ?? []).filter(({ timer }) => !timer._destroyed);
  return {
    id: 'pending',
    keys() {
      hook.disable();
      return started.keys();
    },
    differs: (key) => pending(key).length > 0,
    undo: (key) => pending(key).forEach(({ timer }) => clearTimeout(timer)),
    describe(key) {
      const [{ timer, stack }] = pending(key);
      const name = timer._repeat ? 'setInterval()' : 'setTimeout()';
      return { kind: 'timer', name, stack, clues: { what: 'pending timer' } };
    },
  };
}

// What a module holds cannot be noted before it is loaded, so one that a test loads counts whole.
function watchModules(host) {
  const before = new Set(byId.keys());
  const loaded = () =>
    [...byId.values()].filter(({ id, file }) => !before.has(id) && file !== host.file);
  return {
    id: 'modules',
    keys: () => ['loaded'],
    differs: () => loaded().length > 0,
    undo: () => host.resetModules(),
    describe: () => ({
      kind: 'cache',
      name: `${loaded()[0].file} (loaded)`,
      clues: { what: 'module' },
    }),
  };
}

module.exports = {
  watchEnvironment,
  watchFakeTimers,
  watchFolder,
  watchModules,
  watchPendingTimers,
};
