"""What the contract leaves out, with the real jest."""

import json
import shlex

import pytest

from flakewarden.bot.runner.frameworks import FRAMEWORKS, node
from flakewarden.checks.signatures import sign
from tests.frameworks.samples.jest import JEST
from tests.jobs import job, leases

LEASED = "a.test.js > leased"
TESTS = "function check() { expect(1).toBe(2); }\ntest('leased', () => { check(); });"
PASSES = "test('b', () => {});"


@pytest.fixture
def framework():
    return FRAMEWORKS["jest"]


def run(door, files, command=JEST, **config):
    package = {"package.json": json.dumps({"jest": {"transform": {}, **config}})}
    door.commit(package | {"a.test.js": TESTS} | leases(LEASED) | files)
    return job(door, "run", "--", "sh", "-c", f"{command} && echo went on", env={})


def test_it_goes_on_past_bail_in_two_projects_and_its_own_report_keeps_the_failure(door):
    projects = [{"displayName": name, "transform": {}} for name in ("one", "two")]
    command = f"{JEST} --json --outputFile=out.json"
    done = run(door, {"b.test.js": PASSES}, command, bail=1, projects=projects)
    assert (done.code, done.upload.passed) == (0, ("b.test.js > b",)), done.output
    assert "went on" in done.output
    own = json.loads((door.root / "out.json").read_text())
    assert (own["success"], own["numFailedTests"], own["numPassedTests"]) == (False, 2, 2)
    assert {sign(failure).location for failure in done.upload.failures} == {"toBe in check"}


@pytest.mark.parametrize(
    ("files", "config", "said"),
    [
        ({"a.test.js": f"{TESTS} test('leased', () => {{}});"}, {}, "several tests share"),
        (
            {"own.js": "module.exports = class { getLastError() { return Error('slow'); } };"},
            {"reporters": ["./own.js"]},
            "incomplete: slow",
        ),
        (
            {"own.js": "module.exports = (all) => Object.assign(all, { success: false });"},
            {"testResultsProcessor": "./own.js"},
            "did not set these failures aside",
        ),
        (
            {"own.js": "module.exports = () => { throw new Error('leaked'); };"},
            {"globalTeardown": "./own.js"},
            "the suite failed outside its tests",
        ),
        (
            {"__snapshots__/gone.test.js.snap": "// Jest Snapshot v1"},
            {},
            "obsolete snapshots",
        ),
    ],
    ids=["shared name", "reporter", "processor", "teardown", "snapshot"],
)
def test_whatever_else_fails_it_still_does(door, files, config, said):
    done = run(door, files, **config)
    assert (done.code, "went on" in done.output) == (1, False)
    assert said in done.said


def test_a_global_setup_that_dies_is_the_suites_crash(door):
    done = run(door, {"own.js": "module.exports = () => process.exit(3);"}, globalSetup="./own.js")
    assert [(one.test, one.type) for one in done.upload.failures] == [("(outside tests)", "Crash")]


def test_a_blocks_hook_is_the_blocks_failure(door):
    tests = """
        describe('up', () => {
          beforeAll(async () => { await null; throw new Error('no database'); });
          test('one', () => {});
          describe('inner', () => { test('two', () => {}); });
        });
        describe('down', () => {
          afterAll(() => { throw new Error('leaked'); });
          test('three', () => {});
        });
    """
    upload = run(door, {"a.test.js": tests}).upload
    assert {one.test: one.text.splitlines()[0] for one in upload.failures} == {
        "a.test.js > up > (outside tests)": "Error: no database",
        "a.test.js > down > (outside tests)": "Error: leaked",
    }
    assert upload.skipped == ("a.test.js > up > inner > two", "a.test.js > up > one")
    assert upload.passed == ("a.test.js > down > three",)


def test_a_worker_that_dies_loses_no_failure_even_if_another_then_passes(door):
    files = {
        "a.test.js": f"{TESTS} test('dies', () => process.kill(process.pid, 'SIGKILL'));",
        "b.test.js": """
            const fs = require('fs');
            test('once', () => {
              if (fs.existsSync('seen')) return;
              fs.writeFileSync('seen', '');
              process.exit(1);
            });
        """,
    }
    done = run(door, files, JEST.replace("-i", "--maxWorkers=2"))
    assert done.failed == ["a.test.js > dies", LEASED]
    assert done.retried == {"b.test.js > once": "the process died"}


def test_the_harness_runs_a_name_with_masked_noise_and_a_whole_block(sample, door):
    tests = """
        describe(`user ${require('crypto').randomUUID()}`, () => {
          test('signs in', () => { throw new Error('no'); });
          test('other', () => {});
        });
        describe('cart', () => { test('adds', () => {}); test('sums', () => {}); });
    """
    masked = "a.test.js > user <uuid> > signs in"
    with door.harness(sample.files | {"a.test.js": tests}, masked) as once:
        seen = once()
        assert (seen.outcome, seen.reported["a.test.js > user <uuid> > other"]) == (
            "failed",
            "skipped",
        )
        seen = once(test="a.test.js > cart > (outside tests)")
        assert (seen.outcome, seen.executed, seen.reported[masked]) == ("passed", 2, "skipped")


def test_hooks_that_are_inside_the_project_are_loaded_from_outside_it(tmp_path, monkeypatch):
    """c8 and nyc would count them as the project's code."""
    monkeypatch.chdir(node.recorder_of("jest").parents[3])
    env = {}
    FRAMEWORKS["jest"].observe(env, tmp_path, behind_script=True)
    copy = tmp_path / "node_modules" / "jest" / "injected" / "recorder.cjs"
    assert shlex.split(env["NODE_OPTIONS"]) == ["--require", str(copy)]
    assert (copy.parents[2] / "node" / "injected" / "record.cjs").is_file()


@pytest.mark.parametrize(
    "source", ["test('b ', () => {});", "describe('', () => { test('b', () => {}); });"]
)
def test_a_test_is_found_by_the_name_that_is_kept_of_it(door, source):
    files = {"package.json": json.dumps({"jest": {"transform": {}}}), "a.test.js": source}
    assert door.run(files, "a.test.js > b").outcome == "passed"
