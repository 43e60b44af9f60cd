// Tells the tracer of state where jest is, and how its mocks and timers are reached.
'use strict';

const { fileIdentity } = require('../../node/injected/plan.cjs');
const tracer = require('../../node/injected/state/tracer.cjs');

function timersOf({ global, fakeTimers: legacy, fakeTimersModern: modern }) {
  const inUse = () => (global.setTimeout._isMockFunction ? legacy : modern);
  return {
    areFake: () => Boolean(modern._fakingTime || global.setTimeout._isMockFunction),
    useReal: () => inUse().useRealTimers(),
    useFake: (now) => modern.useFakeTimers({ now }),
    clear: () => inUse().clearAllTimers(),
  };
}

// Gives the function that follows jest's events.
module.exports = (environment, runtime, path) => {
  const nameOf = (node) =>
    node.parent ? `${nameOf(node.parent)} > ${node.name}` : fileIdentity(path);
  const testsOf = (node) =>
    node.mode === 'skip' ? [] : (node.children?.flatMap(testsOf) ?? [nameOf(node)]);
  tracer.beginFile({
    api: 'jest',
    path,
    global: environment.global,
    timers: timersOf(environment),
    resetModules: () => runtime.resetModules(),
    settingsOf(mock) {
      const settings = environment.moduleMocker._mockConfigRegistry.get(mock);
      return { implementation: settings?.mockImpl, queue: settings?.specificMockImpls };
    },
  });
  return ({ name, test, describeBlock }) => {
    if (name === 'run_describe_start') tracer.beginGroup(testsOf(describeBlock));
    if (name === 'test_start') testsOf(test).forEach(tracer.beginTest);
    if (name === 'run_finish') tracer.endFile();
  };
};
