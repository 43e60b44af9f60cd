// Records a vitest run for Flakewarden. Node preloads it into every process of the test command.
// vitest drops the configured reporters when one is named on the command line, and reads none from
// the environment, so this joins in from inside.
'use strict';

const { readdirSync, realpathSync } = require('fs');
const path = require('path');
const { pathToFileURL } = require('url');
const { isMainThread } = require('worker_threads');
const { openRecord, plain, recordsFolder } = require('../../node/injected/record.cjs');

const folder = recordsFolder();
const fastCheck = process.env.FLAKEWARDEN_PROPERTIES
  ? require('../../node/injected/fast-check.cjs')
  : null;
let write = () => {};

function startRecord() {
  write = openRecord('vitest', folder);
  process.on('uncaughtExceptionMonitor', (error) => write({ problem: `vitest crashed: ${error}` }));
}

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
    if (event === 'onInit') startRecord();
    await report.call(this, event, ...args);
    if ((event === 'onTestRunEnd' || event === 'onFinished') && !recorded) {
      recorded = true;
      recordVitest(this);
    }
  };
}

function currentTest() {
  const task = globalThis.__vitest_worker__?.current;
  if (!task || task.tasks) return undefined;
  const titles = [];
  for (let node = task; node && node !== task.file; node = node.suite) titles.unshift(node.name);
  return fastCheck.named('vitest', task.file.filepath, titles);
}

if (process.env.VITEST) fastCheck?.installForImports(currentTest);
if (folder && isMainThread && /vitest(\.mjs)?$/.test(process.argv[1] ?? '')) {
  // A vitest that is laid out otherwise runs as usual, and Flakewarden says it has no report.
  Promise.resolve(process.argv[1]).then(realpathSync).then(joinVitest).catch(() => {});
}
