// Walks from the variables of the project's closures, and from the globals, to all that they hold.
'use strict';

const { isAnyArrayBuffer, isArrayBufferView, isPromise, isProxy } = require('node:util').types;
const { closureOf, functionsIn, privateFields, targetOf } = require('./debugger.cjs');
const holders = require('./holders.cjs');
const { watchMock } = require('./mocks.cjs');
const { byId } = require('./scripts.cjs');

const { attempt, into, isMock } = holders;
const MOST_OBJECTS = 100_000;
const DEPTH = 8;
const GLOBALS_DEPTH = 3; // as far as `globalThis.Date.prototype.getTime`
// The frameworks' own state, and Node's, which it would break the run to put back.
const TOOLS = /^(?:expect|vi|vitest|jest|chai|module|require|__vitest_\w+|__flakewarden\w+)$/;
const COVERAGE = /^(?:cov_\w+|actualCoverage|__coverage__|__VITEST_COVERAGE__)$/;
const ALIAS = /^(?:_[\w$]+|[\w$]+_\d+)$/; // as Babel, Vite and TypeScript name an imported module
const FAKED =
  /^(?:(?:set|clear)(?:Timeout|Interval|Immediate)|(?:request|cancel)\w+(?:Frame|Callback)|Date|Intl|performance|queueMicrotask|hrtime|nextTick)$/;

const sourceOf = (fn) => Function.prototype.toString.call(fn);
const isTools = (name) => TOOLS.test(name) || COVERAGE.test(name);
const isObject = (value) => Object(value) === value;
const own = (object, key) => Object.getOwnPropertyDescriptor(object, key)?.value;
const isModule = (object) =>
  own(object, '__esModule') || own(object, Symbol.toStringTag) === 'Module';
const isOpaque = (object) =>
  isPromise(object) ||
  isArrayBufferView(object) ||
  isAnyArrayBuffer(object) ||
  ['_readableState', '_writableState', '_idleTimeout', '_handle'].some((key) =>
    Object.hasOwn(object, key),
  );

// Asking the debugger about each function would take seconds, so their text is sifted first.
function projectClosures(functions) {
  const lines = new Set([...byId.values()].flatMap((script) => script.text.split('\n')));
  const foreign = new Set();
  const found = [];
  for (const fn of functions) {
    const text = sourceOf(fn);
    if (text.endsWith('[native code] }') || foreign.has(text)) continue;
    if (
      !text
        .split('\n', 6)
        .slice(1, -1)
        .every((line) => lines.has(line))
    )
      continue;
    const { location, scopes } = closureOf(fn);
    const script = byId.get(location?.scriptId);
    if (script)
      found.push({ fn, script, scopes, at: location.lineNumber * 1e5 + location.columnNumber });
    else if (text.length > 80) foreign.add(text);
  }
  return found;
}

// In an order that is the same in every process. The debugger gives only copies of scopes, so those
// that hold the same are taken for one.
function scopesOf(functions, testFile) {
  const rank = ({ script }) => (script.file === testFile ? '' : script.file);
  const byPlace = (a, b) => (rank(a) > rank(b)) - (rank(a) < rank(b)) || a.at - b.at;
  const alike = new Map();
  for (const { fn, script, scopes, at } of projectClosures(functions).sort(byPlace)) {
    scopes().forEach((variables, depth) => {
      const shape = `${script.id} ${Object.keys(variables)}`;
      if (!alike.has(shape)) alike.set(shape, []);
      const values = Object.values(variables);
      let scope = alike.get(shape).find((one) => holders.areSame(one.values, values));
      if (!scope) alike.get(shape).push((scope = { script, variables, values, readers: [] }));
      scope.readers.push({ fn, depth, at });
    });
  }
  return [...alike.values()].flat();
}

class Walk {
  watches = [];
  #seen = new Set();
  #queue = [];
  #host;

  constructor(host) {
    this.#host = host;
    this.#seen.add(host.global).add(host.global.process.env);
  }

