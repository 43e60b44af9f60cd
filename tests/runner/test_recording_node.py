import json

import pytest

from flakewarden.checks.signatures import sign
from tests.jobs import job, leases

# Each framework gets the same tests, after a first line of its own.
TESTS = """
    describe('outer', () => {
      test('leased', () => { expect(1).toBe(2); });
      test('fine', () => {});
      test.skip('skipped', () => {});
    });
"""
FAILS_ONCE = """
    test('flaky', () => {
      const fs = process.getBuiltinModule('fs');
      if (fs.existsSync('seen')) return;
      fs.writeFileSync('seen', '');
      throw new Error('first try');
    });
"""
FIRST_LINE = {
    "jest": "",
    "vitest": "import { afterAll, describe, expect, test } from 'vitest';",
    "playwright": "const { test, expect } = require('@playwright/test');"
    " const { afterAll, describe } = test;",
}
COMMAND = {"jest": "jest -i", "vitest": "vitest run", "playwright": "playwright test --workers=1"}


def name(framework, *parts):
    return (" › " if framework == "playwright" else " > ").join(parts)


@pytest.fixture
def run(project, node_modules, tmp_path):
    (tmp_path / "node_modules").symlink_to(node_modules)
    (tmp_path / "temp").mkdir()
    path = f"{node_modules / '.bin'}:{project.environment()['PATH']}"
    env = {"PATH": path, "TMPDIR": str(tmp_path / "temp")}
    env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}

    def run(framework, files, *command, script="", leased=()):
        package = {"scripts": {"test": script}, "jest": {"transform": {}}}
        sources = {file: FIRST_LINE[framework] + text for file, text in files.items()}
        project.commit({"package.json": json.dumps(package), **sources, **leases(*leased)})
        return job(project, "run", "--", *command, env=env)

    return run


@pytest.mark.parametrize(
    ("framework", "script", "retry"),
    [
        ("jest", "jest -i --reporters=default --reporters=jest-junit", "jest.retryTimes(1);"),
        ("vitest", "vitest run --retry=1 --reporter=junit --outputFile=junit.xml", ""),
        ("playwright", "playwright test --workers=1 --retries=1", ""),
    ],
)
def test_npm_test_records_names_and_hidden_retries(project, run, framework, script, retry):
    leased, fine, skipped = (
        name(framework, "a.test.js", "outer", title) for title in ("leased", "fine", "skipped")
    )
    flaky = name(framework, "a.test.js", "flaky")
    files = {"a.test.js": retry + TESTS + FAILS_ONCE}
    done = run(framework, files, "npm", "test", script=script, leased=[leased, flaky])
    upload = done.upload
    assert (done.code, done.failed, upload.problems) == (0, [leased], ())
    assert (upload.passed, upload.skipped, upload.runner) == ((flaky, fine), (skipped,), framework)
    assert "first try" in done.retried[flaky]
    assert {(one.file, one.line) for one in upload.failures} == {
        ("a.test.js", 3),
        ("a.test.js", 12),
    }
    assert "/node" in upload.variant
    if framework != "playwright":
        own = job(project, "upload", "junit.xml", "--exit-code=1")
        assert own.retried == {}
        assert "may not show the failed tries" in own.said
    if framework == "vitest":
        assert sign(own.upload.failures[0]) == sign(upload.failures[0])


NO_IMPORT = "throw new Error('cannot load');"
REJECTS = "test('b', () => { Promise.reject(new Error('late')); });"
EXITS = "test('b', () => { process.exit(1); });"


@pytest.mark.parametrize(
    ("framework", "flags", "other", "cause"),
    [
        ("jest", "", EXITS, "ended before"),
        (
            "jest",
            '--coverage --coverageProvider=v8 --coverageThreshold={"./gone.js":{"lines":1}}',
            None,
            "overage",
        ),
        ("vitest", "", REJECTS, "b.test.js failed outside its tests"),
        ("playwright", "-x", None, "Playwright left tests unrun"),
        ("playwright", "", NO_IMPORT, "b.test.js failed outside its tests"),
    ],
)
def test_no_lease_covers_an_incomplete_run(run, framework, flags, other, cause):
    files = {"a.test.js": TESTS} | ({"b.test.js": other} if other else {})
    leased = [name(framework, "a.test.js", "outer", "leased"), "b.test.js", "b.test.js > b"]
    done = run(framework, files, *f"{COMMAND[framework]} {flags}".split(), leased=leased)
    assert done.code == 1
    assert cause in " ".join(done.upload.problems)


def test_a_filter_that_matches_nothing_is_vacuous_behind_npx(run):
    done = run("jest", {"a.test.js": TESTS}, "npx", "--no", "--", "jest", "-t", "nothing")
    assert (done.code, done.upload.exit_code, len(done.upload.skipped)) == (1, 0, 3)


def test_an_uncaught_error_that_jest_pins_on_a_test_is_that_tests_failure(run):
    throws = "test('a\\0', (end) => { setImmediate(() => { throw 1; }); setImmediate(end); });"
    done = run("jest", {"a.test.js": throws}, "jest", leased=["a.test.js > a\ufffd"])
    assert (done.code, done.upload.problems) == (0, ())
