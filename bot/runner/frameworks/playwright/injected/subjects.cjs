// Tells whose each of Playwright's errors is. Playwright pins those of a shared hook or fixture on
// whichever test its worker was at.
'use strict';

const { plain } = require('../../node/injected/record.cjs');

const CRASH = /^Error: worker process exited unexpectedly/i;
const SHARED_HOOK = /^"?(before|after)All"? hook/;
const SPEC_FILE = /(?:\b[A-Za-z]:\\|\/)[^\n:()'"]*\.(?:spec|test)\.[cm]?[jt]sx?/g;

const said = (error) => plain(error.message ?? error.value);

function faultOf(error) {
  if (CRASH.test(said(error))) return { crash: true };
  return { message: said(error).split('\n')[0], text: plain(error.stack) || said(error) };
}

const suitesOf = (node) => (node.parent ? [node.parent, ...suitesOf(node.parent)] : []);
const within = (step) => [step, ...step.steps.flatMap(within)];
const isAt = (one, other) => ['file', 'line', 'column'].every((key) => one?.[key] === other?.[key]);

// The steps that a test shares with others, each with its suite. A worker's has none.
function sharedSteps(test, result) {
  const suites = suitesOf(test).slice(0, -2);
  return result.steps.flatMap(within).flatMap((step) => {
    if (step.category !== 'hook') return [];
    const declares = (hook) => hook.type.endsWith('All') && isAt(hook.location, step.location);
    const suite = suites.find((one) => one._hooks?.some(declares));
    const type = suite?._hooks.find(declares).type ?? SHARED_HOOK.exec(step.title)?.[1];
    if (type) return [{ step, suite: suite ?? suites.at(-1), isBefore: type.startsWith('before') }];
    return step.title === 'Worker Cleanup' && !step.parent ? [{ step }] : [];
  });
}

// Splits one failed try into the test's own faults and those of its groups.
function attribute(test, result) {
  const file = suitesOf(test).at(-3);
  // It never reached a worker: the file did not load there, or the worker died between two tests.
  if (result.workerIndex < 0) {
    return {
      own: [],
      shared: result.errors.map((error) => ({ suite: file, fault: faultOf(error) })),
    };
  }
  const steps = sharedSteps(test, result).reverse();
  const outcome = { own: [], shared: [], ran: true };
  for (const error of result.errors) {
    const isIt = (step) =>
      step.error && said(step.error) === said(error) && step.error.stack === error.stack;
    const timedOut = SHARED_HOOK.exec(said(error));
    const found =
      steps.find(({ step }) =>
        CRASH.test(said(error)) ? step.duration < 0 : within(step).some(isIt),
      ) ??
      (timedOut && { suite: file, isBefore: timedOut[1] === 'before' });
    if (found) outcome.shared.push({ suite: found.suite, fault: faultOf(error) });
    else outcome.own.push(faultOf(error));
    if (found?.isBefore) outcome.ran = false;
  }
  if (!result.errors.length) outcome.own.push(faultOf({ message: `Test ${result.status}` }));
  return outcome;
}

// The file of tests that an error came from while files were loading, if it names one.
function fileOf(error) {
  const text = [error.location?.file, plain(error.stack ?? error.message)].join('\n');
  return text
    .replaceAll('file://', '')
    .match(SPEC_FILE)
    ?.findLast((file) => !file.includes('node_modules'));
}

module.exports = { attribute, faultOf, fileOf, said, suitesOf };
