// Keeps in a record what is running, so that a crash or a hang has a subject.
// A framework's workers write that, and its main process reads it back when one of them has died.
'use strict';

const { fstatSync, openSync, readSync } = require('fs');
const { threadId } = require('worker_threads');
const { joinRecord, openRecord } = require('./record.cjs');

const { parse, stringify } = JSON;
const SUITE = { outside: true };
const SIGNALLED = 128; // exit codes above it
const worker = `${process.pid}-${threadId}`;
const joined = new Map();

const nameOf = (titles) => titles.join(' > ');

// For a worker that starts on a file. A group is running whenever none of its tests is.
function followFile(record, file, project) {
  if (!joined.has(record)) joined.set(record, joinRecord(record));
  const write = joined.get(record);
  const subject = (name) => ({ file, name, project, worker });
  let group;
  const enter = (name) => {
    if (name === group) return;
    if (group !== undefined) write({ ...subject(group), outside: true, done: true });
    if (name !== undefined) write.start({ ...subject(name), outside: true });
    group = name;
  };
  enter('');
  return {
    enter: (titles) => enter(nameOf(titles)),
    begin: (titles) => write.start(subject(nameOf(titles))),
    // The faults count only if the process dies before it has reported the test.
    end: (titles, faults) => write({ ...subject(nameOf(titles)), done: true, faults }),
    leave: () => enter(undefined),
  };
}

// The record of a framework's main process. Before and after its tests, the suite is running.
class Run {
  #begun = new Map();
  #reader;
  #offset = 0;

  // Whether the process may end now without having cut anything short.
  mayExit = false;

  constructor(framework, folder) {
    this.write = openRecord(framework, folder);
    this.write.start(SUITE);
    // First, since vitest 3 exits from a listener of its own.
    process.prependListener('exit', (code) => {
      if (this.mayExit && !(code > SIGNALLED)) this.write({ ...SUITE, done: true, end: true });
    });
    process.on('uncaughtExceptionMonitor', (error) => {
      if (process.listenerCount('uncaughtException')) return;
      if (this.mayExit) this.fail([{ text: String(error?.stack ?? error) }]);
      else this.write({ problem: `${framework} crashed: ${error}` });
    });
  }

  beginTests() {
    this.mayExit = false;
    this.write({ ...SUITE, done: true });
  }

  endTests() {
    this.mayExit = true;
    this.write.start(SUITE);
  }

  // Without a group, the failure is the suite's.
  fail(faults, group = {}) {
    this.write({ ...group, outside: true, outcome: 'failed', faults });
  }

  // Asks whether every failure is under a lease, and if so records that they are set aside.
  setAside() {
    const isLeased = this.write.areLeased();
    if (isLeased) this.write({ set_aside: true });
    return isLeased;
  }

  // Takes what workers left unfinished, one subject for each worker and file. Of tests that ran
  // together, none is blamed.
  abandoned(isWanted = () => true) {
    this.#catchUp();
    const left = new Map();
    for (const [key, row] of this.#begun) {
      if (!isWanted(row)) continue;
      this.#begun.delete(key);
      const where = stringify([row.worker, row.file, row.project]);
      left.set(where, [...(left.get(where) ?? []), row]);
    }
    const subjects = [...left.values()].map((rows) => {
      const tests = rows.filter((row) => !row.outside);
      const { file, name, project, outside } =
        tests.length > 1 ? { ...rows[0], name: '', outside: true } : (tests[0] ?? rows[0]);
      return { file, name, project, outside };
    });
    return [...new Map(subjects.map((subject) => [stringify(subject), subject])).values()];
  }

  #catchUp() {
    this.#reader ??= openSync(this.write.path, 'r');
    const added = Buffer.alloc(fstatSync(this.#reader).size - this.#offset);
    readSync(this.#reader, added, 0, added.length, this.#offset);
    const whole = added.lastIndexOf('\n') + 1;
    this.#offset += whole;
    for (const line of added.toString('utf8', 0, whole).split('\n')) {
      const row = line.includes('"worker":') ? parse(line) : {};
      const key = stringify([row.worker, row.file, row.project, row.name, row.outside]);
      if (row.start) this.#begun.set(key, row);
      else this.#begun.delete(key);
    }
  }
}

module.exports = { CRASH: { crash: true }, Run, followFile, nameOf };
