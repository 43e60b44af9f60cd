// Follows the plan for a framework whose own tree of tests plan.cjs cannot walk.
'use strict';

const { arrange } = require('./plan.cjs');

const tree = {
  children: (node) => node.children,
  again: (test, siblings) => siblings.splice(siblings.indexOf(test), 0, test),
};

// Those of one file's tests that are to run, in their order. One that runs twice is there twice.
function lineUp(file, tests, titlesOf) {
  const root = { children: [], groups: new Map() };
  for (const test of tests) {
    const titles = titlesOf(test);
    let at = root;
    for (const name of titles.slice(0, -1)) {
      if (!at.groups.has(name)) {
        at.groups.set(name, { name, children: [], groups: new Map() });
        at.children.push(at.groups.get(name));
      }
      at = at.groups.get(name);
    }
    at.children.push({ name: titles.at(-1), test });
  }
  arrange(root, file, tree);
  const chosen = (node) =>
    node.children?.flatMap(chosen) ?? (node.mode === 'skip' ? [] : [node.test]);
  return chosen(root);
}

module.exports = { lineUp };
