// Records a jest run for Flakewarden. Node preloads it into every process of the test command.
// jest drops the configured reporters when one is named on the command line, and reads none from
// the environment, so this joins in from inside.
'use strict';

const Module = require('module');
const path = require('path');
const { openRecord, plain, recordsFolder } = require('../../node/injected/record.cjs');

const folder = recordsFolder();
const fastCheck = process.env.FLAKEWARDEN_PROPERTIES
  ? require('../../node/injected/fast-check.cjs')
  : null;
let write = () => {};

class JestReporter {
  constructor(globalConfig) {
    this.bail = globalConfig.bail;
    write = openRecord('jest', folder);
    process.on('uncaughtExceptionMonitor', (error) => {
      // While a test runs, jest catches these and fails the test.
      if (!process.listenerCount('uncaughtException')) write({ problem: `jest crashed: ${error}` });
    });
  }

  onTestResult(_test, result) {
    const file = result.testFilePath;
    const faults = (texts) => texts.map((text) => ({ text: plain(text) }));
    result.testResults.forEach((test, index) => {
      const ran = test.status === 'passed' || test.status === 'failed';
      const earlier = result.flakewardenTries?.[index] ?? [];
      write({
        file,
        name: [...test.ancestorTitles, test.title].join(' > '),
        line: test.location?.line,
        outcome: ran ? test.status : 'skipped',
        faults: faults(test.failureMessages),
        earlier: faults(earlier.length === 0 && test.invocations > 1 ? [''] : earlier),
      });
    });
    if (result.testExecError) {
      write({ file, name: '', outcome: 'failed', faults: faults([result.failureMessage]) });
      write({ problem: `${path.relative('', file)} failed outside its tests` });
    }
  }

  onRunComplete(_contexts, results) {
    if (results.wasInterrupted || (this.bail && results.numFailedTests >= this.bail)) {
      write({ problem: 'jest stopped early' });
    }
    write({ end: !results.runExecError });
  }
}

// Gives the function that follows jest's events for one file, to know whose property is running.
function probeProperties(global, file) {
  let current;
  fastCheck.install(global, () => {
    const titles = [];
    for (let node = current; node?.parent; node = node.parent) titles.unshift(node.name);
    return current && fastCheck.named('jest', file, titles);
  });
  return (event) => {
    if (event.name === 'test_fn_start') current = event.test;
    if (event.name === 'test_done' && event.test === current) current = undefined;
  };
}

// jest keeps a failed try's errors only if asked to print them. Ask, then take them back.
function keepingRetries(runFile) {
  const KEEP = Symbol.for('LOG_ERRORS_BEFORE_RETRY');
  return async (globalConfig, config, environment, ...rest) => {
    const handle = environment.handleTestEvent;
    const follow = fastCheck && probeProperties(environment.global, rest[1]);
    let printed = false;
    environment.handleTestEvent = (event, state) => {
      follow?.(event);
      if (event.name === 'run_start') {
        printed = environment.global[KEEP];
        environment.global[KEEP] = true;
      }
      return handle?.call(environment, event, state);
    };
    const result = await runFile(globalConfig, config, environment, ...rest);
    result.flakewardenTries = result.testResults.map((test) => test.retryReasons ?? []);
    for (const test of printed ? [] : result.testResults) {
      for (const key of ['retryReasons', 'retryMessages']) if (test[key]) test[key] = [];
    }
    return result;
  };
}

const replacing = (exported, name, value) => Object.create(exported, { [name]: { value } });

const JEST_MODULES = new Map(Object.entries({
  'jest-config': (exported) => replacing(exported, 'readConfigs', async (...args) => {
    const read = await exported.readConfigs(...args);
    if (!folder) return read;
    const reporters = [...(read.globalConfig.reporters ?? [['default', {}]]), [__filename, {}]];
    return { ...read, globalConfig: Object.freeze({ ...read.globalConfig, reporters }) };
  }),
  '@jest/core': (exported) => replacing(exported, 'runCLI', (...args) =>
    exported.runCLI(...args).catch((error) => {
      write({ problem: `jest crashed: ${error}` });
      throw error;
    })),
  // A missed coverage threshold is a reporter's error.
  '@jest/reporters': (exported) => {
    exported.BaseReporter.prototype._setError = function (error) {
      write({ problem: plain(error.message) });
      this._error = error;
    };
    return exported;
  },
}));

function watchForJest() {
  const load = Module._load;
  Module._load = function (request, parent, ...rest) {
    const exported = load.call(this, request, parent, ...rest);
    if (/jest-circus[\\/](build[\\/])?runner\.js$/.test(request)) {
      return keepingRetries(exported.default ?? exported);
    }
    // Other packages get the module as it is, since they may copy or list its exports.
    const fromJest = /[\\/](jest-cli|@jest[\\/]core|jest-core)[\\/]/.test(parent?.filename ?? '');
    return fromJest && JEST_MODULES.has(request) ? JEST_MODULES.get(request)(exported) : exported;
  };
}

watchForJest();

module.exports = JestReporter;
