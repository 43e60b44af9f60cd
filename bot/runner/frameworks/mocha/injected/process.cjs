// Records what a mocha process does around its tests, and has leased failures set aside.
'use strict';

const { readFileSync } = require('fs');
const path = require('path');
const { joinRecord, openRecord, recordsFolder } = require('../../node/injected/record.cjs');
const { Journal } = require('./journal.cjs');
const { own, ofReporter } = require('./styles.cjs');

const RECORD = 'FLAKEWARDEN_MOCHA_RECORD'; // tells a worker where its main process writes
const { parse } = JSON;

// A mocha that a test starts is left alone, and so are its workers.
function isWanted(isWorker) {
  if (!isWorker) delete process.env[RECORD];
  return Boolean(isWorker ? process.env[RECORD] : recordsFolder());
}

function around(owner, name, wrapper) {
  const real = owner[name];
  if (!real) return;
  owner[name] = function (...args) {
    return wrapper.call(this, (...given) => real.apply(this, given), ...args);
  };
}

function hook(Mocha, helpers, isWorker) {
  const { FLAKEWARDEN_PLAN, FLAKEWARDEN_READS_REPORTS } = process.env;
  const steering = FLAKEWARDEN_PLAN && require('./steering.cjs');
  const steers = steering && steering.plan.select;
  let journal;
  let first; // a test may make a Mocha of its own, and --watch makes one for each run
  const isOurs = (mocha) => journal && mocha === (first ??= mocha);

  // Only the process that runs the tests gets here, and it has run none of the project's code yet.
  around(helpers, 'handleRequires', (real, ...args) => {
    if (journal) return real(...args);
    journal = new Journal(
      Mocha,
      isWorker ? joinRecord(process.env[RECORD]) : openRecord('mocha', recordsFolder()),
    );
    if (isWorker) delete process.env[RECORD];
    else watchTheExit(journal);
    return journal.outside(async () => {
      if (steers) await steering.loadShim();
      return real(...args);
    });
  });

  // Chosen by the main process, which alone knows the project's reporter.
  function chooseStyle({ options }) {
    options.flakewardenStyle ??=
      (steering
        ? steering.firstStyle(options)
        : FLAKEWARDEN_READS_REPORTS && ofReporter(options)) || own;
    journal.style = options.flakewardenStyle;
  }

  around(Mocha.prototype, 'loadFilesAsync', function (real, ...args) {
    if (!isOurs(this)) return real(...args);
    chooseStyle(this);
    if (steers && !isWorker) this.files = steering.chooseFiles(this);
    this.suite.on('pre-require', (_context, file) => journal.loading(file));
    return journal
      .outside(() => real(...args))
      .catch((error) => {
        if (isWorker) first = undefined;
        throw error;
      });
  });

  for (const fixtures of ['runGlobalSetup', 'runGlobalTeardown']) {
    around(Mocha.prototype, fixtures, function (real, ...args) {
      return isOurs(this) ? journal.outside(() => real(...args)) : real(...args);
    });
  }

  around(Mocha.prototype, 'run', function (real, exit) {
    if (!isOurs(this)) return real(exit);
    chooseStyle(this);
    if (this.options.parallel) process.env[RECORD] = journal.write.path;
    // By now the project's reporter has written its file.
    const runner = real((result) => {
      if (!isWorker) return exit?.(journal.finish(result) ? 0 : result);
      journal.write({ ran: this.files[0] });
      first = undefined;
      return exit(result);
    });
    if (runner.isParallelMode?.()) {
      followWorkers(runner, journal, this.files);
    } else {
      if (steers) runner.prependOnceListener('start', () => steering.arrange(this, journal));
      journal.follow(runner, this.options);
    }
    return runner;
  });
}

function watchTheExit(journal) {
  // Once its run is over, mocha catches nothing more.
  process.on('uncaughtExceptionMonitor', (error) => {
    if (journal.isOver) journal.failOutside({}, error);
  });
  process.on('exit', () => journal.exit());
}

// Workers record their own tests. Only the main process can tell what they left undone.
function followWorkers(runner, journal, files) {
  journal.hasBegun = true;
  const errors = [];
  runner.on('fail', (runnable, error) => runnable.type || errors.push(error));
  runner.prependOnceListener('end', () => {
    const rows = readFileSync(journal.write.path, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((row) => parse(row));
    const running = new Map(rows.filter((row) => row.worker).map((row) => [row.worker, row]));
    const crashed = [...running.values()].filter((row) => row.start);
    for (const { start, worker, ...subject } of crashed) {
      journal.write({ ...subject, outcome: 'failed', faults: [{ crash: true }] });
    }
    if (!crashed.length && !rows.some((row) => row.outside && row.outcome)) {
      for (const error of errors) journal.failOutside({}, error);
    }
    const ran = new Set(rows.map((row) => row.ran));
    const unrun = files.find((file) => !ran.has(file));
    if (unrun) journal.write({ problem: `mocha did not finish ${path.relative('', unrun)}` });
    // With a worker lost, mocha may never get to its own end.
    journal.gaveUp = errors.length > 0;
  });
}

module.exports = { hook, isWanted };
