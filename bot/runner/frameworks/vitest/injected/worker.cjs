// Follows a vitest worker through its files. It adds nothing to what Vite loads, which a project's
// plugins, coverage and limits on files would all see.
'use strict';

const { clearImmediate, setImmediate } = require('timers');
const { followFile } = require('../../node/injected/progress.cjs');
const { faultOf, onSet, projectOf, titlesOf } = require('./tasks.cjs');

const followed = new WeakSet();
const isPlanned = 'FLAKEWARDEN_PLAN' in process.env;

const state = () => globalThis.__vitest_worker__;
const hasEnded = ({ result }) => result?.duration !== undefined || result?.state === 'skip';

// vitest announces a worker's state in no way, so look for it on each turn of the event loop. One
// comes before any test, as the worker asks for its file. In a `vm` pool the state never shows.
function awaitState(record) {
  let next;
  const look = () => {
    if (state() && !followed.has(state())) follow(record, state());
    else next = setImmediate(look).unref();
  };
  look();
  return () => clearImmediate(next);
}

function follow(record, worker) {
  followed.add(worker);
  const running = new Set();
  let progress;
  let stopWaiting;

  const endTests = (isOver) => {
    for (const test of [...running].filter(isOver)) {
      running.delete(test);
      const errors = test.result?.state === 'fail' ? test.result.errors : [];
      // The door counts starts to see that a test ran twice, and vitest tells of no repeat's.
      const repeats = (isPlanned && test.result?.repeatCount) || 0;
      for (let repeat = 0; repeat < repeats; repeat++) {
        progress.end(titlesOf(test));
        progress.begin(titlesOf(test));
      }
      progress.end(titlesOf(test), errors?.map((error) => faultOf(error)));
    }
  };
  const leave = () => {
    endTests(() => true);
    progress?.leave();
    progress = undefined;
  };
  const open = (file) => {
    leave();
    if (file) progress = followFile(record, file, projectOf(worker.config.name));
  };
  open(worker.filepath);
  onSet(worker, 'filepath', open);
  onSet(worker, 'current', (task) => {
    stopWaiting?.();
    if (!task) {
      leave();
      stopWaiting = awaitState(record); // a worker that is used again may get another
      return;
    }
    if (!progress) open(worker.filepath);
    endTests((test) => hasEnded(test) || !test.concurrent);
    if (task.tasks) {
      progress.enter(titlesOf(task));
    } else {
      progress.begin(titlesOf(task));
      running.add(task);
    }
  });
  if (worker.config.bail) reportBeforeBail(worker, running);
}

// A worker asks how many tests have failed before it has told of its own. Told first, the main
// process can answer that it is under a lease.
function reportBeforeBail(worker, running) {
  const { rpc } = worker;
  const count = async () => {
    const failed = [...running].filter((test) => hasEnded(test) && test.result.state === 'fail');
    await rpc.onTaskUpdate(failed.map((test) => [test.id, test.result, test.meta]), []);
    return (await rpc.getCountOfFailedTests()) - failed.length;
  };
  const get = (_, key) => (key === 'getCountOfFailedTests' ? count : rpc[key]);
  worker.rpc = new Proxy(rpc, { get });
}

function currentTest() {
  const { current, filepath } = state() ?? {};
  return current && !current.tasks ? { file: filepath, titles: titlesOf(current) } : undefined;
}

module.exports = { awaitState, currentTest };
