"""The producers that are read through --report, held against the real tools."""

import shutil
import subprocess

import pytest

from flakewarden.bot.runner.report_files import as_written
from flakewarden.checks.errors import BadInput
from tests.frameworks.sample import needs
from tests.jobs import job, leases

RSPEC = ("rspec", "--format", "RspecJunitFormatter", "--out", "r.xml")
NODE = ("node", "--test", "--test-reporter=junit", "--test-reporter-destination=r.xml")
UNITTEST = ("python", "-m", "xmlrunner", "discover", "--output-file", "r.xml")


def run(project, command, files, *leased, report="r.xml"):
    project.commit(files | leases(*leased) | {".gitignore": "*.xml\n"})
    return job(project, "run", "--report", report, "--", *command)


@pytest.fixture(scope="module")
def rspec():
    load = ["ruby", "-e", "require 'rspec_junit_formatter'"]
    if not shutil.which("rspec") or subprocess.run(load, capture_output=True).returncode:
        pytest.skip("needs RSpec: apt-get install ruby-rspec ruby-rspec-junit-formatter")


SPEC = """
    RSpec.describe "Cart" do
      it("wobbles") { expect(1).to eq 2 }
      it("exits") { abort }
      it("adds") { }
    end
"""
SPEC_WITH_A_HOOK = """
    RSpec.describe "Till" do
      before(:context) do
        raise "no connection"
      end
      it("opens") { }
    end
"""


def test_rspec(rspec, project):
    leased = "spec.cart_spec::Cart wobbles"
    done = run(project, RSPEC, {"spec/cart_spec.rb": SPEC}, leased)
    assert (done.code, done.upload.runner, done.failed) == (1, "rspec", [leased]), done.output
    assert "does not show that every test ran" in done.said
    assert (done.upload.whole, done.upload.forgivable, done.upload.problems) == (False, True, ())

    done = run(project, RSPEC, {"spec/a_spec.rb": SPEC_WITH_A_HOOK}, leased)
    assert (done.code, done.failed) == (1, ["spec.a_spec::(outside tests)", leased])


NODE_TESTS = """
    const { test, describe, it, before } = require('node:test');
    const fail = () => { throw new Error('boom'); };
    test('parent', async (t) => { await t.test('child', fail); });
    test('late', async (t) => { await t.test('child', () => {}); fail(); });
    test('later', { todo: true }, fail);
"""
NODE_GROUPS = """
    const { describe, it, before } = require('node:test');
    describe('hooked', () => { before(() => { throw new Error('boom'); }); it('a', () => {}); });
    describe('thrown', () => { throw new Error('boom'); });
"""


def test_node(project):
    needs("node", "install Node.js 20+")
    done = run(project, NODE, {"a.test.js": NODE_TESTS}, "parent::child")
    assert (done.code, done.upload.runner, done.upload.skipped) == (1, "node-test", ("later",))
    assert done.failed == ["late::(outside tests)", "parent::child"]
    assert "a.test.js" in {failure.file for failure in done.upload.failures}

    done = run(project, NODE, {"a.test.js": NODE_GROUPS, "b.test.js": "require('./nothing');"})
    assert done.failed == [f"{group}(outside tests)" for group in ("", "hooked::", "thrown::")]


CASES = """
    import unittest
    class Cart(unittest.TestCase):
        def test_a(self): pass
        def test_b(self):
            for i in range(3):
                with self.subTest(i=i): self.assertEqual(i, 0)
        def test_c(self): pass
"""
CASES_WITH_A_HOOK = """
    import unittest
    class Till(unittest.TestCase):
        @classmethod
        def tearDownClass(cls): raise OSError
        def test_a(self): pass
"""


def test_unittest(project):
    leased = "test_a.Cart::test_b"
    done = run(project, UNITTEST, {"test_a.py": CASES}, leased)
    assert (done.code, done.upload.runner, done.failed) == (0, "unittest", [leased]), done.output

    plain = CASES.replace("with self.subTest(i=i): ", "")
    assert run(project, (*UNITTEST, "--failfast"), {"test_a.py": plain}, leased).code == 1
    # By default it writes a file for each class.
    assert run(project, UNITTEST[:-2], {}, leased, report="TEST-*.xml").code == 0

    done = run(
        project, UNITTEST, {"test_b.py": CASES_WITH_A_HOOK, "test_c.py": "import no"}, leased
    )
    assert done.code == 1
    assert {failure.test: failure.file for failure in done.upload.failures} == {
        leased: "test_a.py",
        "test_b.Till::(outside tests)": "test_b.py",
        "(outside tests)": "test_c.py",
    }


def test_no_other_producer_is_taken_for_one_of_these(shared_data):
    marks = ("rspec", "node-test", "unittest", "nextest")
    found, expected = {}, {}
    for file in (shared_data / "reports").rglob("*.xml"):
        path = str(file.relative_to(shared_data))
        try:
            producer = as_written(file).framework
        except BadInput:
            continue
        found[path] = producer if producer in marks else None
        expected[path] = next((name for name in marks if name in path), None)
    assert found == expected
