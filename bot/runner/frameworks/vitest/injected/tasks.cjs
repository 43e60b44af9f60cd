// What vitest's tasks and errors are in a record, for its main process and its workers alike.
'use strict';

const { relative } = require('path');
const { plain } = require('../../node/injected/record.cjs');

// vitest 1 puts a suite with no id between a file and its tests.
const titlesOf = (task) => (task?.id && !task.filepath ? [...titlesOf(task.suite), task.name] : []);

const projectOf = (name) => name || undefined;

// Worded as in vitest's JUnit XML, so that both give one signature.
function faultOf(error, { root, stacks, nameless = 'Error' } = {}) {
  if (!error || typeof error !== 'object') return { message: plain(error) };
  const frames = stacks?.map(({ method, file, line, column }) =>
    ` \u276f ${method ? `${method} ` : ''}${relative(root, file)}:${line}:${column}`);
  const stack = frames ?? String(error.stack ?? '').split('\n').filter((at) => /^\s+at /.test(at));
  const said = `${error.name ?? nameless}: ${error.message}`;
  const text = [said, error.diff, stack.join('\n')].filter(Boolean).join('\n\n');
  return { type: plain(error.name), message: plain(error.message), text: plain(text) };
}

function onSet(object, key, listener) {
  let value = object[key];
  Object.defineProperty(object, key, {
    configurable: true,
    enumerable: true,
    get: () => value,
    set(next) {
      value = next;
      listener(next);
    },
  });
}

module.exports = { faultOf, onSet, projectOf, titlesOf };
