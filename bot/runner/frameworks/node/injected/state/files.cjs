// Notes the files of the worktree, and of the run's own home and temporary folders.
'use strict';

const { createHash } = require('node:crypto');
const { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, rmSync } = require('node:fs');
const { homedir, tmpdir } = require('node:os');
const { dirname, isAbsolute, join, resolve } = require('node:path');
const { plan } = require('../plan.cjs');

const ID = 'file';
const MOST_FILES = 50_000;
const ROOTS = { '.': plan.worktree, $TMPDIR: tmpdir(), '~': homedir() };
const NOT_LISTED = /^(?:node_modules|\.git|jest(?:_\w+)?|node-compile-cache)$/;
const start = process.cwd();

// A key is a root's name and a path, and so is the same in every run.
function pathOf(key) {
  const [root, ...rest] = key.split('/');
  return join(ROOTS[root], ...rest);
}

function stampOf(key) {
  try {
    const stats = lstatSync(pathOf(key));
    return stats.isDirectory() ? 'folder' : `${stats.size} ${stats.mtimeMs} ${stats.mode}`;
  } catch {
    return undefined;
  }
}

function list() {
  const stamps = new Map(Object.keys(ROOTS).map((key) => [key, stampOf(key)]));
  for (const [key, stamp] of stamps) {
    if (stamp !== 'folder' || stamps.size > MOST_FILES || pathOf(key) === plan.output) continue;
    try {
      const names = readdirSync(pathOf(key)).filter((name) => !NOT_LISTED.test(name));
      for (const name of names) stamps.set(`${key}/${name}`, stampOf(`${key}/${name}`));
    } catch {
      // It may not be read, or has just gone.
    }
  }
  return stamps;
}

// `variables()` are those of the test's file, one of which may hold a file's path.
function watchFiles(variables) {
  const before = list();
  const holderOf = (path) =>
    variables().find(
      ([, value]) =>
        typeof value === 'string' &&
        (isAbsolute(value) ? resolve(value) : join(start, value)) === path,
    )?.[0];
  return {
    id: ID,
    keys() {
      const now = list();
      // A folder that came or went stands for all that is in it.
      const stands = (key) => before.has(dirname(key)) && now.has(dirname(key));
      const keys = new Set([...before.keys(), ...now.keys()]);
      return [...keys].filter((key) => before.get(key) !== now.get(key) && stands(key));
    },
    differs: (key) => before.get(key) !== stampOf(key),
    undo() {}, // `putBack` does it, since the test may be in another process
    describe: (key) => ({
      kind: 'file',
      name: key.replace(/^\.\//, ''),
      clues: {
        what: 'file',
        absent: !before.has(key),
        folder: [before.get(key), stampOf(key)].includes('folder'),
        root: holderOf(pathOf(key)),
      },
    }),
  };
}

const filesAmong = (ids) =>
  ids
    .filter((id) => id.startsWith(`${ID}#`))
    .map((id) => ({
      path: pathOf(id.slice(ID.length + 1)),
      kept: join(plan.output, 'kept', createHash('sha256').update(id).digest('hex')),
    }));
const copy = (from, to) =>
  existsSync(from) && cpSync(from, to, { recursive: true, verbatimSymlinks: true });

function keep(ids) {
  for (const { path, kept } of filesAmong(ids).filter((file) => !existsSync(file.kept))) {
    mkdirSync(kept, { recursive: true });
    copy(path, join(kept, 'copy'));
  }
}

function putBack(ids) {
  for (const { path, kept } of filesAmong(ids).filter((file) => existsSync(file.kept))) {
    rmSync(path, { recursive: true, force: true });
    copy(join(kept, 'copy'), path);
    rmSync(kept, { recursive: true });
  }
}

module.exports = { keep, putBack, watchFiles };
