// Records a jest or vitest run for Flakewarden. Node preloads it into every process of the test
// command. Both runners drop the configured reporters when one is named on the command line, and
// neither reads one from the environment, so this joins in from inside.
'use strict';

const { openSync, readdirSync, realpathSync, writeSync } = require('fs');
const Module = require('module');
const path = require('path');
const { pathToFileURL } = require('url');
const { isMainThread } = require('worker_threads');

const FOLDER = 'FLAKEWARDEN_RECORDS';
const folder = process.env[FOLDER];
const plain = (text) => String(text ?? '').replace(/\u001b\[[0-9;]*m/g, '');
const fastCheck = process.env.FLAKEWARDEN_PROPERTIES ? require('./fast-check.cjs') : null;
let write = () => {};

function startRecord(runner) {
  // Taken away, so that a runner started by one of the tests is not recorded as well.
  delete process.env[FOLDER];
  const at = Date.now();
  const file = openSync(path.join(folder, `${at}000000-${process.pid}.jsonl`), 'a');
  write = (row) => writeSync(file, `${JSON.stringify(row)}\n`);
  write({ runner, runtime: `node${parseInt(process.versions.node, 10)}`, at, pid: process.pid });
  process.on('uncaughtExceptionMonitor', (error) => {
    // While a test runs, jest catches these and fails the test.
    if (runner === 'jest' && process.listenerCount('uncaughtException')) return;
    write({ problem: `${runner} crashed: ${error}` });
  });
}

// jest

class JestReporter {
  constructor(globalConfig) {
    this.bail = globalConfig.bail;
    startRecord('jest');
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

// jest keeps a failed try's errors only if asked to print them. Ask, then take them back.
function keepingRetries(runFile) {
  const KEEP = Symbol.for('LOG_ERRORS_BEFORE_RETRY');
  return async (globalConfig, config, environment, ...rest) => {
    const handle = environment.handleTestEvent;
    const follow = fastCheck?.joinJest(environment.global, rest[1]);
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

// vitest

// Worded as in vitest's JUnit XML, so that both give one signature.
function vitestFault(error, root) {
  const frames = error.stacks?.map(({ method, file, line, column }) =>
    ` \u276f ${method ? `${method} ` : ''}${path.relative(root, file)}:${line}:${column}`);
  const stack = frames ?? String(error.stack ?? '').split('\n').filter((at) => /^\s+at /.test(at));
  const said = `${error.name ?? 'Error'}: ${error.message}`;
  const text = [said, error.diff, stack.join('\n')].filter(Boolean).join('\n\n');
  return { type: plain(error.name), message: plain(error.message), text: plain(text) };
}

function recordTask(task, file, titles, root) {
  const { state, errors = [], retryCount } = task.result ?? {};
  const faults = errors.map((error) => vitestFault(error, root));
  const row = { file, name: titles.join(' > '), line: task.location?.line };
  const shown = [path.relative('', file), ...titles].join(' > ');
  if (task.tasks) {
    for (const child of task.tasks) recordTask(child, file, [...titles, child.name], root);
    if (faults.length) {
      write({ ...row, outcome: 'failed', faults });
      write({ problem: `${shown} failed outside its tests` });
    }
  } else if (state === 'fail') {
    write({ ...row, outcome: 'failed', faults });
  } else if (state === 'pass') {
    write({ ...row, outcome: 'passed', earlier: retryCount && !faults.length ? [{}] : faults });
  } else {
    write({ ...row, outcome: 'skipped' });
    if (state !== 'skip' && task.mode === 'run') write({ problem: 'vitest left tests unfinished' });
  }
}

function recordVitest(vitest) {
  const { bail, coverage, dangerouslyIgnoreUnhandledErrors, root } = vitest.config;
  for (const file of vitest.state.getFiles()) recordTask(file, file.filepath, [], root);
  for (const error of dangerouslyIgnoreUnhandledErrors ? [] : vitest.state.getUnhandledErrors()) {
    write({ problem: `vitest caught an error outside any test: ${plain(error?.message)}` });
  }
  const failed = vitest.state.getCountOfFailedTests();
  if (vitest.isCancelling || (bail && failed >= bail)) write({ problem: 'vitest stopped early' });
  if (failed && coverage?.enabled && coverage.thresholds && !coverage.reportOnFailure) {
    write({ problem: 'coverage thresholds went unchecked; set coverage.reportOnFailure' });
  }
  write({ end: true });
  if (process.exitCode === 1) watchExitCode();
}

// Coverage thresholds fail later, and only by setting the exit code, which is 1 already.
function watchExitCode() {
  const UNTOUCHED = 257; // also 1, to the system
  process.exitCode = UNTOUCHED;
  process.on('exit', () => {
    if (process.exitCode === UNTOUCHED) process.exitCode = 1;
    else write({ problem: 'vitest failed again after the tests, as a coverage threshold does' });
  });
}

async function joinVitest(entry) {
  const chunks = path.join(path.dirname(entry), 'dist', 'chunks');
  const chunk = readdirSync(chunks).find((name) => name.startsWith('cli-api.'));
  const exported = await import(pathToFileURL(path.join(chunks, chunk)).href);
  const { prototype } = Object.values(exported).find((value) => value?.name === 'Vitest');
  const { report } = prototype;
  let recorded = false;
  prototype.report = async function (event, ...args) {
    if (event === 'onInit') startRecord('vitest');
    await report.call(this, event, ...args);
    if ((event === 'onTestRunEnd' || event === 'onFinished') && !recorded) {
      recorded = true;
      recordVitest(this);
    }
  };
}

watchForJest();
if (folder && isMainThread && /vitest(\.mjs)?$/.test(process.argv[1] ?? '')) {
  // A vitest that is laid out otherwise runs as usual, and Flakewarden says it has no report.
  Promise.resolve(process.argv[1]).then(realpathSync).then(joinVitest).catch(() => {});
}

module.exports = JestReporter;
