// Hooks into `playwright test` and its workers. Node preloads this into every process of the test
// command. It adds our reporter where PW_TEST_REPORTER is taken, and steers the harness's runs.
'use strict';

const fs = require('fs');
const path = require('path');
const { noteUnhooked, recordsFolder } = require('../../node/injected/record.cjs');

const ENTRY =
  /[\\/](?:@playwright[\\/](?:test|experimental-ct-\w+)|playwright)[\\/](?:((?:lib[\\/])?cli)|lib[\\/](?:common[\\/]process|worker[\\/]workerProcessEntry))\.js$/;
const REPORTER = path.join(__dirname, 'reporter.cjs');
const ANY_COPY = /[\\/]playwright[\\/]injected[\\/]reporter\.cjs$/;
const STEERED = 'FLAKEWARDEN_PLAYWRIGHT_STEERED'; // for the workers
const ADD = '--add-reporter';

// What this process is, if it is Playwright's, and the folder of the package that runs tests.
function entry() {
  try {
    if (!/playwright/.test(process.argv[1]) || !require('worker_threads').isMainThread) return null;
    const script = fs.realpathSync(require.resolve(process.argv[1]));
    const [, isCli] = ENTRY.exec(script);
    const manifest = require.resolve('playwright/package.json', { paths: [script] });
    return { isCli, home: path.dirname(manifest) };
  } catch {
    return null;
  }
}

function addReporter(home, folder) {
  const { argv, env } = process;
  require(REPORTER); // or Playwright would compile it as if it were the project's
  if (!env.PW_TEST_REPORTER || ANY_COPY.test(env.PW_TEST_REPORTER)) {
    env.PW_TEST_REPORTER = REPORTER;
    return;
  }
  const program = path.join(home, 'lib', 'program.js');
  if (!fs.existsSync(program) || !fs.readFileSync(program, 'utf8').includes(ADD)) {
    const { version } = require(path.join(home, 'package.json'));
    const line = `Playwright ${version} is not recorded, as PW_TEST_REPORTER is set: pass --report`;
    return noteUnhooked('playwright', folder, line);
  }
  // Of several, only the last counts.
  const last = argv.findLastIndex((word) => word === ADD || word.startsWith(`${ADD}=`));
  if (last < 0) argv.splice(3, 0, `${ADD}=${REPORTER}`);
  else argv[last + Number(argv[last] === ADD)] += `,${REPORTER}`;
}

const { isCli, home } = entry() ?? {};
if (isCli) {
  // A Playwright that a test starts has no folder. It is left alone, and so are its workers.
  const folder = process.argv[2] === 'test' && recordsFolder();
  if (folder) addReporter(home, folder);
  if (folder && process.env.FLAKEWARDEN_PLAN) process.env[STEERED] = '1';
  else delete process.env[STEERED];
}
if (home && process.env[STEERED]) require('./steering.cjs').steer(home, Boolean(isCli));
