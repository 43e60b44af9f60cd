// Notes a mock's calls, its implementation, and what is queued for its next calls.
'use strict';

const { areSame, idOf, nameOf } = require('./holders.cjs');

const RECORDS = ['calls', 'contexts', 'instances', 'invocationCallOrder', 'results'];

// settingsOf(mock) is the framework's: its `implementation`, and its very `queue`.
function watchMock(mock, place, settingsOf) {
  const records = RECORDS.map((name) => [name, [...(mock.mock?.[name] ?? [])]]);
  const [[, calls]] = records;
  const { implementation, queue: queued = [] } = settingsOf(mock);
  const queue = [...queued];
  const parts = {
    calls: {
      name: 'call history',
      differs: () => !areSame(calls, mock.mock?.calls ?? []),
      undo() {
        mock.mockClear();
        for (const [name, items] of records) mock.mock[name]?.push(...items);
      },
    },
    implementation: {
      name: 'implementation',
      differs: () => settingsOf(mock).implementation !== implementation,
      undo: () => mock.mockImplementation(implementation),
    },
    queue: {
      name: 'queue of once-values',
      differs: () => !areSame(queue, settingsOf(mock).queue ?? []),
      undo() {
        settingsOf(mock).queue?.splice(0);
        for (const next of queue) mock.mockImplementationOnce(next);
      },
    },
  };
  return {
    id: `${idOf(place)}()`,
    keys: () => Object.keys(parts),
    differs: (what) => parts[what].differs(),
    undo: (what) => parts[what].undo(),
    describe: (what) => ({
      kind: 'mock',
      name: `${nameOf(place)}'s ${parts[what].name}`,
      clues: { what, ...place, empty: !implementation },
    }),
  };
}

module.exports = { watchMock };
