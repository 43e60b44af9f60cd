// Writes a counterexample file for each property that fast-check runs, and sets a replay's seed.
// A test's own parameters override fast-check's global ones, and it reports no first failing
// input, so its source is amended as it loads. Line numbers stay as they are.
'use strict';

const fs = require('fs');
const Module = require('module');
const path = require('path');
const { fileURLToPath, pathToFileURL } = require('url');
const { noteUnhooked, recordsFolder } = require('./record.cjs');

// For workers, which are not told where the records are.
process.env.FLAKEWARDEN_NOTES ||= recordsFolder() ?? '';

const { existsSync, readFileSync, writeFileSync } = fs;
const { FLAKEWARDEN_PROPERTIES: folder, FLAKEWARDEN_SEED: seed } = process.env;
const SOURCE = /^(.*[\\/]fast-check)[\\/](?:lib|dist)[\\/].*\.[cm]?js$/;
// Where a property is run: in `check` up to fast-check 4, and then in `assert`, which has plugins.
const RUNNERS = ['lib/check/runner/Runner.js', 'lib/fast-check.js'];
const CHECK = /^(export )?function check\(rawProperty, params\) \{/m;
const ASSERT = /^function assert\(property, params\) \{(?=[^}]*\}\);\s+const pluginInstances)/m;
const PROBE = 'flakewarden.probe';
const PRINT = 'flakewarden.stringify';
const END_CHARS = 250000;
const MAX_REJECTED = 1000000;
const writer = require('crypto').randomUUID();
let written = 0;

const versions = new Map();

// Also names a version that would record nothing.
function versionAt(home) {
  if (versions.has(home)) return versions.get(home);
  const read = (name) => {
    const file = path.join(home, name);
    return existsSync(file) ? readFileSync(file, 'utf8') : '';
  };
  const { name, version } = JSON.parse(read('package.json') || '{}');
  const fits = RUNNERS.map(read).some((source) => CHECK.test(source) || ASSERT.test(source));
  if (name === 'fast-check' && !fits) {
    const line = `the properties of fast-check ${version} cannot be recorded; those of 3 to 5 can`;
    noteUnhooked('fast-check', process.env.FLAKEWARDEN_NOTES, line);
  }
  return versions.set(home, version).get(home);
}

function amend(file, source) {
  if (source.includes('flakewarden.')) return source; // one Node version may pass both ways
  const version = JSON.stringify(versionAt(SOURCE.exec(file)[1]));
  const shared = (name) => `globalThis[Symbol.for('${name}')]`;
  const probed = (property, plugins) => (head) =>
    `${head} const probe = ${shared(PROBE)}; return probe`
    + ` ? probe(unprobed, ${property}, params, ${version}, ${plugins})`
    + ` : unprobed(${property}, params); } function unprobed(${property}, params) {`;
  // `sample` and `statistics` go through `assert` too, and check nothing.
  return (ASSERT.test(source) ? source.replaceAll('await assert(', 'await unprobed(') : source)
    .replace(CHECK, probed('rawProperty', 'null'))
    .replace(ASSERT, probed('property', 'params?.plugins ?? readConfigureGlobal().plugins ?? []'))
    .replace(/^(export )?function stringify\(value\) \{/m, `${shared(PRINT)} = stringify; $&`)
    // A filter that leaves nothing would loop for ever, past any test's timeout.
    .replace(/while \(true\) \{(?=\s+const g = this\.arb\.generate\()/,
      `for (let rejected = 0; ; rejected++) { if (rejected === ${MAX_REJECTED})`
      + ` throw new Error('a filter rejected ${MAX_REJECTED} values in a row');`);
}

// A cut may split a credential, so it goes in the middle, which is never uploaded.
const storable = (text) =>
  Buffer.from(text.slice(0, END_CHARS) + text.slice(END_CHARS).slice(-END_CHARS)).toString();

// `global` is the tests' own: in jest that is a sandbox, whose objects only its fast-check prints.
function install(global, currentTest) {
  const print = (values) =>
    storable([values].flat().map((value) => global[Symbol.for(PRINT)](value)).join('\n'));

  global[Symbol.for(PROBE)] = (check, property, params, version, plugins) => {
    const test = currentTest();
    if (!test || !property?.run) return check(property, params);
    const record = { ...test, framework: 'fast-check', version, examples: 0 };
    const watched = Object.create(property);
    watched.run = (value, ...rest) => {
      const count = (failure) => {
        const discarded = typeof failure === 'object' && failure && 'footprint' in failure;
        if (record.first === undefined && !discarded) {
          record.examples += 1;
          if (failure) record.first = print(value);
        }
        return failure;
      };
      const result = property.run(value, ...rest);
      return result?.then ? result.then(count) : count(result);
    };
    let isWritten = false;
    const write = (details) => {
      if (isWritten) return details;
      isWritten = true;
      if (details) record.examples = details.numRuns;
      if (Number.isSafeInteger(details?.seed)) record.seed = details.seed;
      if (details?.counterexample) record.shrunk = print(details.counterexample);
      const name = `${writer}-${String(written++).padStart(9, '0')}.json`;
      writeFileSync(path.join(folder, name), JSON.stringify(record));
      return details;
    };
    const abandon = (error) => {
      write();
      throw error;
    };
    const own = { ...params };
    if (seed) Object.assign(own, { seed: Number(seed), path: '', endOnFailure: false });
    const writing = () => ({ onAllRunsComplete: (all) => void write(all) });
    if (plugins) own.plugins = [writing, ...plugins];
    let details;
    try {
      details = check(watched, own);
    } catch (error) {
      abandon(error);
    }
    return details?.then ? details.then(write, abandon) : write(details);
  };
}

exports.install = install;
exports.named = (framework, file, titles) =>
  ({ runner: framework, file, test: storable(titles.join(' > ')) });

// Node's hook for ES modules, which is how vitest loads fast-check.
exports.load = async (url, context, next) => {
  const loaded = await next(url, context);
  const file = url.startsWith('file:') ? fileURLToPath(url) : '';
  if (!loaded.source || !SOURCE.test(file)) return loaded;
  return { ...loaded, source: amend(file, Buffer.from(loaded.source).toString()) };
};

// jest, and `require`, read it with this.
fs.readFileSync = function (file, ...rest) {
  const source = readFileSync.call(this, file, ...rest);
  if (typeof file !== 'string' || !SOURCE.test(file)) return source;
  const amended = amend(file, source.toString());
  return typeof source === 'string' ? amended : Buffer.from(amended);
};

// For tests that import fast-check as an ES module, in the process's own global scope.
exports.installForImports = (currentTest) => {
  // The thread that runs the hook preloads this file too, and must not start another.
  if (process.env.FLAKEWARDEN_HOOKING || !Module.register) return;
  install(globalThis, currentTest);
  process.env.FLAKEWARDEN_HOOKING = '1';
  Module.register(pathToFileURL(__filename));
  delete process.env.FLAKEWARDEN_HOOKING;
};
