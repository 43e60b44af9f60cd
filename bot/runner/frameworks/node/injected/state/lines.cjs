// Finds the line that changes a thing, by a look at the thing before each of the project's lines.
// The looks are the conditions of breakpoints, so the code and its objects stay as they are.
'use strict';

const { BRIDGE, ask, bridge } = require('./debugger.cjs');
const { callsNow } = require('./scripts.cjs');

const MOST_BREAKPOINTS = 20_000;
const MOST_LOOKS = 200; // from one line, which is then in a loop

const breakpoints = [];
const changedBy = new Map();
let followed = [];
let running = [];

function* placesIn({ id: scriptId }) {
  for (let start = { scriptId, lineNumber: 0 }; start;) {
    const { locations = [] } = ask('Debugger.getPossibleBreakpoints', { start }) ?? {};
    yield* locations;
    const last = locations.length >= 1000 && locations.at(-1);
    start = last && { scriptId, lineNumber: last.lineNumber, columnNumber: last.columnNumber + 1 };
  }
}

function watchLines(script) {
  bridge.tick = tick;
  for (const { type, ...location } of placesIn(script)) {
    if (breakpoints.length >= MOST_BREAKPOINTS) return;
    const condition = `${BRIDGE}.tick(${breakpoints.length})`;
    const set = ask('Debugger.setBreakpoint', { location, condition });
    breakpoints.push({ id: set?.breakpointId, returns: type === 'return', looks: 0 });
  }
}

function look() {
  for (const one of followed) {
    const differs = one.differs();
    if (differs && !one.differed && running.length) changedBy.set(one.id, running);
    one.differed = differs;
  }
}

function tick(number) {
  if (!followed.length) return false;
  const breakpoint = breakpoints[number];
  if (++breakpoint.looks === MOST_LOOKS) {
    ask('Debugger.removeBreakpoint', { breakpointId: breakpoint.id });
  }
  look();
  const calls = callsNow();
  // What changes after a return is the caller's doing, as in `count = next()`.
  if (!breakpoint.returns) running = calls;
  else if (calls.length > 1) running = calls.slice(0, -1);
  return false;
}

// Each of `things` has an id and differs(). Those that were followed until now get a last look.
function follow(things) {
  look();
  followed = things;
  running = [];
}

module.exports = { changedBy, follow, watchLines };
