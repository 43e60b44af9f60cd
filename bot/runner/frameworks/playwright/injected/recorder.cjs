// Records a Playwright run for Flakewarden, beside the project's own reporters.
'use strict';

const path = require('path');
const { openRecord, plain, recordsFolder } = require('../../node/injected/record.cjs');

function faults(result) {
  const errors = result.errors.length ? result.errors : [{ message: `Test ${result.status}` }];
  return errors.map((error) => {
    const said = plain(error.message ?? error.value);
    return { message: said.split('\n')[0], text: plain(error.stack) || said };
  });
}

module.exports = class {
  constructor() {
    this.write = openRecord('playwright', recordsFolder());
  }

  printsToStdio() {
    return false;
  }

  onBegin(config, suite) {
    this.root = config.rootDir;
    this.suite = suite;
  }

  onError(error) {
    this.write({ problem: `Playwright failed outside any test: ${plain(error.message)}` });
  }

  onEnd({ status }) {
    for (const test of this.suite?.allTests() ?? []) this.record(test);
    if (status !== 'passed' && status !== 'failed') {
      this.write({ problem: `Playwright stopped early (${status})` });
    }
    this.write({ end: true });
  }

  record(test) {
    const [, project, file, ...titles] = test.titlePath();
    const outcome = { skipped: 'skipped', unexpected: 'failed' }[test.outcome()] ?? 'passed';
    const expected = [test.expectedStatus, 'skipped', 'interrupted'];
    const tries = test.results.filter((result) => !expected.includes(result.status)).map(faults);
    if (tries.flat().some(({ message }) => /worker process exited unexpectedly/i.test(message))) {
      this.write({ problem: `a worker crashed while running ${file}` });
    }
    if (outcome === 'skipped' && test.expectedStatus !== 'skipped') {
      this.write({ problem: 'Playwright left tests unrun' });
    }
    this.write({
      file: path.resolve(this.root, file),
      name: titles.join(' \u203a '),
      project,
      line: test.location.line,
      outcome,
      faults: outcome === 'failed' ? tries.pop() : [],
      earlier: tries.flat(),
    });
  }
};
