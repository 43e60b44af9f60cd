// Picks and orders mocha's files and tests by the plan, and turns its retries and bail off.
'use strict';

const { existsSync, readFileSync } = require('fs');
const path = require('path');
const { pathToFileURL } = require('url');
const { lineUp } = require('../../node/injected/lineup.cjs');
const { plan, fileIdentity, orderFiles } = require('../../node/injected/plan.cjs');
const styles = require('./styles.cjs');

const HAS_TESTS = /\b(?:describe|context|suite|it|specify|test)(?:\.\w+)?\s*\(/;
const HAS_ROOT_HOOK =
  /^(?:(?:before|after)(?:Each)?|suiteSetup|suiteTeardown|setup|teardown)\s*\(/m;

const isReportedName = (name) => /^(?:(?! > ).)+?::/s.test(name);

// The style that the plan's name shows before any test is loaded.
function firstStyle(options) {
  const reported = styles.ofReporter(options);
  // Under a reporter's names, what fails in a block or a file is mostly the whole suite's.
  if (plan.group === '') return { ...(reported ?? styles.own), hasNoGroups: true };
  const isReported = isReportedName(plan.test) || !(plan.select || plan.test.includes(' > '));
  return isReported && reported;
}

async function loadShim() {
  if (plan.shim?.endsWith('.mjs')) await import(pathToFileURL(plan.shim));
  else if (plan.shim) require(plan.shim);
}

// Any file that mocha loads may set things up for the tests of all the others.
function servesOthers(file) {
  const source = readFileSync(file, 'utf8');
  return !HAS_TESTS.test(source) || HAS_ROOT_HOOK.test(source);
}

function chooseFiles({ files, options }) {
  // A reporter's name for a test does not say which file to load.
  if (plan.in_suite || plan.after.some(isReportedName)) return files;
  const wanted = plan.files.map((name) => path.join(plan.worktree, name));
  const isWanted = (file) => wanted.some((one) => file === one || file.startsWith(one + path.sep));
  const first = [options.file ?? []].flat().map((file) => path.resolve(file));
  const missing = wanted.filter(
    (file) => !files.includes(file) && path.extname(file) && existsSync(file),
  );
  const kept = files.filter((file) => isWanted(file) || first.includes(file) || servesOthers(file));
  return [...kept, ...(files.some(isWanted) ? missing.filter(isRunFirst) : missing)];
}

const isRunFirst = (file) => plan.after.some((name) => name.startsWith(fileIdentity(file)));

const fileName = (node) => fileIdentity(styles.fileOf(node) ?? plan.worktree);
const ownName = (node) => [fileName(node), ...styles.titlesOf(node)].join(' > ');

function reportedName(style, test, Mocha) {
  const row = styles.test(style, test, Mocha);
  return [...new Set([row.class.trim(), row.name.trim()])].join('::');
}

// Rewrites a plan that has a reporter's names with our own. Gives that reporter's style.
function translate(mocha, tests) {
  const configured = styles.ofReporter(mocha.options);
  // mocha-junit-reporter calls a test that is in no block by its bare title.
  const possible = [configured, ...(isReportedName(plan.test) ? styles.usual() : [])];
  const whole = new RegExp(`^${plan.pattern}$`);
  for (const style of possible.filter(Boolean)) {
    const nameOf = (test) => reportedName(style, test, mocha.constructor);
    const isMeant = (test) =>
      plan.group ? styles.classOf(style, test.parent) === plan.group : whole.test(nameOf(test));
    const meant = tests.filter(isMeant);
    if (!meant.length) continue;
    const named = (name) => tests.filter((test) => nameOf(test) === name).map(ownName);
    plan.after = plan.after.flatMap((name) => (isReportedName(name) ? named(name) : [name]));
    plan.after.push(...meant.slice(0, -1).map(ownName));
    plan.test = ownName(meant.at(-1));
    plan.group = null;
    return style;
  }
  return null;
}

// mocha runs a block's tests before its inner blocks, so a test that comes later gets a block.
function inBlock(test) {
  const suite = test.parent;
  const block = new suite.constructor('', suite.ctx);
  Object.assign(block, {
    parent: suite,
    file: suite.file,
    tests: [test],
    titlePath: () => suite.titlePath(),
  });
  test.parent = block;
  return block;
}

// Keeps only the tests that have a place. Gives the last place in the suite, or -1.
function reorder(suite, places) {
  suite.bail(false);
  const entries = [
    ...suite.tests.map((test) => ({ test, place: places.get(test) ?? -1 })),
    ...suite.suites.map((inner) => ({ inner, place: reorder(inner, places) })),
  ]
    .filter(({ place }) => place >= 0)
    .sort((a, b) => a.place - b.place);
  [suite.tests, suite.suites] = [[], []];
  for (const { test, inner } of entries) {
    if (inner || suite.suites.length) suite.suites.push(inner ?? inBlock(test));
    else suite.tests.push(test);
  }
  return entries.at(-1)?.place ?? -1;
}

function twin(test) {
  const again = test.clone();
  again.retriedTest(null);
  test.parent.tests.push(again);
  return again;
}

function arrange(mocha, journal) {
  const tests = [];
  mocha.suite.eachTest((test) => tests.push(test));
  journal.style = translate(mocha, tests) ?? journal.style;
  const byFile = new Map();
  for (const test of tests) {
    const file = styles.fileOf(test) ?? plan.worktree;
    (byFile.get(file) ?? byFile.set(file, []).get(file)).push(test);
  }
  plan.files = [...byFile.keys()].map(fileIdentity);
  const lined = orderFiles([...byFile.keys()], (file) => file).flatMap((file) =>
    lineUp(fileIdentity(file), byFile.get(file), styles.titlesOf),
  );
  const places = new Map();
  for (const test of lined) places.set(places.has(test) ? twin(test) : test, places.size);
  // On the test itself, since it may ask for retries while it runs.
  for (const test of places.keys()) test.retries = () => 0;
  for (const test of plan.in_suite ? [] : tests) if (!places.has(test)) journal.leaveOut(test);
  reorder(mocha.suite, places);
}

module.exports = { plan, arrange, chooseFiles, firstStyle, loadShim };
