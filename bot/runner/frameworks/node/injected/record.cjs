// Writes the record of a run for Flakewarden, as JSON Lines. Each framework's recorder uses it.
'use strict';

const { openSync, writeSync } = require('fs');
const path = require('path');

const FOLDER = 'FLAKEWARDEN_RECORDS';

// Opens the record in this folder, and gives the function that adds a row.
function openRecord(framework, folder) {
  // Taken away, so that a framework started by one of the tests is not recorded as well.
  delete process.env[FOLDER];
  if (!folder) return () => {};
  const at = Date.now();
  const file = openSync(path.join(folder, `${at}000000-${process.pid}.jsonl`), 'a');
  const write = (row) => writeSync(file, `${JSON.stringify(row)}\n`);
  const runtime = `node${parseInt(process.versions.node, 10)}`;
  write({ runner: framework, runtime, at, pid: process.pid });
  return write;
}

module.exports = {
  openRecord,
  recordsFolder: () => process.env[FOLDER],
  plain: (text) => String(text ?? '').replace(/\u001b\[[0-9;]*m/g, ''),
};