  add(value, place, depth) {
    const object = isProxy(value) ? targetOf(value) : value;
    if (!isObject(object) || this.#seen.has(object)) return;
    this.#seen.add(object);
    this.#queue.push({ object, place, depth });
  }

  // Breadth first, so that each thing has its shortest name.
  finish() {
    for (const entry of this.#queue) {
      if (this.watches.length < MOST_OBJECTS || isMock(entry.object))
        attempt(() => this.enter(entry));
    }
    this.#queue = [];
  }

  enter({ object, place, depth }) {
    if (isOpaque(object)) return;
    const items = holders.watchItems(object, place);
    if (items) {
      this.watches.push(items);
      if (depth > 1) for (const [item, at] of items.held()) this.add(item, at, depth - 1);
      return;
    }
    const before = new Map(Object.entries(Object.getOwnPropertyDescriptors(object)));
    const mocks = isMock(object);
    const ignores = (key) => FAKED.test(key) && this.#host.haveTimersChanged();
    if (mocks) this.watches.push(watchMock(object, place, this.#host.settingsOf));
    else this.watches.push(holders.watchProperties(object, place, before, ignores));
    if (depth <= 1) return;
    // Only a module's getters are known to do nothing.
    const mayGet = isModule(object);
    for (const [key, { value, get }] of before) {
      if (isTools(key) || (mocks && /^(?:_|mock|getMock|with|when)/.test(key))) continue;
      const held = get && mayGet ? attempt(() => object[key]) : value;
      if (isObject(held)) this.add(held, into(place, key), depth - 1);
    }
    const type = own(Object.getPrototypeOf(object) ?? {}, 'constructor');
    if (typeof type === 'function' && /\.#\w/.test(sourceOf(type))) {
      const fields = privateFields(object);
      this.watches.push(holders.watchPrivateFields(object, place, fields));
      for (const [key, value] of fields) this.add(value, into(place, key), depth - 1);
    }
  }

  addVariables({ script, variables }) {
    const { file } = script;
    for (const [root, value] of Object.entries(variables)) {
      if (isTools(root) || !isObject(value)) continue;
      const imported = (key) => {
        const [first, ...rest] = (script.spelling(root, key) ?? '').split('.');
        return first
          ? { file, root: first, path: rest.map((one) => `.${one}`).join('') }
          : { root: key, path: '' };
      };
      const isAlias = ALIAS.test(root) && !script.mentions(root);
      this.add(value, { file, root: root, path: '', spell: isAlias ? imported : undefined }, DEPTH);
    }
  }

  // Many are getters that load their value when first asked.
  addGlobals() {
    const { global } = this.#host;
    const place = { root: 'globalThis', path: '' };
    for (const root of Object.getOwnPropertyNames(global)) {
      if (isTools(root) || root.endsWith('Storage')) continue;
      const value = attempt(() => global[root]);
      const isBuiltIn = typeof value === 'function' || /^(?:[A-Z]|process$|console$)/.test(root);
      this.add(
        value,
        isBuiltIn ? { root, path: '' } : into(place, root),
        root === 'process' ? 1 : GLOBALS_DEPTH,
      );
    }
    this.enter({ object: global, place, depth: 1 });
  }
}

// The watches, likelier ones first, and the variables of the test's file.
function watchMemory(host) {
  const functions = functionsIn(host.global);
  const scopes = scopesOf(functions, host.file);
  const isOwn = ({ script }) => script.file === host.file;
  const walk = new Walk(host);
  walk.add(host.global.process, { root: 'process', path: '' }, 1);
  for (const some of [scopes.filter(isOwn), scopes.filter((scope) => !isOwn(scope))]) {
    for (const scope of some) {
      walk.watches.push(holders.watchScope(scope.script.file, scope.variables, scope.readers));
      walk.addVariables(scope);
    }
    walk.finish();
  }
  walk.addGlobals();
  walk.finish();
  // Those that only a library holds have no name, and go together.
  for (const mock of functions.filter(isMock)) walk.add(mock, { root: '(unnamed)', path: '' }, 1);
  walk.finish();
  const variables = scopes.filter(isOwn).flatMap((scope) => Object.entries(scope.variables));
  return { watches: walk.watches, variables };
}

module.exports = { watchMemory };
