// Records a Playwright run for Flakewarden, beside the project's own reporters.
'use strict';

const path = require('path');
const { pathToFileURL } = require('url');
const { openRecord, recordsFolder } = require('../../node/injected/record.cjs');
const { attribute, faultOf, fileOf, said, suitesOf } = require('./subjects.cjs');

// Whether that cost any test its run is seen from the tests.
const STOPPED = /^Testing stopped early after/;
const OUT_OF_TIME =
  /^Timed out waiting \S+ for the (test suite|teardown for test suite|entire test run)/;
const UNSTEERED = 'its version is unknown to us, or the command replaces NODE_OPTIONS';

// It counts as running while no test does: in a global set-up or teardown, or a worker's.
const SUITE = { outside: true };

module.exports = class {
  #tests = new Map(); // each test's tries so far
  #recorded = new Set();
  #running = new Map();
  #timeOuts = []; // of the whole run
  #outOfTimeAt;
  #longest = 0;
  #hasUnrun = false;
  #hasFailed = false;
  #isVetoed = false;

  constructor() {
    const folder = process.argv.includes('--list') ? undefined : recordsFolder();
    this.write = openRecord('playwright', folder);
    this.write.start(SUITE);
  }

  printsToStdio() {
    return false;
  }

  onBegin(config, suite) {
    this.root = config.rootDir;
    this.suite = suite;
    const others = [...config.reporter.map(([name]) => name), process.env.PW_TEST_REPORTER];
    // Playwright itself complains of one that cannot be loaded.
    for (const name of others) if (name && name !== __filename) this.#watch(name).catch(() => {});
    if (!process.env.FLAKEWARDEN_PLAN || !this.write.path) return;
    const { leftOut, isIgnored } = require('./steering.cjs');
    for (const test of leftOut) this.write({ ...this.#name(test), outcome: 'skipped' });
    if (isIgnored() && suite.allTests().length) {
      // No result is better than one of another order than was asked for.
      console.error(`Flakewarden cannot steer this Playwright: ${UNSTEERED}`);
      this.write({ end: true });
      this.write = openRecord();
    }
  }

  // A reporter can fail the run, as for coverage, and a run whose tests failed would not show that.
  async #watch(name) {
    if (!path.isAbsolute(name) && !name.startsWith('.')) return;
    const file = require.resolve(path.resolve(this.root, name));
    const exported = require.cache[file]?.exports ?? (await import(pathToFileURL(file)));
    const { prototype } = exported.default ?? exported;
    const { onEnd } = prototype;
    const self = this;
    prototype.onEnd = async function (result) {
      const answer = await onEnd?.call(this, result);
      if (answer?.status && answer.status !== 'passed') self.#isVetoed = true;
      return answer;
    };
  }

  #name(node) {
    const [, project, file, ...titles] = node.titlePath();
    return { file: path.resolve(this.root, file), name: titles.join(' \u203a '), project };
  }

  onError(error) {
    if (STOPPED.test(said(error))) return;
    if (OUT_OF_TIME.test(said(error))) {
      this.#outOfTimeAt ??= Date.now();
      this.#timeOuts.push(error);
      return;
    }
    const file = this.suite?.allTests().length ? undefined : fileOf(error);
    this.write({ file, outside: true, outcome: 'failed', faults: [faultOf(error)] });
  }

  onTestBegin(test) {
    if (!this.#running.size) this.write({ ...SUITE, done: true });
    this.#running.set(test, Date.now());
    const earlier = this.#tests.get(test)?.flatMap((one) => one.own);
    this.write.start({ ...this.#name(test), line: test.location.line, earlier });
  }

  onTestEnd(test, result) {
    // It stays running in the record, for `flakewarden run` to tell whether it had hung.
    if (result.status === 'interrupted') return;
    this.#longest = Math.max(this.#longest, Date.now() - this.#running.get(test));
    this.#running.delete(test);
    const isClean = result.status === test.expectedStatus || result.status === 'skipped';
    const tried = isClean
      ? { own: [], shared: [], ran: result.status !== 'skipped' }
      : attribute(test, result);
    const tries = [...(this.#tests.get(test) ?? []), tried];
    this.#tests.set(test, tries);
    // A serial group is tried again as a whole, so its tests' results have to wait.
    const isSerial = suitesOf(test).some((suite) => suite._parallelMode === 'serial');
    const isLast =
      !isSerial && ((isClean && tried.ran) || (!isClean && tries.length > test.retries));
    if (isLast) this.#record(test);
    else this.write({ ...this.#name(test), done: true });
    if (!this.#running.size) this.write.start(SUITE);
  }

  #record(test) {
    const tries = this.#tests.get(test) ?? [];
    this.#recorded.add(test);
    const ran = tries.filter((one) => one.ran || one.own.length);
    const isFlaky = test.outcome() === 'flaky';
    const hasPassed = ran.some((one) => !one.own.length) || (isFlaky && ran.length > 0);
    const faults = hasPassed ? [] : (ran.pop()?.own ?? []);
    const outcome = hasPassed ? 'passed' : faults.length ? 'failed' : 'skipped';
    const earlier = ran.flatMap((one) => one.own);
    this.write({ ...this.#name(test), line: test.location.line, outcome, faults, earlier });
    if (outcome === 'skipped' && test.expectedStatus !== 'skipped') this.#hasUnrun = true;
    for (const one of tries) {
      for (const { suite, fault } of one.shared) {
        const group = { ...(suite && this.#name(suite)), outside: true };
        const isMended = one !== tries.at(-1) || isFlaky;
        this.write({
          ...group,
          ...(isMended
            ? { outcome: 'passed', earlier: [fault] }
            : { outcome: 'failed', faults: [fault] }),
        });
      }
    }
  }

  // At the global time-out, a test has hung if it took twice as long as any that ended.
  #blameHangs() {
    const hung = [...this.#running].filter(
      ([, start]) => this.#outOfTimeAt - start > 2 * this.#longest,
    );
    const subjects = hung.length ? hung.map(([test]) => this.#name(test)) : [SUITE];
    const faults = hung.length ? [{ hang: true }] : this.#timeOuts.map(faultOf);
    for (const subject of subjects) this.write({ ...subject, outcome: 'failed', faults });
  }

  onEnd({ status }) {
    for (const test of this.suite?.allTests() ?? []) {
      const isInFirstTry = this.#running.has(test) && !this.#tests.has(test);
      if (!this.#recorded.has(test) && !isInFirstTry) this.#record(test);
    }
    if (this.#timeOuts.length) this.#blameHangs();
    if (this.#hasUnrun || this.#running.size) {
      this.write({ problem: 'Playwright left tests unrun, as maxFailures or serial mode makes it' });
    }
    if (status !== 'passed' && status !== 'failed') {
      this.write({ problem: `Playwright stopped early (${status})` });
    }
    if (status !== 'interrupted') this.write({ ...SUITE, done: true });
    this.write({ end: true });
    this.#hasFailed = status === 'failed';
  }

  // The exit code is changed, and not the status, so that every reporter still tells the truth.
  onExit() {
    process.once('exit', (code) => {
      if (code !== 1 || !this.#hasFailed) return;
      if (this.#isVetoed) {
        this.write({ problem: "one of Playwright's reporters failed the run" });
      } else if (this.write.areLeased()) {
        this.write({ set_aside: true });
        process.exitCode = 0;
      }
    });
  }
};
