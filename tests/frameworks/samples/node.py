"""What the samples of Node's frameworks share."""

import json
import os

# Needs `test`, `expect` and `afterAll`.
TESTS = """
const fs = process.getBuiltinModule('fs');
const { MODE, OUTSIDE } = process.env;
function ran(title) {
  fs.appendFileSync(`${OUTSIDE}/ran`, `${title} `);
  return fs.readFileSync(`${OUTSIDE}/ran`, 'utf8').split(title).length - 1;
}
afterAll(() => { if (MODE === 'hook') throw new Error('a connection leaked'); });
test('first', () => { ran('first'); });
test('second', () => { ran('second'); expect(process.env.MARK).toBe(undefined); });
test('third', async () => {
  ran('third');
  if (MODE === 'crash') process.kill(process.pid, 'SIGKILL');
  if (MODE === 'hang') await new Promise(() => {});
});
test('flaky', () => { expect(ran('flaky') > 1).toBe(true); });
test('fails', () => { ran('fails'); expect(1).toBe(2); });
test.skip('skipped', () => { ran('skipped'); });
test('last', () => { ran('last'); });
"""


def package(**fields):
    return {"package.json": json.dumps(fields), ".gitignore": "node_modules\ntest-results\n"}


def prepare(request, above):
    """Puts the packages above the checkouts, where an install step would have put them inside."""
    installed = request.getfixturevalue("node_modules")
    if not (above / "node_modules").exists():
        (above / "node_modules").symlink_to(installed)
    return {"PATH": f"{installed / '.bin'}{os.pathsep}{os.environ['PATH']}"}
