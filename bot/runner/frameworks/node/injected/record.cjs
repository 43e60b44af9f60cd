// Writes the record of a run for Flakewarden, as JSON Lines. Each framework's recorder uses it.
'use strict';

const fs = require('fs');
const path = require('path');

// Bound now, since tests may replace them.
const { existsSync, openSync, writeFileSync, writeSync } = fs;
const { now } = Date;
const { stringify } = JSON;

const FOLDER = 'FLAKEWARDEN_RECORDS';
const WAIT_FOR_ANSWER_MS = 300000; // in case `flakewarden run` was killed
const POLL_MS = 10;

const line = (row) => `${stringify(row)}\n`;

// Opens the record in this folder, and gives the function that adds a row. On that function,
// `start(row)` says that a test or group is running, and `areLeased(rows)` asks `flakewarden run`
// whether every failure in the record, and in these rows, may be set aside.
function openRecord(framework, folder) {
  // Taken away, so that a framework started by one of the tests is not recorded as well.
  delete process.env[FOLDER];
  if (!folder) return Object.assign(() => {}, { start() {}, areLeased: () => false });
  const at = now();
  const stem = path.join(folder, `${at}000000-${process.pid}`);
  const write = joinRecord(`${stem}.jsonl`);
  const runtime = `node${parseInt(process.versions.node, 10)}`;
  write({ runner: framework, runtime, at, pid: process.pid });
  let asked = 0;
  return Object.assign(write, { areLeased: (rows = []) => areLeased(`${stem}.${++asked}`, rows) });
}

// The same for a worker, which adds to the record at `path` of its framework's main process.
function joinRecord(record) {
  const file = openSync(record, 'a');
  const write = (row) => writeSync(file, line(row));
  return Object.assign(write, { path: record, start: (row) => write({ ...row, start: now() / 1000 }) });
}

function areLeased(stem, rows) {
  const isListening = () => existsSync(path.join(path.dirname(stem), 'listening'));
  if (!isListening()) return false;
  writeFileSync(`${stem}.rows`, rows.map(line).join(''));
  writeFileSync(`${stem}.ask`, '');
  const never = new Int32Array(new SharedArrayBuffer(4));
  for (let waited = 0; !existsSync(`${stem}.yes`); waited += POLL_MS) {
    if (existsSync(`${stem}.no`) || waited > WAIT_FOR_ANSWER_MS || !isListening()) return false;
    Atomics.wait(never, 0, 0, POLL_MS);
  }
  return true;
}

// Leaves a line for the job's log about a version that a hook does not fit.
function noteUnhooked(framework, folder, line) {
  if (folder) writeFileSync(path.join(folder, `${framework}.unhooked`), line);
}

module.exports = {
  openRecord,
  joinRecord,
  noteUnhooked,
  recordsFolder: () => process.env[FOLDER],
  plain: (text) => String(text ?? '').replace(/\u001b\[[0-9;]*m/g, ''),
};
