// Notes what a simulated browser keeps out of a walk's sight: its document, and its storage.
'use strict';

const { attempt } = require('./holders.cjs');

const { stringify } = JSON;

function watchBody({ body }) {
  const [markup, nodes] = [body.innerHTML, [...body.childNodes]];
  return {
    id: 'document',
    keys: () => ['body'],
    differs: () => body.innerHTML !== markup,
    undo() {
      body.replaceChildren(...nodes);
      if (body.innerHTML !== markup) body.innerHTML = markup;
    },
    describe: () => ({
      kind: 'global',
      name: 'document.body',
      clues: { what: 'markup', root: 'document', empty: !markup.trim() },
    }),
  };
}

// By its properties, since its methods are often spied on.
function watchStorage(storage, root) {
  const before = { ...storage };
  return {
    id: root,
    keys: () => ['items'],
    differs: () => stringify({ ...storage }) !== stringify(before),
    undo() {
      for (const key of Object.keys(storage)) delete storage[key];
      Object.assign(storage, before);
    },
    describe: () => ({
      kind: 'global',
      name: root,
      clues: { what: 'items', root, type: 'storage', empty: !Object.keys(before).length },
    }),
  };
}

function watchPage(global) {
  if (!global.document?.body) return [];
  const stored = (root) => attempt(() => global[root] && watchStorage(global[root], root));
  const body = attempt(() => watchBody(global.document));
  return [body, stored('localStorage'), stored('sessionStorage')].filter(Boolean);
}

module.exports = { watchPage };
