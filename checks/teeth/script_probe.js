// What instrumented JavaScript calls. It goes at the end of each file, from where it is hoisted.
// It has no import, so it fits CommonJS and ES modules alike, and no timer, so fake ones are harmless.
flakewardenProbe();
function flakewardenProbe() {
  if (flakewardenProbe.made) return flakewardenProbe.made;
  const [folder, path] = FOLDER_AND_PATH;
  const message = 'forced by Flakewarden';
  const forced = {};
  const noted = {};
  let type = '';
  let write = () => {};
  try {
    // The real module, whatever the test mocks. Its functions are bound now, before any spy.
    const host = globalThis.process;
    const name = 'fs';
    const fs =
      typeof jest === 'object' && jest.requireActual
        ? jest.requireActual(name)
        : (host.getBuiltinModule || require)(name);
    for (const row of fs.readFileSync(`${folder}/forced`, 'utf8').split('\n')) {
      forced[row.split(' ')[0]] = row.endsWith(' 1');
    }
    type = fs.readFileSync(`${folder}/error`, 'utf8');
    write = fs.writeSync.bind(fs, fs.openSync(`${folder}/ran`, 'a'));
  } catch (unreachable) {}

  function forces(site, value = '') {
    if (noted[site] !== value) {
      noted[site] = value;
      try {
        write(`${site}${value}\n`);
      } catch (unwritable) {}
    }
    return site in forced;
  }

  function failure() {
    const known = /Error$/.test(type) && typeof globalThis[type] === 'function';
    const error = Object.create((known ? globalThis[type] : Error).prototype);
    return Object.assign(error, { name: type || 'Error', message, stack: new Error(message).stack });
  }

  forces('loaded', ` ${path}`);
  return (flakewardenProbe.made = {
    forces,
    check: (site, value) => (forces(site) ? false : value),
    expected: (site, value) => (forces(site) ? message : value),
    condition(site, value) {
      return forces(site, value === true ? ' 1' : value === false ? ' 0' : '') ? forced[site] : value;
    },
    step(site) {
      if (forces(site)) throw failure();
    },
    promise(site, value) {
      if (!forces(site)) return value;
      const fail = () => Promise.reject(failure());
      return value.then(fail, fail);
    },
    second: (first, value) => value,
  });
}
