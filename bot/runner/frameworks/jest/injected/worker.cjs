// Follows jest-circus through one file, in a worker or in band, for what its result leaves out.
'use strict';

const { followFile, nameOf } = require('../../node/injected/progress.cjs');
const { plain } = require('../../node/injected/record.cjs');

const fastCheck = process.env.FLAKEWARDEN_PROPERTIES
  ? require('../../node/injected/fast-check.cjs')
  : null;
const KEEP = Symbol.for('LOG_ERRORS_BEFORE_RETRY');

const projectOf = (config) => config.id ?? config.name;
const titlesOf = (node) => (node?.parent ? [...titlesOf(node.parent), node.name] : []);
const testsOf = (node) => node.children?.flatMap(testsOf) ?? [node];

// circus keeps what was thrown, perhaps paired with an error made where the test or hook is.
const thrownIn = (entry) => (Array.isArray(entry) ? entry[0] : entry);

function textOf(entry) {
  const thrown = thrownIn(entry);
  if (typeof thrown?.stack === 'string') return thrown.stack;
  const frames = String(entry?.[1]?.stack ?? '').replace(/^.*/, '');
  return `Error: thrown: ${require('util').inspect(thrown)}${frames}`;
}

// Gives the function that follows jest's events, to know whose property is running.
function probeProperties(global, file) {
  let current;
  fastCheck.install(global, () => current && fastCheck.named('jest', file, titlesOf(current)));
  return (event) => {
    if (event.name === 'test_fn_start') current = event.test;
    if (event.name === 'test_done' && event.test === current) current = undefined;
  };
}

// circus pins a failed beforeAll on each test of its block, and a failed afterAll on the file.
class Hooks {
  #failed = [];

  add({ hook, describeBlock: block, error }) {
    if (hook.type.endsWith('All')) this.#failed.push({ hook, block, error });
  }

  #isOneOf(entry) {
    const [thrown, origin] = Array.isArray(entry) ? entry : [];
    return this.#failed.some(({ hook, error }) => thrown === error && origin === hook.asyncError);
  }

  arePinnedOn(test) {
    return test.errors.some((entry) => this.#isOneOf(entry));
  }

  summary({ unhandledErrors }) {
    const unrun = (block) =>
      testsOf(block).filter((test) => test.status === 'done' && this.arePinnedOn(test));
    return {
      hooks: this.#failed.map(({ hook, block, error }) => ({
        name: nameOf(titlesOf(block)),
        text: textOf([error, hook.asyncError]),
        isAfter: hook.type === 'afterAll',
        retried: hook.type === 'beforeAll' && unrun(block).length === 0,
      })),
      unrun: this.#failed.flatMap(({ block }) => unrun(block).map(titlesOf).map(nameOf)),
      strays: unhandledErrors.filter((entry) => !this.#isOneOf(entry)).map(textOf),
    };
  }
}

function report(progress, hooks, { name, test, describeBlock }) {
  if (name === 'run_describe_start') progress.enter(titlesOf(describeBlock));
  if (name === 'run_describe_finish') progress.enter(titlesOf(describeBlock.parent));
  // Before jest 30, concurrent tests are under way long before their events.
  if (name === 'test_start' && !test.concurrent) progress.begin(titlesOf(test));
  if (name === 'test_skip' || name === 'test_todo') progress.end(titlesOf(test));
  if (name === 'test_done') {
    const errors = hooks.arePinnedOn(test) ? [] : test.errors;
    progress.end(titlesOf(test), errors.map((entry) => ({ text: plain(textOf(entry)) })));
  }
}

const watching = (runFile) => (globalConfig, config, environment, runtime, file, ...rest) => {
  const record = globalConfig.flakewardenRecord;
  const progress = record ? followFile(record, file, projectOf(config)) : null;
  const probe = fastCheck && probeProperties(environment.global, file);
  const handle = environment.handleTestEvent;
  const hooks = new Hooks();
  let printsTries = false;
  let summary;
  environment.handleTestEvent = (event, state) => {
    probe?.(event);
    if (progress) report(progress, hooks, event);
    if (event.name === 'hook_failure') hooks.add(event);
    if (event.name === 'run_finish') summary = hooks.summary(state);
    if (event.name === 'run_start') {
      // jest keeps a failed try's errors only if asked to print them. Ask, then take them back.
      printsTries = environment.global[KEEP];
      environment.global[KEEP] = true;
    }
    return handle?.call(environment, event, state);
  };
  const complete = (result) => {
    const tries = result.testResults.map((test) => test.retryReasons ?? []);
    if (record) result.flakewarden = { ...summary, tries };
    for (const test of printsTries ? [] : result.testResults) {
      for (const key of ['retryReasons', 'retryMessages']) if (test[key]) test[key] = [];
    }
    return result;
  };
  // Not awaited, which would put this file in the stack of every failure.
  return runFile(globalConfig, config, environment, runtime, file, ...rest)
    .then(complete)
    .finally(() => progress?.leave());
};

module.exports = { projectOf, watching };
