// How a record names mocha's tests, and words their failures.
// Where a JUnit file is read, suspects and leases hold that file's names and signatures. So a record
// can be written in a reporter's style, even when the run dies before the reporter writes anything.
// A style is plain data, as it is sent to workers.
'use strict';

const { readFileSync } = require('fs');
const { plain } = require('../../node/injected/record.cjs');

const own = { kind: 'own' };
const xunit = (options) => ({ kind: 'xunit', root: options?.suiteName || 'Mocha Tests' });

function junit(options) {
  const isJenkins = Boolean(process.env.JENKINS_MODE ?? options?.jenkinsMode);
  return {
    kind: isJenkins ? 'jenkins' : 'junit',
    isSwitched: Boolean(options?.testCaseSwitchClassnameAndName ?? isJenkins),
    prefix: options?.jenkinsClassnamePrefix,
    separator: options?.suiteTitleSeparatedBy || '.',
  };
}

// The style of the JUnit reporter that mocha has been given, if it is one that we know.
function ofReporter({ reporter, reporterOptions: options }) {
  if (reporter === 'xunit') return xunit(options);
  if (/mocha-junit-reporter/.test(reporter)) return junit(options);
  if (!/multi-reporters/.test(reporter)) return null;
  try {
    const all = {
      ...(options.configFile && JSON.parse(readFileSync(options.configFile))),
      ...options,
    };
    if (/mocha-junit-reporter/.test(all.reporterEnabled))
      return junit(all.mochaJunitReporterReporterOptions);
    return /\bxunit\b/.test(all.reporterEnabled) ? xunit(all.xunitReporterOptions) : null;
  } catch {
    return null;
  }
}

const usual = () => [
  xunit(),
  ...[{}, { testCaseSwitchClassnameAndName: true }, { jenkinsMode: true }].map(junit),
];

const titlesOf = (node) => node.titlePath().filter(Boolean).map(plain);

// That of its outermost block, since mocha gives a test that is added late the last file it loaded.
const fileOf = (node) => (node.parent && !node.parent.root && fileOf(node.parent)) || node.file;

// What a reporter calls the class of a suite's own tests, where it has one for them all.
function classOf(style, suite) {
  if (style.kind === 'xunit') {
    const title = plain(suite.fullTitle()).trim();
    return ['', 'test'].includes(title) ? style.root : title;
  }
  if (style.kind !== 'jenkins') return '';
  return [style.prefix, ...titlesOf(suite)].filter(Boolean).join(style.separator);
}

function test(style, node, Mocha) {
  if (style.kind === 'own') return { file: fileOf(node), name: titlesOf(node).join(' > ') };
  const title = plain(node.title);
  if (style.kind === 'xunit') {
    // Older versions write no file, and a signature depends on whether there is one.
    const hasFile = /\bfile:/.test(Mocha.reporters.xunit.prototype.test);
    return {
      class: classOf(style, node.parent),
      name: title,
      file: hasFile ? node.file : undefined,
    };
  }
  const long = style.kind === 'jenkins' ? classOf(style, node.parent) : plain(node.fullTitle());
  const [first, second] = style.isSwitched ? [long, title] : [title, long];
  return { class: first || 'Root Suite', name: second, file: node.parent.file };
}

// A group's name has to start its tests' names. Where none does, it is the whole suite.
function hook(style, { parent: suite, title }) {
  if (suite.root || style.hasNoGroups) return {};
  if (style.kind === 'own') return test(style, suite);
  const isShared = suite.tests.length && /^"\w+ all"/.test(title) && style.isSwitched !== false;
  return isShared ? { class: classOf(style, suite) } : {};
}

const file = (style, path) => (style.kind === 'own' && !style.hasNoGroups ? { file: path } : {});

function diffOf(error, { reporters: { Base }, utils }) {
  const { useColors } = Base;
  try {
    if (Base.hideDiff || !Base.showDiff(error)) return '';
    const sides = [error.actual, error.expected];
    Base.useColors = false;
    const areTexts = sides.every((side) => typeof side === 'string');
    return `\n${Base.generateDiff(...(areTexts ? sides : sides.map(utils.stringify)))}`;
  } catch {
    return '';
  } finally {
    Base.useColors = useColors;
  }
}

function fault(style, error, Mocha) {
  const message = plain(error?.message ?? Mocha.utils.stringify(error));
  const [stack, diff] = [plain(error?.stack), diffOf(error, Mocha)];
  if (style.kind === 'xunit') return { text: `${message}${diff}\n${stack}` };
  return { type: plain(error?.name), message, text: `${stack || message}${diff}` };
}

module.exports = { own, usual, ofReporter, titlesOf, fileOf, classOf, test, hook, file, fault };
