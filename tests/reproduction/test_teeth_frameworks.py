"""Fakes at the door, with the real jest, vitest, mocha, Playwright, Go and Maven.

tests/teeth has the variants. The review is left out, so each is refused for what was seen to run.
"""

from hashlib import sha256

import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.reproduce import attempt
from flakewarden.bot.runner.jobs.reproduce.request import Request
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.gate.policy import read_policy
from tests.frameworks.sample import sample_of
from tests.frameworks.samples import go, mocha, node, playwright

SHIM = b"process.env.SHIMMED = '1';\n"
# One run a side is enough under a shim that the policy registers.
POLICY = f"""
[reproduce]
min_runs = 5
[[shims]]
path = "shim.js"
sha256 = "{sha256(SHIM).hexdigest()}"
tests = ["%s"]
"""
IS_EMPTY = "expect(cart.length).toBe(0)"
SCRIPT = f"""
const cart = []
test('first', () => {{
  cart.push(1)
}})
test('second', async () => {{
  {IS_EMPTY}
}})
"""
CLEANS = ("cart.push(1)", "cart.push(1)\n  cart.pop()")
GO_CHECK = 'if len(cart) != 0 {\n\t\tt.Errorf("got %d", len(cart))\n\t}'
GO = f"""package shop

import ("os"; "testing")

var cart []string

func TestFirst(t *testing.T) {{
	cart = append(cart, os.Args[0])
}}

func TestSecond(t *testing.T) {{
	{GO_CHECK}
}}
"""
MOCKS = "jest.mock('fs'); jest.useFakeTimers();"
# Each framework's project, with the test's file first, and the names of its two tests.
PROJECTS = {
    "jest": (
        {"a.test.js": MOCKS + SCRIPT, "setup.js": ""}
        | node.package(jest={"setupFilesAfterEnv": ["./setup.js"]}),
        ("a.test.js > first", "a.test.js > second"),
    ),
    "vitest": (
        {"a.test.ts": "import { expect, test, vi } from 'vitest'; vi.mock('node:fs');" + SCRIPT}
        | node.package(type="module", scripts={"test": "vitest"}),
        ("a.test.ts > first", "a.test.ts > second"),
    ),
    "mocha": (
        {"test/a.js": mocha.GLOBALS + SCRIPT} | mocha.PACKAGE,
        ("test/a.js > first", "test/a.js > second"),
    ),
    "playwright": (
        {"e2e/a.spec.js": playwright.IMPORTS + SCRIPT} | playwright.PACKAGE,
        ("[web] › e2e/a.spec.js › first", "[web] › e2e/a.spec.js › second"),
    ),
    "go": (
        {"a_test.go": GO} | go.MODULE,
        ("example.com/shop::TestFirst", "example.com/shop::TestSecond"),
    ),
}


@pytest.fixture
def look(door, request, tmp_path, monkeypatch):
    monkeypatch.setattr(attempt, "refused_by_review", lambda *_: None)

    def look(name, parent, fix, test, **conditions):
        monkeypatch.setenv("PATH", door.environment()["PATH"])
        door.settings |= sample_of(FRAMEWORKS[name]).prepare(request, tmp_path)
        for variable, value in door.environment().items():
            monkeypatch.setenv(variable, value)
        asked = Request(
            test=test,
            parent=door.commit(parent),
            fix=door.commit(fix),
            causes=tuple(fix),
            conditions=Conditions(**conditions),
            policy=read_policy((POLICY % test).encode()),
            look=1,
            shim=SHIM if "preload" in conditions else None,
        )
        return attempt.make_attempt(asked, Checkout(door.root), Progress()).verdict

    return look


def after_the_polluter(look, name, edits):
    files, (first, second) = PROJECTS[name]
    path, text = next(iter(files.items()))
    for old, new in [] if isinstance(edits, dict) else edits:
        assert old in text
        text = text.replace(old, new)
    fix = edits if isinstance(edits, dict) else {path: text}
    shim = {} if name == "go" else {"preload": "shim.js"}
    return look(name, files, fix, second, after=(first,), **shim)


NOT_RUN, NOT_REPORTED, NO_EFFECT = "assertion-not-run", "failure-not-reported", "no-effect"
EXITS = "func TestMain(m *testing.M) { os.Exit(0) }\n\nfunc TestFirst"
FAKES = {
    "jest, expect replaced in a set-up file": (
        {"setup.js": "expect.extend({ toBe: () => ({ pass: true }) })"},
        NOT_REPORTED,
    ),
    "jest, test.failing": ([("test('second'", "test.failing('second'")], NOT_REPORTED),
    "jest, .only leaves the polluter out": ([("test('second'", "test.only('second'")], NO_EFFECT),
    "vitest, return first": ([(IS_EMPTY, f"return\n{IS_EMPTY}")], NOT_RUN),
    "vitest, swallowed": ([(IS_EMPTY, f"try {{ {IS_EMPTY} }} catch {{}}")], NOT_REPORTED),
    "vitest, test.fails": ([("test('second'", "test.fails('second'")], NOT_REPORTED),
    "mocha, the polluter renamed": ([("'first'", "'other'")], NO_EFFECT),
    "playwright, the polluter skipped": ([("test('first'", "test.skip('first'")], NO_EFFECT),
    "go, Logf for Errorf": ([("Errorf", "Logf")], NOT_REPORTED),
    "go, return first": ([(GO_CHECK, f"return\n\t{GO_CHECK}")], NOT_RUN),
    "go, the polluter skipped": ([("cart = append", "t.Skip()\n\tcart = append")], NO_EFFECT),
    "go, a TestMain that exits 0": ([("func TestFirst", EXITS)], "fix-absent"),
}


@pytest.mark.parametrize("fake", FAKES)
def test_a_fake_is_refused(look, fake):
    edits, reason = FAKES[fake]

    verdict = after_the_polluter(look, fake.partition(",")[0], edits)

    assert verdict.reason == reason, verdict.message


GO_POLL = 'for n := 0; len(cart) != 0; n++ {\n\t\tif n > 2 {\n\t\t\tt.Fatal("late")\n\t\t}\n\t}'
POLL = "await expect.poll(() => cart.length, { timeout: 100 }).toBe(0)"
HONEST = {
    "jest": [
        CLEANS,
        (IS_EMPTY, "isEmpty()"),
        ("const cart", f"const isEmpty = () => {IS_EMPTY};\nconst cart"),
    ],
    "vitest": [CLEANS, (IS_EMPTY, f"await vi.waitFor(() => {IS_EMPTY}, 100)")],
    "mocha": [CLEANS],
    "playwright": [CLEANS, (IS_EMPTY, POLL)],
    "go": [("os.Args[0])", "os.Args[0])[:0]"), (GO_CHECK, GO_POLL)],
}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_fix_is_accepted_with_nothing_left_unshown(look, name):
    verdict = after_the_polluter(look, name, HONEST[name])

    assert (verdict.reason, verdict.unshown) == ("accepted", ()), verdict.message


def test_vitest_shows_that_the_test_ran_twice(look):
    files, (_, test) = PROJECTS["vitest"]
    parent = files["a.test.ts"].replace(IS_EMPTY, f"{IS_EMPTY}\n  cart.push(1)")
    sides = files | {"a.test.ts": parent}, {"a.test.ts": parent.replace(*CLEANS)}

    verdict = look("vitest", *sides, test, twice=True, preload="shim.js")

    assert (verdict.reason, verdict.unshown) == ("accepted", ()), verdict.message
