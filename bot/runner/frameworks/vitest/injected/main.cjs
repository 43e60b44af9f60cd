// Records the run from inside vitest's main process, and sets its leased failures aside.
'use strict';

const { existsSync, readFileSync, readdirSync, realpathSync } = require('fs');
const { createRequire } = require('module');
const path = require('path');
const { pathToFileURL } = require('url');
const { CRASH, Run, nameOf } = require('../../node/injected/progress.cjs');
const { noteUnhooked } = require('../../node/injected/record.cjs');
const { faultOf, projectOf } = require('./tasks.cjs');

const WORKER_DIED = /Worker (exited unexpectedly|\w+ emitted error)|Channel closed|memory limit/;

const importFile = (file) => import(pathToFileURL(file).href);

class Session {
  #vitest;
  #run;
  #major;
  #parseStack;
  #exitCode = process.exitCode; // as it would be if no test had failed
  #isRecorded = false;
  #isSetAside = false;
  #setUpError;
  #teardownErrors = new Map();

  constructor(vitest, { folder, major, parseStack }) {
    this.#vitest = vitest;
    this.#major = major;
    this.#parseStack = parseStack;
    this.#run = new Run('vitest', folder);
    this.#run.mayExit = true; // as it does on finding no tests
    process.prependListener('exit', (code) => this.#recordTeardown(code));
    this.#discountLeased();
  }

  #faults(errors = []) {
    const stacks = (error) =>
      error?.stacks ?? (error?.stack ? this.#parseStack?.(error.stack) : undefined);
    // Leases for vitest 1 and 2 hold the signatures of their JUnit XML.
    const nameless = this.#major < 3 ? 'Unknown Error' : 'Error';
    const { root } = this.#vitest.config;
    return errors.map((error) => faultOf(error, { root, nameless, stacks: stacks(error) }));
  }

  *#rows(task, file, titles) {
    const { state, errors, retryCount } = task.result ?? {};
    const faults = this.#faults(errors);
    // A file may be both run and type-checked.
    const isTypeCheck = file.meta?.typecheck;
    const project = isTypeCheck ? `${file.projectName} (types)` : projectOf(file.projectName);
    const row = { file: file.filepath, name: nameOf(titles), project, line: task.location?.line };
    if (task.tasks) {
      for (const child of task.tasks) yield* this.#rows(child, file, [...titles, child.name]);
      if (faults.length) yield { ...row, outside: true, outcome: 'failed', faults };
    } else if (state === 'fail') {
      yield { ...row, outcome: 'failed', faults };
      if (isTypeCheck) yield { problem: 'vitest found type errors' };
    } else if (state === 'pass') {
      yield { ...row, outcome: 'passed', earlier: retryCount && !faults.length ? [{}] : faults };
    } else {
      yield { ...row, outcome: 'skipped' };
      const wasToRun = state !== 'skip' && task.mode === 'run';
      if (wasToRun) yield { problem: 'vitest left tests unfinished' };
    }
  }

