// Records a Playwright run for Flakewarden, beside the project's own reporters.
'use strict';

const { appendFileSync } = require('fs');
const path = require('path');

const plain = (text) => String(text ?? '').replace(/\u001b\[[0-9;]*m/g, '');

function faults(result) {
  const errors = result.errors.length ? result.errors : [{ message: `Test ${result.status}` }];
  return errors.map((error) => {
    const said = plain(error.message ?? error.value);
    return { message: said.split('\n')[0], text: plain(error.stack) || said };
  });
}

module.exports = class {
  constructor() {
    const folder = process.env.FLAKEWARDEN_RECORDS;
    // Taken away, so that a runner started by one of the tests is not recorded as well.
    delete process.env.FLAKEWARDEN_RECORDS;
    const at = Date.now();
    this.file = folder && path.join(folder, `${at}000000-${process.pid}.jsonl`);
    const runtime = `node${parseInt(process.versions.node, 10)}`;
    this.write({ runner: 'playwright', runtime, at, pid: process.pid });
  }

  write(row) {
    if (this.file) appendFileSync(this.file, `${JSON.stringify(row)}\n`);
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
