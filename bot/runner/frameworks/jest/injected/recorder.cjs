// Records a jest run for Flakewarden, and sets its leased failures aside. Node preloads it into
// every process of the test command. jest drops the configured reporters when one is named on the
// command line, and reads none from the environment, so this joins in from inside.
'use strict';

const { readFileSync } = require('fs');
const Module = require('module');
const path = require('path');
const { CRASH, Run, nameOf } = require('../../node/injected/progress.cjs');
const { noteUnhooked, plain, recordsFolder } = require('../../node/injected/record.cjs');
const { projectOf, watching } = require('./worker.cjs');

const IN_CORE = /[\\/](@jest[\\/]|jest-)core[\\/]/;
const folder = recordsFolder();
const faults = (texts) => texts.map((text) => ({ text: plain(text) }));

function textOf(error) {
  const { message = '', stack = '' } = error instanceof Object ? error : { message: error };
  return String(stack).includes(message) ? stack : `${message}\n${stack}`;
}

// One call of jest's `runCLI`.
class Session {
  #run;
  #asked = 0; // how many tests had failed when `bail` was last put off
  #results;
  #isOverruled = false;

  // Opened late, since jest may only list its tests, or find none.
  get run() {
    return (this.#run ??= new Run('jest', folder));
  }

  // As a reporter.
  onTestResult({ context }, result) {
    const { write } = this.run;
    const where = { file: result.testFilePath, project: projectOf(context.config) };
    const { tries = [], hooks = [], unrun = [], strays = [] } = result.flakewarden ?? {};
    // jest gives the file to another worker when one exits, and says nothing if that one lives.
    const isHere = ({ file, project }) => file === where.file && project === where.project;
    const crashes = this.run.abandoned(isHere);
    const neverRan = new Set(unrun);
    result.testResults.forEach((test, index) => {
      const name = nameOf([...test.ancestorTitles, test.title]);
      const ran = (test.status === 'passed' || test.status === 'failed') && !neverRan.has(name);
      const kept = tries[index] ?? [];
      const earlier = kept.length === 0 && test.invocations > 1 ? [''] : kept;
      const died = crashes.filter((crash) => crash.name === name && !crash.outside);
      write({
        ...where,
        name,
        line: test.location?.line,
        outcome: ran ? test.status : 'skipped',
        faults: faults(test.failureMessages),
        earlier: ran ? [...died.map(() => CRASH), ...faults(earlier)] : [],
      });
    });
    for (const { name, text, retried } of hooks) {
      const found = faults([text]);
      if (retried) write({ ...where, name, outside: true, outcome: 'passed', earlier: found });
      else this.run.fail(found, { ...where, name });
    }
    const hasResults = result.testResults.length > 0;
    for (const crash of crashes) {
      if (!hasResults) write({ ...crash, outcome: 'failed', faults: [CRASH] });
      else if (crash.outside) write({ ...crash, outcome: 'passed', earlier: [CRASH] });
    }
    const isExplained = hasResults ? hooks.some((hook) => hook.isAfter) : crashes.length > 0;
    if (strays.length) this.run.fail(faults(strays), where);
    else if (result.testExecError && !isExplained) {
      this.run.fail(faults([textOf(result.testExecError)]), where);
    }
  }

  async schedule(scheduler, scheduleTests) {
    const { write } = this.run;
    // Each worker is sent this with its file.
    const config = { ...scheduler._globalConfig, flakewardenRecord: write.path };
    scheduler._globalConfig = Object.freeze(config);
    scheduler.addReporter(this);
    this.run.beginTests();
    const results = await scheduleTests();
    this.run.endTests();
    if (results.wasInterrupted) write({ problem: 'jest stopped early' });
    // A missed coverage threshold is a reporter's error.
    for (const error of scheduler._dispatcher.getErrors()) {
      write({ problem: plain(error.message ?? error) });
    }
    const { failure, unchecked, filesRemoved } = results.snapshot;
    const isStray = (file) => file.snapshot?.unmatched && !file.numFailingTests;
    if (failure && (unchecked || filesRemoved)) write({ problem: 'jest found obsolete snapshots' });
    if (failure && results.testResults.some(isStray)) {
      write({ problem: 'a snapshot did not match, in a file where no test failed' });
    }
    return this.#watchVerdict(results);
  }

  // A project's `testResultsProcessor` may fail the run for a reason of its own.
  #watchVerdict(results) {
    let { success } = results;
    this.#results = results;
    return Object.defineProperty(results, 'success', {
      get: () => success,
      set: (value) => {
        this.#isOverruled = true;
        success = value;
      },
    });
  }

