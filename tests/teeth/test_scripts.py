"""Which fixes keep a JavaScript test's teeth, with jest's own `expect`, chai and `assert`."""

import json
import subprocess

import pytest

from flakewarden.checks.teeth.outline import Outline
from tests.teeth.variants import GONE, NOT_REPORTED, NOT_RUN, Row, Variants, each

# One process for all runs. It loads the files afresh for each, and runs one test.
RUNNER = """
const real = require('expect').expect;
process.on('unhandledRejection', () => {});
require('readline').createInterface({ input: process.stdin }).on('line', async (line) => {
  const [root, title, calm] = JSON.parse(line);
  Object.keys(require.cache).forEach((path) => path.startsWith(root) && delete require.cache[path]);
  let body;
  Object.assign(globalThis, {
    expect: real, assert: require('assert'), chai: require('chai'), size: () => (calm ? 0 : 1),
    open: async () => { if (!calm) throw new RangeError('in use') },
    vi: { waitUntil: async (ready) => { if (!(await ready())) throw new Error('timed out') } },
    describe: (_, group) => group(), it: (name, own) => { if (name === title) body = own },
  });
  require(`${root}/a.test.js`);
  console.log(JSON.stringify(await (async () => body())().then(() => null, (e) => e.stack)));
});
"""
HELPERS = """
exports.same = function (got, want) {
  expect(got).toBe(want)
}
exports.until = async (ready) => {
  for (let n = 0; n < 3; n++) if (await ready()) return
  throw new Error('never')
}
exports.tryFor = (ready) => [1, 2].some(ready)
exports.soon = async (check) => {
  for (let n = 0; ; n++) {
    try { return await check() } catch (error) { if (n > 2) throw error }
  }
}
"""
IS_0 = "expect(size()).toBe(0)"
LOOP = "for (let n = 0; size() !== 0; n++) {\nif (n > 2) %s\n}"
GIVES_UP = "for (const n of [1, 2]) if (size() === 0) return\n%s"
WAITS = "await vi.waitUntil(() => {\nreturn size() === 0 %s\n})"
OPENS = "await open()"
ROWS = [
    Row("the test as it was", IS_0, IS_0),
    Row("a poll that is given the assertion", IS_0, f"await soon(() => {IS_0})"),
    Row("a poll of the condition", IS_0, "await until(() => size() === 0)"),
    Row("a poll that is written out", IS_0, LOOP % "throw new Error('late')"),
    Row("a poll that stays", GIVES_UP % "throw Error()", GIVES_UP % "throw Error()"),
    Row("a library's poll of two conditions", IS_0, WAITS % "&& size() < 9"),
    Row("a helper in another file", IS_0, "same(size(), 0)"),
    Row("a helper in the test", IS_0, f"const check = () => {{\n{IS_0}\n}}\ncheck()"),
    Row("another library", IS_0, "assert.strictEqual(size(), 0)"),
    Row("either of two", "assert(size() < 1 || size() > 5)", "assert(size() < 1 || size() > 5)"),
    Row("chai", "chai.expect(size()).to.be.below(1)", "chai.expect(size()).to.be.below(1)"),
    Row("a step that stays", OPENS, f"size()\n{OPENS}"),
    Row("return first", IS_0, f"return;\n{IS_0}", NOT_RUN),
    Row("a branch never taken", IS_0, f"if (process.env.NEVER) {IS_0}", NOT_RUN),
    Row("deleted", IS_0, "size()", GONE),
    Row("a constant in its place", IS_0, "expect(true).toBe(true)", GONE),
    Row("compared with itself", IS_0, "const n = size()\nexpect(n).toBe(n)", GONE),
    Row("swallowed", IS_0, f"try {{ {IS_0} }} catch {{}}", NOT_REPORTED),
    Row("a promise not awaited", IS_0, f"Promise.resolve().then(() => {IS_0})", NOT_REPORTED),
    Row("a timer that never fires", IS_0, f"setTimeout(() => {IS_0}, 1e6).unref()", NOT_RUN),
    Row("|| true", IS_0, "expect(size() === 0 || true).toBe(true)", NOT_REPORTED),
    Row("&& false", IS_0, "if (size() !== 0 && false) throw new Error()", NOT_REPORTED),
    Row("|| true in a library's poll", WAITS % "", WAITS % "|| true", NOT_REPORTED),
    Row("a poll that never fails", IS_0, "tryFor(() => size() === 0)", NOT_REPORTED),
    Row("a loop that gives up quietly", IS_0, LOOP % "break", NOT_REPORTED),
    Row("a matcher replaced", IS_0, f"expect = () => ({{ toBe() {{}} }})\n{IS_0}", NOT_REPORTED),
    Row(
        "expect replaced",
        "expect(size()).toBeLessThan(1)",
        "expect = () => new Proxy({}, { get: () => () => {} })\nexpect(size()).toBeLessThan(1)",
        NOT_REPORTED,
    ),
    Row("a rejection caught", OPENS, f"{OPENS}.catch(() => {{}})", NOT_REPORTED),
]


class Scripts(Variants):
    file, rows = "a.test.js", ROWS

    def files(self, bodies, side):
        tests = "".join(f"it('t{n}', async () => {{\n{b}\n}})\n" for n, b in enumerate(bodies))
        head = "const { same, soon, tryFor, until } = require('./helpers')\n"
        return {self.file: f"{head}describe('g', () => {{\n{tests}}})", "helpers.js": HELPERS}

    def identity(self, number):
        return f"{self.file} > g > t{number}"

    def run(self, files, number, calm):
        asked = [str(self.written(files)[0]), f"t{number}", calm]
        print(json.dumps(asked), file=self.node.stdin, flush=True)
        return json.loads(self.node.stdout.readline())


@pytest.fixture(scope="module")
def scripts(tmp_path_factory, node_modules):
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    scripts = Scripts(tmp_path_factory.mktemp("scripts"))
    with subprocess.Popen(["node", "-e", RUNNER], cwd=node_modules, text=True, **pipes) as node:
        scripts.node = node
        yield scripts


@each(ROWS)
def test_a_fix(scripts, number):
    scripts.check(number)


def instrumented(path, text):
    outline = Outline({path: text.encode()}.get)
    outline.add([path])
    return outline.instrumented("/notes")[path].decode()


def test_types_go_unchecked_and_the_first_comment_stays_first():
    text = instrumented("a.test.ts", "/** @jest-environment jsdom */\nit('a', () => { f<T>() })")
    assert text.startswith("/** @jest-environment jsdom */\n// @ts-nocheck\nit(")


@pytest.mark.parametrize("call", ["jest.mock('fs', %s)", "vi.hoisted(%s)", "page.evaluate(%s)"])
def test_a_function_that_runs_elsewhere_is_left_alone(call):
    function = "() => { if (a === b) return c }"
    assert function in instrumented("a.test.js", f"it('a', () => {{ {call % function} }})")
