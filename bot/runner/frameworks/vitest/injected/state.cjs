// Tells the tracer of state where vitest is, and how its mocks and timers are reached.
'use strict';

const { fileIdentity } = require('../../node/injected/plan.cjs');
const { closureOf } = require('../../node/injected/state/debugger.cjs');
const tracer = require('../../node/injected/state/tracer.cjs');
const { onSet, titlesOf } = require('./tasks.cjs');

// vitest keeps them in the mock's closure: from version 4 on, in one object.
function settingsOf(mock) {
  const [{ config, implementation, onceImplementations } = {}] = closureOf(mock.mockClear).scopes();
  if (!config) return { implementation, queue: onceImplementations };
  return { implementation: config.mockImplementation, queue: config.onceMockImplementations };
}

function beginFile(vi, global, path) {
  const timers = {
    areFake: () => vi.isFakeTimers() || Boolean(vi.getMockedSystemTime()),
    useReal: () => vi.useRealTimers(),
    useFake: (now) => vi.useFakeTimers({ now }),
    clear: () => vi.clearAllTimers(),
  };
  const resetModules = () => vi.resetModules();
  tracer.beginFile({ api: 'vi', path, global, timers, settingsOf, resetModules });
}

// No hook of ours is sure to come before the project's, but a task is given its result first.
function followTasks(file) {
  const nameOf = (task) => [fileIdentity(file.filepath), ...titlesOf(task)].join(' > ');
  const testsOf = (task) =>
    task.mode === 'run' ? (task.tasks?.flatMap(testsOf) ?? [nameOf(task)]) : [];
  const begin = (task, result) => {
    if (task.tasks) return tracer.beginGroup(testsOf(task));
    const beginTest = () => testsOf(task).forEach(tracer.beginTest);
    beginTest();
    onSet(result, 'repeatCount', (count) => count && beginTest());
  };
  const follow = (task) => {
    onSet(task, 'result', (result) => result?.state === 'run' && begin(task, result));
    task.tasks?.forEach(follow);
  };
  tracer.beginGroup(testsOf(file));
  file.tasks.forEach(follow);
}

module.exports = { beginFile, endFile: tracer.endFile, followTasks };
