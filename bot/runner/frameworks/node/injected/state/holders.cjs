// Notes what a scope, an object or a collection holds, to tell later what changed and put it back.
//
// Every such watch has an `id`, the `keys()` that may have changed, and for each key `differs`,
// `undo` and `describe`. A `place` is how a file's code would reach the thing: { file, root, path }.
'use strict';

const { isDate, isMap, isSet } = require('node:util').types;
const { closureOf, privateFields, setPrivateField, setVariable } = require('./debugger.cjs');
const { byId } = require('./scripts.cjs');

const { stringify } = JSON;
const MOST_INSTANCES = 20;

const isMock = (value) => typeof value === 'function' && Object.hasOwn(value, '_isMockFunction');
const step = (key) => (/^#?[A-Za-z_$][\w$]*$/.test(key) ? `.${key}` : `[${stringify(key)}]`);
// The place of an imported module has `spell`, which gives the places of its exports.
const into = (place, key) => place.spell?.(key) ?? { ...place, path: place.path + step(key) };
const nameOf = ({ root, path }) => root + path;
const idOf = (place) => `${place.file ?? ''}:${nameOf(place)}`;

// The project's objects may throw at any touch.
function attempt(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

// A value as JSON. Nothing, where it is not that simple.
function literal(value) {
  if (value === undefined) return 'undefined';
  const isSimple = value === null || typeof value === 'boolean' || Number.isFinite(value);
  return isSimple || (typeof value === 'string' && value.length < 80)
    ? stringify(value)
    : undefined;
}

// Text that the code does not have came from outside, and may be a secret or this machine's own.
function written(value) {
  const has = ({ text }) => [...'\'"`'].some((quote) => text.includes(quote + value + quote));
  return typeof value !== 'string' || [...byId.values()].some(has) ? literal(value) : undefined;
}

// `readers` are the functions that see the scope. Those written at one place may each have an
// instance of their own, as a factory's do.
function watchScope(file, before, readers) {
  const [first] = readers;
  const instances = readers.filter(({ at }) => at === first.at).slice(0, MOST_INSTANCES);
  let copies;
  const read = () => instances.map(({ fn, depth }) => closureOf(fn).scopes()[depth] ?? before);
  const changed = (name, scopes) => scopes.find((scope) => !Object.is(scope[name], before[name]));
  return {
    id: `${file}:`,
    keys() {
      copies = read();
      return Object.keys(before).filter((name) => changed(name, copies));
    },
    differs: (name) => name in before && Boolean(changed(name, read())),
    undo(name) {
      const functions = new Map(readers.map(({ at, fn }) => [at, fn])).values();
      setVariable(functions, name, changed(name, copies)[name], before[name]);
    },
    describe: (name) => ({
      kind: 'global',
      name,
      clues: {
        what: 'binding',
        ...{ file, root: name, path: '' },
        was: written(before[name]),
        now: written(changed(name, copies)[name]),
      },
    }),
  };
}

const isSame = (a, b) =>
  a && b ? Object.is(a.value, b.value) && a.get === b.get && a.set === b.set : a === b;

function describeField(place, key, was, now) {
  const own = into(place, key);
  const isGlobal = nameOf(place) === 'globalThis' || own.path === '';
  const isSpy = isMock(now?.value) || isMock(now?.get);
  return {
    kind: isSpy ? 'mock' : isGlobal ? 'global' : 'attribute',
    name: nameOf(own),
    clues: {
      what: 'property',
      ...own,
      absent: !was,
      was: was && !was.get ? written(was.value) : undefined,
      now: now && !now.get ? written(now.value) : undefined,
    },
  };
}

function watchProperties(object, place, before, ignores = () => false) {
  const now = (key) => Object.getOwnPropertyDescriptor(object, key);
  return {
    id: idOf(place),
    keys: () => new Set([...before.keys(), ...Object.getOwnPropertyNames(object)]),
    differs: (key) => !isSame(before.get(key), now(key)) && !ignores(key),
    undo(key) {
      if (before.has(key)) Reflect.defineProperty(object, key, before.get(key));
      else Reflect.deleteProperty(object, key);
    },
    describe(key) {
      const described = describeField(place, key, before.get(key), now(key));
      described.clues.absent &&= !(key in (Object.getPrototypeOf(object) ?? {}));
      return described;
    },
  };
}

function watchPrivateFields(object, place, before) {
  const now = (key) => privateFields(object).get(key);
  return {
    id: idOf(place),
    keys: () => before.keys(),
    differs: (key) => before.has(key) && !Object.is(before.get(key), now(key)),
    undo: (key) => setPrivateField(object, key, before.get(key)),
    describe: (key) => describeField(place, key, { value: before.get(key) }, { value: now(key) }),
  };
}

// By the built-in methods, since a subclass's own may do anything.
const COLLECTIONS = {
  array: {
    is: Array.isArray,
    items: (array) => Array.prototype.slice.call(array),
    fill(array, items) {
      array.length = 0;
      Object.assign(array, items);
    },
  },
  map: {
    is: isMap,
    items: (map) => [...Map.prototype.entries.call(map)].flat(),
    fill(map, items) {
      Map.prototype.clear.call(map);
      for (let at = 0; at < items.length; at += 2)
        Map.prototype.set.call(map, items[at], items[at + 1]);
    },
  },
  set: {
    is: isSet,
    items: (set) => [...Set.prototype.values.call(set)],
    fill(set, items) {
      Set.prototype.clear.call(set);
      for (const item of items) Set.prototype.add.call(set, item);
    },
  },
  date: {
    is: isDate,
    items: (date) => [Date.prototype.getTime.call(date)],
    fill: (date, [time]) => Date.prototype.setTime.call(date, time),
  },
};

const areSame = (a, b) => a.length === b.length && a.every((item, at) => Object.is(item, b[at]));

// Undefined for what is no collection.
function watchItems(object, place) {
  const type = Object.keys(COLLECTIONS).find((name) => COLLECTIONS[name].is(object));
  if (!type) return undefined;
  const { items, fill } = COLLECTIONS[type];
  const before = items(object);
  const name = nameOf(place);
  const isWhole = /^(?:globalThis\.)?[\w$]+$/.test(name);
  const kind = /cache|memo/i.test(name) ? 'cache' : isWhole ? 'global' : 'attribute';
  const stepTo = (at) => {
    const key = type === 'map' ? literal(before[at - (at % 2)]) : undefined;
    return key ? `.get(${key})` : `[${at}]`;
  };
  return {
    id: idOf(place),
    keys: () => ['[]'],
    differs: (key) => key === '[]' && !areSame(before, items(object)),
    undo: () => fill(object, before),
    describe: () => ({
      kind,
      name,
      clues: { what: 'items', ...place, type, empty: !before.length },
    }),
    held: () => before.map((item, at) => [item, { ...place, path: place.path + stepTo(at) }]),
  };
}

module.exports = {
  areSame,
  attempt,
  idOf,
  into,
  isMock,
  nameOf,
  watchItems,
  watchPrivateFields,
  watchProperties,
  watchScope,
};
