// Turns the events of mocha's runner into the rows of a record.
'use strict';

const styles = require('./styles.cjs');

const NOT_RUN = /^Test skipped due to failure in hook/; // written by --fail-hook-affected-tests
const { pid } = process;

const original = (test) => test.retriedTest?.() ?? test;

class Journal {
  style = styles.own;
  hasBegun = false;
  gaveUp = false; // something failed that mocha does not go on from
  isOver = false;
  #running = null;

  constructor(Mocha, write) {
    this.Mocha = Mocha;
    this.write = write;
  }

  // Says what is running now, so that a crash or a hang has its subject.
  #begin(subject) {
    if (this.#running) this.write({ ...this.#running, done: true, worker: pid });
    this.#running = subject;
    if (subject) this.write.start({ ...subject, worker: pid });
  }

  #fault(error) {
    return styles.fault(this.style, error, this.Mocha);
  }

  #test(test) {
    return styles.test(this.style, test, this.Mocha);
  }

  loading(file) {
    this.hasBegun = true;
    this.#begin({ ...styles.file(this.style, file), outside: true });
  }

  // Does work that is no test's. A failure is that of the file which is loading, or the suite's.
  async outside(work) {
    this.#begin({ outside: true });
    try {
      return await work();
    } catch (error) {
      this.failOutside(this.#running, error);
      this.gaveUp = true;
      throw error;
    } finally {
      this.#begin(null);
    }
  }

  failOutside(group, error) {
    this.write({ ...group, outside: true, outcome: 'failed', faults: [this.#fault(error)] });
  }

  leaveOut(test) {
    this.write({ ...this.#test(test), outcome: 'skipped' });
  }

  follow(runner, { bail, grep, invert, dryRun }) {
    this.hasBegun = true;
    const root = runner.suite;
    const tried = new Map(); // the faults of each test that has no result yet
    const ended = new Set();
    const triesOf = (test) => {
      const key = original(test);
      return tried.get(key) ?? tried.set(key, { faults: [], earlier: [] }).get(key);
    };
    const conclude = (test, outcome) => {
      const { faults, earlier } = triesOf(test);
      // A hook or a skip ended it between two tries.
      if (!faults.length && outcome === 'skipped') faults.push(...earlier.splice(-1));
      this.write({
        ...this.#test(test),
        outcome: faults.length ? 'failed' : outcome,
        faults,
        earlier,
      });
      tried.delete(original(test));
      ended.add(original(test));
    };
    const group = (hook) => ({ ...styles.hook(this.style, hook), outside: true });

    runner.on('test', (test) => this.#begin(this.#test(test)));
    runner.on('hook', (hook) => hook.title.startsWith('"before each"') || this.#begin(group(hook)));
    runner.on('suite end', () => this.#begin(null));
    runner.on('retry', (test, error) => triesOf(test).earlier.push(this.#fault(error)));
    runner.on('fail', (runnable, error) => {
      if (runnable.type === 'hook') return this.failOutside(group(runnable), error);
      if (NOT_RUN.test(error?.message)) return;
      const isLate = ended.has(original(runnable));
      // mocha pins an error that nothing caught on whichever test ran last.
      if (runnable.type !== 'test' || (isLate && error?.uncaught))
        return this.failOutside({}, error);
      triesOf(runnable).faults.push(this.#fault(error));
      if (isLate) conclude(runnable, 'failed');
    });
    runner.on('test end', (test) => {
      this.#begin(null);
      conclude(test, test.state === 'passed' && !dryRun ? 'passed' : 'skipped');
    });
    runner.prependOnceListener('end', () => {
      this.#begin(null);
      for (const test of [...tried.keys()]) conclude(test, 'skipped');
      const isChosen = (test) => !grep || test.fullTitle().search(grep) >= 0 !== Boolean(invert);
      let unrun = 0;
      root.eachTest((test) => {
        if (!ended.has(original(test)) && !test.isPending() && isChosen(test)) unrun += 1;
      });
      const cause = bail ? 'at the first failure; leave out `bail`' : 'after a failure';
      if (unrun && runner.failures) this.write({ problem: `mocha left tests unrun ${cause}` });
    });
  }

  // Ends the record, and says whether the failures that mocha counted are set aside.
  finish(failures) {
    const isSetAside = failures > 0 && this.write.areLeased();
    if (isSetAside) this.write({ set_aside: true });
    this.write({ end: true });
    this.isOver = true;
    // What a test left open can keep the process alive for ever.
    this.#begin({ outside: true });
    return isSetAside;
  }

  exit() {
    if (this.isOver) this.#begin(null);
    // mocha gives up by itself on a bad flag, and after a failure that is recorded by now.
    else if (!this.hasBegun || this.gaveUp) this.write({ end: true });
  }
}

module.exports = { Journal };
