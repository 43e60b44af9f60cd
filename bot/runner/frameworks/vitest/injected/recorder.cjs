// Has vitest recorded for Flakewarden. Node preloads it into every process of the test command.
// vitest drops the configured reporters when one is named on the command line, and reads none from
// the environment, so this joins in from inside.
'use strict';

const { isMainThread } = require('worker_threads');
const { recordsFolder } = require('../../node/injected/record.cjs');

const folder = recordsFolder();
const record = process.env.FLAKEWARDEN_VITEST_RECORD;
const isForked = process.send && /[\\/](tinypool|vitest)[\\/]dist[\\/]/.test(process.argv[1]);

// Taken away, so that nothing which a test starts is taken for a worker.
delete process.env.FLAKEWARDEN_VITEST_RECORD;
if (record && (isForked || !isMainThread)) require('./worker.cjs').awaitState(record);

if (process.env.FLAKEWARDEN_PROPERTIES && process.env.VITEST) {
  const fastCheck = require('../../node/injected/fast-check.cjs');
  const { currentTest } = require('./worker.cjs');
  fastCheck.installForImports(() => {
    const test = currentTest();
    return test && fastCheck.named('vitest', test.file, test.titles);
  });
}

if (folder && isMainThread && /vitest(\.mjs)?$/.test(process.argv[1] ?? '')) {
  require('./main.cjs').join(process.argv[1], folder);
}
