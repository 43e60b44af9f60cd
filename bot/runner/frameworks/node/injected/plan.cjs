// Picks and orders the tests of one file, for jest and vitest alike. Imports nothing of Flakewarden.
const { createHash } = require("node:crypto");
const { readdirSync, readFileSync, writeFileSync } = require("node:fs");
const { join, relative } = require("node:path");

const plan = JSON.parse(readFileSync(process.env.FLAKEWARDEN_PLAN, "utf8"));

const WAIT_FOR_COPIES_MS = 10000;

const isUnder = (identity, name) =>
  identity === name || identity.startsWith(`${name} > `) || identity.startsWith(`${name}/`);
// For the test's file, each of its groups and its whole name, any of which may hold masked noise.
const prefixes = plan.pattern
  .split(" > ")
  .map((_, depth, parts) => new RegExp(`^${parts.slice(0, depth + 1).join(" > ")}$`));
const isInGroup = (identity) =>
  plan.group === "" || (plan.group !== null && isUnder(identity, plan.group.replace(/\/$/, "")));
// As jest's names are kept: with no space at either end of the titles, and no first one that is empty.
const trimmed = (identity) => identity.replace(/ > \s*(?:> )?/, " > ").trimEnd();
// What fails outside a group's tests is tried by running all of them.
const isTheTest = (identity) =>
  [identity, trimmed(identity)].some((name) => name === plan.test || prefixes.at(-1).test(name)) ||
  isInGroup(identity);
const holdsTheTest = (identity) =>
  isUnder(plan.test, identity) || isTheTest(identity) || prefixes.some((one) => one.test(identity));
// With no test named, the conditions are for all that `after` names, or else all of the files.
const isChosen = (identity) =>
  plan.in_suite ||
  (!plan.test && !plan.after.length) ||
  plan.after.some((name) => isUnder(identity, name));
// By name, so that a test which only one side has moves no other.
const hash = (identity) => createHash("sha256").update(`${plan.seed}:${identity}`).digest("hex");

function rank(identity) {
  const first = plan.after.findIndex((name) => isUnder(identity, name) || isUnder(name, identity));
  const isFirst = first >= 0 && !holdsTheTest(identity);
  const isLast = (plan.last || (plan.after.length > 0 && !plan.in_suite)) && holdsTheTest(identity);
  const group = isFirst ? first : plan.after.length + Number(isLast);
  return `${String(group).padStart(6, "0")}${plan.seed === null ? "" : hash(identity)}`;
}

function order(entries, identityOf) {
  const ranks = new Map(entries.map((entry) => [entry, rank(identityOf(entry))]));
  return entries.sort((a, b) => (ranks.get(a) > ranks.get(b)) - (ranks.get(a) < ranks.get(b)));
}

const fileIdentity = (path) => relative(plan.worktree, path);

// Files that would run after the test's own cannot affect it.
function orderFiles(entries, pathOf) {
  const identityOf = (entry) => fileIdentity(pathOf(entry));
  const isWanted = (entry) => plan.files.some((name) => isUnder(identityOf(entry), name));
  const ordered = order(plan.in_suite ? [...entries] : entries.filter(isWanted), identityOf);
  const last = ordered.map(identityOf).map(holdsTheTest).lastIndexOf(true);
  return last < 0 ? ordered : ordered.slice(0, last + 1);
}

// Copies start up at different speeds, and would rarely be in a short test together.
function waitForCopies() {
  writeFileSync(join(plan.output, `arrived-${process.pid}`), "");
  const arrived = () => readdirSync(plan.output).filter((name) => name.startsWith("arrived-"));
  const never = new Int32Array(new SharedArrayBuffer(4));
  for (let waited = 0; arrived().length < plan.copies && waited < WAIT_FOR_COPIES_MS; waited++) {
    Atomics.wait(never, 0, 0, 1);
  }
}

// `tree` says how the framework's is built: children(node), and again(test) for a second execution.
function arrange(node, identity, tree) {
  const children = tree.children(node);
  const identityOf = (child) => `${identity} > ${child.name}`;
  for (const child of [...order(children, identityOf)]) {
    const own = identityOf(child);
    if (tree.children(child)) {
      arrange(child, own, tree);
    } else if (plan.test ? isTheTest(own) : isChosen(own)) {
      for (let done = 0; done < plan.repeats; done++) tree.again(child, children);
      if (plan.copies > 1) waitForCopies();
    } else if (!isChosen(own)) {
      child.mode = "skip";
    }
  }
}

module.exports = { plan, arrange, orderFiles, fileIdentity, holdsTheTest, isTheTest };
