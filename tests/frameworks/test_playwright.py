"""What is particular to Playwright, with the real tool. No test here needs a browser."""

import json
import shlex

import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.bot.runner.harness.target import find_target
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import Policy
from tests.door import COMMAND, SHELL_TEST, Door, shell_test
from tests.frameworks.samples import node
from tests.frameworks.samples.playwright import IMPORTS, PACKAGE, config
from tests.jobs import job, leases

WOBBLES = "[web] › e2e/a.spec.js › wobbles"
LOGS = "const ran = (t) => () => require('fs').appendFileSync(process.env.OUTSIDE + '/ran', t);"
MIXED = (
    config()
    | node.package(scripts={"test": "vitest"}, devDependencies={"vitest": "*"})
    | {
        "e2e/fixtures/index.ts": "export * from './base.js';",
        "e2e/fixtures/base.ts": "import { test as base } from '@playwright/test';",
        "e2e/a.spec.ts": "import { expect, test } from './fixtures'; test('pays', 'both');",
        "e2e/b.spec.ts": "import { test } from '@e2e/fixtures'; test('ships');",
        "src/fixtures.ts": "import { test as base } from 'vitest';",
        "src/a.test.ts": "import { test } from './fixtures';"
        "import { expect } from '@playwright/test'; test('adds', 'both');",
    }
)


@pytest.fixture
def framework():
    return FRAMEWORKS["playwright"]


def run(door, files, flags="", **env):
    wobbles = {"e2e/a.spec.js": f"{IMPORTS} test('wobbles', () => expect(1).toBe(2));"}
    door.commit(PACKAGE | wobbles | files | leases(WOBBLES))
    return job(door, "run", "--", "playwright", "test", *shlex.split(flags), env=env)


def framework_of(door, test):
    head = door.commit(MIXED)
    return find_target(Checkout(door.root), [head], test, "", Policy(), Conditions()).framework.name


@pytest.mark.parametrize(
    ("test", "name"),
    [
        ("[web] › e2e/a.spec.ts › pays", "playwright"),
        ("pays", "playwright"),
        ("ships", "playwright"),
        ("adds", "vitest"),
        ("src/a.test.ts > adds", "vitest"),
    ],
)
def test_a_test_goes_to_the_framework_that_its_file_imports(door, test, name):
    assert framework_of(door, test) == name


def test_a_title_that_two_frameworks_have_is_not_guessed_at(door):
    with pytest.raises(BadInput, match=r"e2e/a\.spec\.ts or src/a\.test\.ts"):
        framework_of(door, "both")


def test_a_missing_install_is_named_though_the_suite_has_another_frameworks_command(tmp_path):
    with pytest.raises(BadInput, match="@playwright/test is not installed"):
        Door(tmp_path).run(MIXED, "[web] › e2e/a.spec.ts › pays", suite={"command": "npm test"})


def test_its_browsers_are_found_under_a_fresh_home(door, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("XDG_CACHE_HOME", "PLAYWRIGHT_BROWSERS_PATH"):
        monkeypatch.delenv(name, raising=False)
    seen = door.run(shell_test("echo $PLAYWRIGHT_BROWSERS_PATH"), SHELL_TEST, command=COMMAND)
    assert seen.evidence.output.startswith(str(tmp_path / "home"))


def test_shared_hooks_and_fixtures_are_not_the_failures_of_the_tests_they_are_pinned_on(door):
    source = """
        test.describe('db', () => {
          test.beforeAll('seed', () => { throw new Error('before'); });
          test('reads', () => {});
        });
        const own = test.extend({
          pool: [async ({}, use) => { await use(1); throw new Error('pool'); }, {scope: 'worker'}],
        });
        own.describe('cart', () => {
          own.afterAll(() => { throw new Error('after'); });
          own('adds', ({ pool }) => { throw new Error('own'); });
        });
    """
    done = run(door, {"e2e/a.spec.js": IMPORTS + source})
    assert {(one.test, one.message) for one in done.upload.failures} == {
        ("[web] › e2e/a.spec.js › db › (outside tests)", "Error: before"),
        ("[web] › e2e/a.spec.js › cart › adds", "Error: own"),
        ("[web] › e2e/a.spec.js › cart › (outside tests)", "Error: after"),
        ("(outside tests)", "Error: pool"),
    }
    assert done.upload.skipped == ("[web] › e2e/a.spec.js › db › reads",)


def test_a_lease_covers_no_serial_group_that_was_cut_short_and_no_global_teardown(door):
    source = "test.describe.configure({ mode: 'serial' }); test('wobbles', () => { throw 1; });"
    files = config(globalTeardown="./end.js") | {
        "e2e/a.spec.js": f"{IMPORTS} {source} test('pays', () => {{}});",
        "end.js": "module.exports = () => { throw new Error('leak'); };",
    }
    done = run(door, files)
    assert (done.code, done.failed) == (1, ["(outside tests)", WOBBLES])
    assert "incomplete: Playwright left tests unrun" in done.said


@pytest.mark.parametrize(("answer", "code"), [(None, 0), ({"status": "failed"}, 1)])
def test_the_projects_own_reporter_hears_the_truth_and_may_fail_the_run(door, answer, code):
    ending = f"console.log('heard', status); return {json.dumps(answer)};"
    files = {"e2e/own.js": f"module.exports = class {{ onEnd({{ status }}) {{ {ending} }} }};"}
    # The limit is reached at the last test, so it stops nothing.
    done = run(door, files, "--max-failures=1", PW_TEST_REPORTER="./own.js")
    assert (done.code, done.failed) == (code, [WOBBLES]), done.output
    assert "heard failed" in done.output


def test_a_test_gets_its_set_up_project_and_the_serial_tests_before_it_and_no_retry(door):
    projects = [
        {"name": "login", "testMatch": "*.setup.js"},
        *({"name": name, "dependencies": ["login"]} for name in ("web", "phone")),
    ]
    sources = {
        "e2e/in.setup.js": "test('logs in', ran('login '));",
        "e2e/z (1).spec.js": "test('pollutes', ran('pollutes ')); test('idles', ran('idles '));",
        "e2e/a.spec.js": """
            test.describe.configure({ retries: 2 });
            test('adds', ran('adds '));
            test.describe.serial(() => {
              test('opens', ran('opens '));
              test('pays', () => { ran('pays ')(); throw 1; });
              test('ships', ran('ships '));
            });""",
    }
    files = PACKAGE | config(projects=projects, fullyParallel=True, workers=2)
    files |= {name: IMPORTS + LOGS + source for name, source in sources.items()}
    first = ("[web] › e2e/z (1).spec.js › pollutes",)
    # Playwright's source maps draw random numbers too, where a shim cannot see who asks.
    seen = door.run(
        files, "[web] › e2e/a.spec.js › pays", after=first, preload="builtin:seed-1.cjs"
    )
    assert seen.outcome == "failed"
    assert (door.outside / "ran").read_text() == "login pollutes opens pays "
