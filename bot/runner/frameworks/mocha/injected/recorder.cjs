// Hooks into mocha's command line. Node preloads this into every process of the test command.
// mocha takes only one reporter, and that stays the project's.
'use strict';

const fs = require('fs');
const Module = require('module');
const path = require('path');

const OLDEST = 8;
// With flags for Node, bin/mocha starts lib/cli. With --parallel, either starts workers.
const ENTRY =
  /^(.*[\\/]mocha)[\\/](?:bin[\\/]_?mocha|lib[\\/]cli[\\/]cli|lib[\\/]nodejs[\\/](worker))(?:\.c?js)?$/;

function entry() {
  try {
    return /mocha/.test(process.argv[1]) ? ENTRY.exec(fs.realpathSync(process.argv[1])) : null;
  } catch {
    return null;
  }
}

// mocha loads itself, after the flags for Node have taken effect. Then we step out of the stack.
function onceLoaded(home, hook) {
  const load = Module._load;
  const found = {};
  const watching = function (request, parent, ...rest) {
    const exported = load.call(this, request, parent, ...rest);
    if (found.done || !parent?.filename?.startsWith(home)) return exported;
    if (/\/mocha(\.c?js)?$/.test(request) && exported.prototype?.run) found.Mocha = exported;
    if (/\/run-helpers(\.c?js)?$/.test(request)) found.helpers = exported;
    if (found.Mocha && found.helpers) {
      found.done = true;
      if (Module._load === watching) Module._load = load;
      hook(found.Mocha, found.helpers);
    }
    return exported;
  };
  Module._load = watching;
}

const [, home, isWorker] = entry() ?? [];
if (home && require('worker_threads').isMainThread) {
  const { noteUnhooked, recordsFolder } = require('../../node/injected/record.cjs');
  const { version } = require(path.join(home, 'package.json'));
  if (parseInt(version, 10) < OLDEST) {
    const line = `mocha ${version} is not recorded, as it is older than ${OLDEST}: pass --report`;
    noteUnhooked('mocha', recordsFolder(), line);
  } else {
    const { hook, isWanted } = require('./process.cjs');
    if (isWanted(isWorker)) onceLoaded(home, (Mocha, helpers) => hook(Mocha, helpers, isWorker));
  }
}
