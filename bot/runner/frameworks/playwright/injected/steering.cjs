// Picks and orders Playwright's tests by the plan, and turns their retries off.
// The main process and each worker build the same tree of tests, and both are changed alike.
'use strict';

const { existsSync } = require('fs');
const path = require('path');
const { lineUp } = require('../../node/injected/lineup.cjs');
const { plan, fileIdentity, orderFiles } = require('../../node/injected/plan.cjs');

const PROJECT = /^\[([^\]]*\]*)\] \u203a /;
const AGAIN = '-again';

const leftOut = []; // the record lists them, so that a part of a name can be looked up
const unwanted = new Set(); // by id, since Playwright copies its tests
let hasChosen = false;

const projectOf = (name) => PROJECT.exec(name)?.[1] ?? '';
const withArrows = (name) => name.replaceAll(' \u203a ', ' > ');
const titlesOf = (test) => test.titlePath().slice(1).map(withArrows);
const isSuite = (entry) => Boolean(entry._entries);
const isSerial = (suite) => suite._parallelMode === 'serial';

// Rewrites the plan in the notation of plan.cjs, which knows no projects.
function translate() {
  const bare = (name) => withArrows(name.replace(PROJECT, ''));
  const asked = {
    project: projectOf(plan.test),
    first: plan.after.map(projectOf),
    group: plan.group,
  };
  asked.whole = new RegExp(`^${withArrows(plan.pattern)}$`);
  Object.assign(plan, {
    test: bare(plan.test),
    after: plan.after.map(bare),
    group: plan.group && bare(plan.group),
  });
  return asked;
}

// A test of a serial group needs those before it, and in their order.
function keepSerial(suite, places) {
  if (!isSerial(suite))
    return suite._entries.filter(isSuite).forEach((inner) => keepSerial(inner, places));
  const tests = suite.allTests();
  const needed = tests.slice(0, tests.findLastIndex((test) => places.has(test)) + 1);
  const last = Math.max(...needed.map((test) => places.get(test) ?? -1));
  needed.forEach((test, at) => places.set(test, last + at / needed.length));
}

// Gives the last place in the suite.
function reorder(suite, places) {
  const placeOf = (entry) => (isSuite(entry) ? reorder(entry, places) : (places.get(entry) ?? -1));
  const placed = new Map(suite._entries.map((entry) => [entry, placeOf(entry)]));
  if (!isSerial(suite)) suite._entries.sort((a, b) => placed.get(a) - placed.get(b));
  // Tests that run in parallel are handed out in an order of Playwright's own.
  if (plan.one_process && !isSerial(suite)) suite._parallelMode = suite.parent ? 'none' : 'default';
  return Math.max(-1, ...placed.values());
}

function runAgain(test) {
  const again = Object.assign(test._clone(), { id: test.id + AGAIN, parent: test.parent });
  test.parent._entries.splice(test.parent._entries.indexOf(test) + 1, 0, again);
}

// For a file's tests in one project, as soon as they have their ids.
function arrange(suite, asked) {
  const tests = suite.allTests();
  const project = tests[0]._projectId;
  for (const test of tests) Object.assign(test, { retries: 0, _retries: [] });
  const file = fileIdentity(suite.location.file);
  const prefix = project ? `[${project}] > ` : '';
  const masked = tests.find((test) =>
    asked.whole.test(prefix + [file, ...titlesOf(test)].join(' > ')),
  );
  if (masked) plan.test = [file, ...titlesOf(masked)].join(' > ');
  // A name with no project is in all of them only if it is a group's, or the whole suite is meant.
  const isEverywhere = !asked.project && (asked.group !== null || plan.in_suite || !plan.test);
  const isAsked = isEverywhere || project === asked.project || asked.first.includes(project);
  const lined = isAsked ? lineUp(file, tests, titlesOf) : [];
  const places = new Map(lined.map((test, at) => [test, at]));
  keepSerial(suite, places);
  for (const test of tests) if (!places.has(test)) unwanted.add(test.id);
  if (isAsked) reorder(suite, places);
  if (project === asked.project || !plan.test)
    lined.filter((test, at) => test === lined[at + 1]).forEach(runAgain);
}

function prune(suite) {
  suite._entries = suite._entries.filter((entry) => {
    if (isSuite(entry)) return prune(entry);
    if (unwanted.has(entry.id)) leftOut.push(entry);
    return !unwanted.has(entry.id);
  });
  return suite._entries.length > 0;
}

// For the projects that the main process is about to run. Set-up and teardown ones run in full.
function choose(root) {
  hasChosen = true;
  const projects = root._entries.map((suite) => suite._fullProject);
  const supporting = new Set(projects.flatMap((project) => [...project.deps, project.teardown]));
  root._entries = root._entries.filter((suite) => {
    if (supporting.has(suite._fullProject)) return true;
    if (!plan.in_suite) prune(suite);
    plan.files = suite._entries.map((file) => fileIdentity(file.location.file));
    suite._entries = orderFiles(suite._entries, (file) => file.location.file);
    return suite._entries.length > 0;
  });
}

function steer(home, isMain) {
  if (plan.shim && !isMain) require(plan.shim);
  if (!plan.select) return;
  if (isMain) plan.copies = 1; // it is the workers that wait for each other
  const asked = translate();
  const bundle = path.join(home, 'lib', 'common', 'index.js');
  const { Suite } = existsSync(bundle)
    ? require(bundle).test
    : require(path.join(home, 'lib', 'common', 'test.js'));
  const { allTests, forEachTest } = Suite.prototype;
  const arranged = new WeakSet();
  Suite.prototype.forEachTest = function (visit) {
    forEachTest.call(this, visit);
    if (this._type !== 'file' || this.parent || arranged.has(this) || !this.allTests()[0]?.id)
      return;
    arranged.add(this);
    arrange(this, asked);
  };
  Suite.prototype.allTests = function () {
    if (isMain && this._type === 'root' && !arranged.has(this) && this._entries[0]?._fullProject) {
      arranged.add(this);
      choose(this);
    }
    return allTests.call(this);
  };
}

const isIgnored = () => plan.select && plan.one_process && !hasChosen;

module.exports = { steer, leftOut, isIgnored };
