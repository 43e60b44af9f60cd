"""What the contract leaves out, with the real vitest."""

import json

import pytest

from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.checks.signatures import sign
from tests.jobs import job, junit, leases

LEASED = "a.test.js > leased"
TESTS = "function check() { expect(1).toBe(2); }\ntest('leased', () => { check(); });"
# As vitest's own providers do, it fails the process only by setting the exit code.
COVERAGE = """
    const provider = {
      name: 'own',
      initialize(vitest) { this.options = vitest.config.coverage; },
      resolveOptions() { return this.options; },
      clean() {}, onAfterSuiteRun() {}, generateCoverage() {},
      reportCoverage() { process.exitCode = 1; },
    };
    export default { getProvider: () => provider };
"""


@pytest.fixture
def framework():
    return FRAMEWORKS["vitest"]


def run(door, files, command="vitest run", **config):
    settings = f"export default {json.dumps({'test': {'globals': True, **config}})};"
    door.commit({"vitest.config.mjs": settings, "a.test.js": TESTS} | leases(LEASED) | files)
    return job(door, "run", "--", "sh", "-c", f"{command} && echo went on", env={})


def test_it_goes_on_past_bail_in_two_projects_and_is_signed_as_its_own_report(door):
    projects = [{"test": {"name": name, "globals": True}} for name in ("one", "two")]
    files = {"a.test.js": f"{TESTS} test('later', () => {{}});"}
    command = "vitest run --bail=1 --reporter=junit --outputFile=junit.xml"
    done = run(door, files, command, projects=projects)
    assert (done.code, done.upload.passed) == (0, ("a.test.js > later",)), done.output
    assert "went on" in done.output
    own = job(door, "upload", "junit.xml", "--exit-code=1").upload
    assert (own.ambiguous, own.skipped) == ((), ())
    signed = {(one.test, sign(one)) for one in (*own.failures, *done.upload.failures)}
    assert [(test, signature.location) for test, signature in signed] == [
        (LEASED, "expected to be in check")
    ]


@pytest.mark.parametrize(
    ("files", "config", "said"),
    [
        ({"a.test.js": f"{TESTS} test('leased', () => {{}});"}, {}, "several tests share"),
        (
            {"own.mjs": COVERAGE},
            {
                "coverage": {
                    "enabled": True,
                    "provider": "custom",
                    "customProviderModule": "own.mjs",
                }
            },
            "apart from its leased tests",
        ),
        (
            {"own.mjs": "export default class { onTestRunEnd() { process.exitCode = 1; } }"},
            {"reporters": ["./own.mjs"]},
            "apart from its leased tests",
        ),
        (
            {"own.mjs": "export function setup() { process.exitCode = 1; }"},
            {"globalSetup": "./own.mjs"},
            "did not set these failures aside",
        ),
        (
            {"own.mjs": "export function teardown() { throw new Error('leaked'); }"},
            {"globalSetup": "./own.mjs"},
            "the suite failed outside its tests",
        ),
    ],
    ids=["shared name", "coverage", "reporter", "exit code", "teardown"],
)
def test_whatever_else_fails_it_still_does(door, files, config, said):
    done = run(door, files, **config)
    assert (done.code, "went on" in done.output) == (1, False)
    assert said in done.said


def test_a_global_setup_that_fails_is_the_suites(door):
    files = {"own.mjs": "export function setup() { throw new Error('no database'); }"}
    failures = run(door, files, globalSetup="./own.mjs").upload.failures
    assert [(one.test, one.message) for one in failures] == [("(outside tests)", "no database")]


def test_a_fork_that_dies_in_a_hook_loses_no_failure_and_blames_its_block(door):
    dies = """
        describe('cart', () => {
          test('adds', () => {});
          afterAll(() => process.kill(process.pid, 'SIGKILL'));
        });
    """
    done = run(door, {"a.test.js": TESTS + dies})
    assert done.failed == ["a.test.js > cart > (outside tests)", LEASED]


def test_a_version_that_is_laid_out_otherwise_is_named_and_stays_green(door):
    writes = f"import fs from 'fs'; fs.writeFileSync('out.xml', {json.dumps(junit(fine=''))});"
    manifest = json.dumps({"name": "vitest", "version": "99.0.0"})
    door.commit({"next/vitest.mjs": writes, "next/package.json": manifest})
    done = job(door, "run", "--report", "out.xml", "--", "node", "next/vitest.mjs", env={})
    assert done.code == 0
    assert "vitest 99.0.0 cannot be recorded" in done.said