  #results() {
    return this.#vitest.state.getFiles().flatMap((file) => [...this.#rows(file, file, [])]);
  }

  // By this count vitest decides whether to bail, and whether to report and check coverage.
  #discountLeased() {
    const { state } = this.#vitest;
    const count = state.getCountOfFailedTests.bind(state);
    state.getCountOfFailedTests = () => {
      if (this.#isRecorded) return this.#isSetAside ? 0 : count();
      const failed = this.#results().filter((row) => row.outcome === 'failed');
      return failed.length && this.#run.write.areLeased(failed) ? 0 : count();
    };
  }

  async setUp(initialize) {
    const { pool, projects, coreWorkspaceProject } = this.#vitest;
    new Set([...projects, coreWorkspaceProject]).forEach((one) => this.#watchTeardown(one));
    this.#run.mayExit = false;
    try {
      await initialize();
    } catch (error) {
      this.#setUpError = error;
      throw error;
    }
    this.#run.beginTests();
    process.env.FLAKEWARDEN_VITEST_RECORD = this.#run.write.path;
    const { runTests } = pool;
    pool.runTests = (...args) => runTests.apply(pool, args).finally(() => this.noteExitCode());
  }

  noteExitCode() {
    if (!this.#isRecorded) this.#exitCode = process.exitCode;
  }

  #watchTeardown(project) {
    const name = ['_teardownGlobalSetup', 'teardownGlobalSetup'].find((key) => project?.[key]);
    const tearDown = project?.[name];
    if (!tearDown) return;
    const errors = this.#teardownErrors;
    project[name] = async () => {
      const before = process.exitCode;
      errors.set(project, 'the global teardown failed'); // in case it ends the process
      await tearDown.call(project).catch((error) => {
        errors.set(project, error);
        throw error;
      });
      // vitest 1 keeps the error to itself, and sets the exit code.
      if (process.exitCode === before || !process.exitCode) errors.delete(project);
    };
  }

  // vitest 4 only prints such an error. A green suite stays green, but no lease goes with one.
  #recordTeardown(exitCode) {
    if (!this.#teardownErrors.size || !(exitCode || this.#isSetAside)) return;
    this.#run.fail(this.#faults([...this.#teardownErrors.values()]));
    process.exitCode = exitCode || 1;
  }

  // Before the project's reporters and the check of coverage, which may then fail it again.
  conclude() {
    if (this.#isRecorded) return;
    this.#isRecorded = true;
    const run = this.#run;
    const { config, isCancelling, state } = this.#vitest;
    const crashes = isCancelling ? [] : run.abandoned();
    const died = (row) => crashes.some((crash) =>
      ['file', 'name', 'project', 'outside'].every((key) => crash[key] === row[key]));
    const rows = this.#results().filter((row) => !died(row));
    rows.forEach(run.write);
    for (const crash of crashes) run.write({ ...crash, outcome: 'failed', faults: [CRASH] });
    const unhandled = config.dangerouslyIgnoreUnhandledErrors ? [] : state.getUnhandledErrors();
    for (const error of new Set([...unhandled, this.#setUpError].filter(Boolean))) {
      const reasons = [error, ...(error.errors ?? [])].map((one) => one?.message).join();
      if (crashes.length && WORKER_DIED.test(reasons)) continue;
      run.fail(this.#faults([error]), { file: error.VITEST_TEST_PATH });
    }
    if (isCancelling) run.write({ problem: 'vitest stopped early' });
    run.endTests();
    const hasFailures = rows.some((row) => row.outcome === 'failed');
    this.#isSetAside = hasFailures && !this.#exitCode && run.setAside();
    if (this.#isSetAside) process.exitCode = this.#exitCode;
  }
}

// vitest 1 and 2 export no such class. Their plugin makes one, which is stopped at its first step.
function hiddenClass(VitestPlugin) {
  let found;
  Object.defineProperty(Object.prototype, 'mode', {
    configurable: true,
    set() {
      found = this.constructor;
      throw new Error('only its class is wanted');
    },
  });
  try {
    VitestPlugin().catch(() => {});
  } finally {
    delete Object.prototype.mode;
  }
  return found;
}

async function findClass(home) {
  const chunk = ['chunks', 'vendor']
    .map((name) => path.join(home, 'dist', name))
    .filter(existsSync)
    .flatMap((at) => readdirSync(at).map((name) => path.join(at, name)))
    .find((file) => path.basename(file).startsWith('cli-api.'));
  const exported = await importFile(chunk);
  const named = (name) => Object.values(exported).find((value) => value?.name === name);
  return named('Vitest') ?? hiddenClass(named('VitestPlugin'));
}

// Before vitest 3, only its reporters parse a stack.
async function stackParser(entry) {
  const utils = path.dirname(createRequire(entry).resolve('@vitest/utils/package.json'));
  return (await importFile(path.join(utils, 'dist', 'source-map.js'))).parseStacktrace;
}

function hook({ prototype }, { entry, folder, major }) {
  const { initializeGlobalSetup, report } = prototype;
  if (!(initializeGlobalSetup && report)) throw new Error('it is laid out otherwise');
  const sessions = new WeakMap();
  prototype.initializeGlobalSetup = function (...args) {
    const initialize = () => initializeGlobalSetup.apply(this, args);
    return sessions.get(this)?.setUp(initialize) ?? initialize();
  };
  prototype.report = async function (event, ...args) {
    if (event === 'onInit' && !sessions.has(this)) {
      const parseStack = await stackParser(entry).catch(() => undefined);
      sessions.set(this, new Session(this, { folder, major, parseStack }));
    }
    if (event === 'onTestRunEnd' || event === 'onFinished') sessions.get(this)?.conclude();
    await report.call(this, event, ...args);
    if (event === 'onCoverage') sessions.get(this)?.noteExitCode();
  };
}

// A vitest that is laid out otherwise runs as usual.
async function join(program, folder) {
  let manifest;
  try {
    const entry = realpathSync(program);
    manifest = JSON.parse(readFileSync(path.join(entry, '..', 'package.json')));
    if (manifest.name !== 'vitest') return;
    const major = parseInt(manifest.version, 10);
    hook(await findClass(path.dirname(entry)), { entry, folder, major });
  } catch {
    if (manifest?.name !== 'vitest') return;
    noteUnhooked('vitest', folder, `vitest ${manifest.version} cannot be recorded; 1.6 to 5.1 can`);
  }
}

module.exports = { join };
