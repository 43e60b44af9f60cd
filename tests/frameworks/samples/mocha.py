from tests.frameworks.sample import Flake, Sample
from tests.frameworks.samples import node

GLOBALS = """
const assert = require('assert');
const [test, afterAll] = [it, after];
const expect = (actual) => ({ toBe: (expected) => assert.strictEqual(actual, expected) });
"""
PACKAGE = node.package(devDependencies={"mocha": "*"})
DAY = """
const assert = require('assert');
describe('day', () => {
  it('is that of the date', () => assert.strictEqual(require('../day')('2027-01-04T20:00Z'), 4));
});
"""

SAMPLE = Sample(
    files=PACKAGE | {"test/a.js": f"{GLOBALS}describe('cart', () => {{{node.TESTS}}});\n"},
    identity="test/a.js > cart > {}",
    file="test/a.js",
    prepare=node.prepare,
    command="mocha",
    retrying="mocha --retries=1",
    stopping={".mocharc.json": '{"bail": true}'},
    hanging="mocha",
    hook="test/a.js > cart > (outside tests)",
    broken={"test/b.js": "require('nothing-of-the-kind');\n"},
    unloaded="test/b.js > (outside tests)",
    sets_aside=True,
    flake=Flake(
        files=PACKAGE
        | {"test/day.js": DAY, "day.js": "module.exports = (at) => new Date(at).getDate();\n"},
        test="test/day.js > day > is that of the date",
        fix={"day.js": "module.exports = (at) => new Date(at).getUTCDate();\n"},
    ),
)