  // Whether to go on, although `bail` says to stop.
  putsOffBail(bail, { numFailedTests }) {
    if (!bail || numFailedTests < bail) return false;
    if (numFailedTests === this.#asked || this.run.write.areLeased()) {
      this.#asked = numFailedTests;
      return true;
    }
    this.#asked = -1;
    this.run.write({ problem: 'jest stopped early' });
    this.run.endTests();
    return false;
  }

  // The project's reporters and its teardown are done, and have seen the failures as they are.
  conclude(results) {
    if (!this.#results) return;
    const isAsItWas = results === this.#results && !this.#isOverruled;
    if (isAsItWas && results.numFailedTests && this.run.setAside()) results.success = true;
    this.run.write({ end: true });
  }

  // In its configuration, its global set-up or teardown, or a reporter.
  abort(error) {
    this.run.fail(faults([textOf(error)]));
    this.run.endTests();
  }
}

let session;
let isJoined;

// From jest 27 on, only a way to make a scheduler is exported, and not its class.
async function joinScheduler(core) {
  const create = core.createTestScheduler ?? ((...args) => new core.TestScheduler(...args));
  const scheduler = await create({ reporters: [] }, {}, {});
  const prototype = Object.getPrototypeOf(scheduler);
  const { scheduleTests, _bailIfNeeded: bailIfNeeded } = prototype;
  if (!(bailIfNeeded && scheduler._globalConfig && scheduler._dispatcher.getErrors)) return false;
  prototype.scheduleTests = function (...args) {
    const schedule = () => scheduleTests.apply(this, args);
    return session ? session.schedule(this, schedule) : schedule();
  };
  prototype._bailIfNeeded = async function (contexts, results, ...rest) {
    if (session?.putsOffBail(this._globalConfig.bail, results)) return;
    await bailIfNeeded.call(this, contexts, results, ...rest);
  };
  return true;
}

async function runCLI(core, entry, argv, ...rest) {
  if (!(await (isJoined ??= joinScheduler(core).catch(() => false)))) {
    const { version } = JSON.parse(readFileSync(path.join(entry, '..', '..', 'package.json')));
    noteUnhooked('jest', folder, `jest ${version} cannot be recorded; 26 to 30 can`);
    return core.runCLI(argv, ...rest);
  }
  const isOneRun = !(argv.watch || argv.watchAll || argv.collectTests);
  if (session || !isOneRun) return core.runCLI(argv, ...rest);
  session = new Session();
  try {
    const outcome = await core.runCLI(argv, ...rest);
    session.conclude(outcome.results);
    return outcome;
  } catch (error) {
    session.abort(error);
    throw error;
  } finally {
    session = undefined;
  }
}

const replacing = (exported, name, value) =>
  Object.defineProperties({}, {
    ...Object.getOwnPropertyDescriptors(exported),
    [name]: { value, enumerable: true, configurable: true, writable: true },
  });

const load = Module._load;
Module._load = function (request, parent, ...rest) {
  const exported = load.call(this, request, parent, ...rest);
  if (/jest-circus[\\/](build[\\/])?runner\.js$/.test(request)) {
    return watching(exported.default ?? exported);
  }
  if (folder && request === '@jest/core') {
    const entry = Module._resolveFilename(request, parent);
    return replacing(exported, 'runCLI', (...args) => runCLI(exported, entry, ...args));
  }
  // Once jest has found tests, it makes one of these to load the global set-up.
  if (folder && request === '@jest/transform' && IN_CORE.test(parent?.filename)) {
    return replacing(exported, 'createScriptTransformer', (...args) => {
      void session?.run;
      return exported.createScriptTransformer(...args);
    });
  }
  return exported;
};
