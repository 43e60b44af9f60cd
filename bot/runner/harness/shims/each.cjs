// Has a built-in shim act anew in each test of a suite. It is joined to builtin.cjs.
const readingsOf = new Map();

// No hook is common to the frameworks, so the project's outermost function stands for the test.
function isReading(number) {
  if (!askers().length) return false;
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 60 });
  const frames = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  const outermost = frames.findLast((frame) => inProject({ file: frame.getFileName() ?? "" }));
  const test = `${outermost?.getFileName()}:${outermost?.getEnclosingLineNumber()}`;
  readingsOf.set(test, (readingsOf.get(test) ?? 0) + 1);
  return readingsOf.get(test) === number;
}

function shiftEach(kind, number) {
  const instant = new Date(...INSTANTS[kind]).getTime();
  let offset = instant - realNow() - LEAD;
  replaceWallClock(() => {
    if (!isReading(number)) return realNow() + offset;
    offset = instant + 1 - realNow();
    return instant;
  });
}

// The clocks jump ahead, since a real stall in each of a thousand tests would take minutes.
function stallEach(number) {
  let lost = 0;
  function stalling(reading) {
    if (isReading(number)) lost += PAUSE;
    return reading;
  }
  replaceWallClock(() => stalling(realNow() + lost));
  wrap(performance, "now", (real) => stalling(real() + lost));
  wrap(process.hrtime, "bigint", (real) => stalling(real() + BigInt(lost) * 1000000n));
}

function each(kind, number) {
  if (kind === "stall") stallEach(number);
  else if (kind in INSTANTS && number) shiftEach(kind, number);
  else install(kind, number);
}
