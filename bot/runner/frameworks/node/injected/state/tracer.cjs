// Lists what other tests leave behind for the test, undoes a part of it, and finds its lines.
//
// A run is a series of turns. In the test's own turns runs what would also run if it were alone:
// its file's top level, its groups' set-up, and itself. What changes in the others is listed, and
// undone when a turn of its own begins.
'use strict';

const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { plan, fileIdentity, holdsTheTest, isTheTest } = require('../plan.cjs');
const { ask, enterContext, release } = require('./debugger.cjs');
const { keep, putBack, watchFiles } = require('./files.cjs');
const { attempt } = require('./holders.cjs');
const { changedBy, follow, watchLines } = require('./lines.cjs');
const { watchMemory } = require('./memory.cjs');
const { watchPage } = require('./page.cjs');
const watching = require('./process.cjs');
const { framesOf, watchScripts } = require('./scripts.cjs');

const { parse, stringify } = JSON;
const { undo: toUndo = [], follow: toFollow = [] } = plan.trace.state;
const ANSWER = join(plan.output, 'traced-state.json');
const MOST_CHANGES = 500; // of one turn

let host;
let turn; // unless it is the test's own
let undoings = [];
let executions = 0;
let isOver = false;

// Beyond the test's file, only a script that has a word of what is followed is likely to change it.
const words = toFollow.flatMap((id) =>
  id.startsWith('file#') ? ['fs', 'File'] : (id.replace(/^[^:#]*:/, '').match(/[\w$]+/g) ?? []),
);
const mayChange = ({ file, text }) =>
  file === host.file || words.some((word) => text.includes(word));

function startTurn(test, isLoading) {
  let variables = [];
  const fakeTimers = watching.watchFakeTimers(host);
  let watches = [watching.watchEnvironment(host), watching.watchFolder(), fakeTimers];
  if (!isLoading) {
    const haveTimersChanged = () => fakeTimers.differs('useFakeTimers');
    const memory = watchMemory({ ...host, haveTimersChanged });
    variables = memory.variables;
    watches = [
      ...watches,
      ...watchPage(host.global),
      ...memory.watches,
      watching.watchModules(host),
    ];
  }
  watches.push(
    watchFiles(() => variables),
    watching.watchPendingTimers(),
  );
  keep(toUndo);
  turn = { test, watches, isLoading };
  follow(
    toFollow.map((id) => {
      const own = watches.filter((watch) => id.startsWith(`${watch.id}#`));
      return {
        id,
        differs: () => own.some((watch) => watch.differs(id.slice(watch.id.length + 1))),
      };
    }),
  );
}

function endTurn() {
  if (!turn) return;
  follow([]);
  const changes = [];
  for (const watch of turn.watches) {
    for (const key of [...watch.keys()].filter((one) => attempt(() => watch.differs(one)))) {
      const id = `${watch.id}#${key}`;
      if (toUndo.includes(id)) undoings.unshift(() => watch.undo(key));
      const stack = changedBy.has(id) ? framesOf(changedBy.get(id)) : undefined;
      const change = { id, test: turn.test, stack, ...watch.describe(key) };
      changes.push({ ...change, clues: { language: 'script', api: host.api, ...change.clues } });
    }
  }
  turn = undefined;
  release();
  answer(changes.slice(0, MOST_CHANGES));
}

// Other files may have had processes of their own. Of two changes to one thing, the first counts.
function answer(changes) {
  const earlier = existsSync(ANSWER) ? parse(readFileSync(ANSWER, 'utf8')).state.changes : [];
  const byId = new Map();
  for (const change of [...earlier, ...changes])
    if (!byId.has(change.id)) byId.set(change.id, change);
  writeFileSync(ANSWER, stringify({ state: { changes: [...byId.values()] } }));
}

// `test` is the other test whose turn it is.
function pass(test, isLoading = false) {
  if (isOver || (test && test === turn?.test && !turn.isLoading)) return;
  endTurn();
  ask('Debugger.setBreakpointsActive', { active: Boolean(test) || toUndo.length > 0 });
  if (test) return startTurn(test, isLoading);
  for (const undo of undoings.splice(0)) attempt(undo);
  putBack(toUndo);
  answer([]);
}

// Before a test file is loaded. The framework gives its `global`, the file's `path`, its `timers`,
// `settingsOf(mock)`, `resetModules()`, and `api`, the name of the object that makes its mocks.
function beginFile({ path, ...given }) {
  const isFirst = !host;
  host = { ...given, file: fileIdentity(path) };
  enterContext(host.global);
  if (isFirst) watchScripts((script) => toFollow.length && mayChange(script) && watchLines(script));
  const first = plan.after.find((name) => name.startsWith(`${host.file} > `));
  pass(holdsTheTest(host.file) ? undefined : (first ?? host.file), true);
}

// Before the hooks of a group, with the names of the tests that will run in it.
function beginGroup(tests) {
  if (tests.length) pass(tests.some(isTheTest) ? undefined : tests[0]);
}

// Before the hooks of each execution of a test.
function beginTest(test) {
  const isOwn = isTheTest(test) && ++executions > plan.repeats;
  pass(isOwn ? undefined : test);
  isOver ||= isOwn;
}

module.exports = { beginFile, beginGroup, beginTest, endFile: endTurn };
