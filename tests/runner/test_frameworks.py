"""The contract of every framework in the registry, held against the real tool."""

import json
import shlex
import subprocess
import sys
from dataclasses import dataclass

import pytest
from pydantic import ValidationError

from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.bot.runner.frameworks.commands import early_stop, frameworks_in
from flakewarden.bot.runner.harness.naming import whole_name
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.reports.dialects import DIALECTS
from flakewarden.checks.runs.abilities import Ability
from tests.door import Door
from tests.jobs import job, leases

# Every sample has these tests, in this order. Each adds its title to the file $OUTSIDE/ran.
# "second" fails if $MARK is set, and "flaky" fails only its first try.
TITLES = ("first", "second", "third", "flaky", "fails", "skipped")

PYTHON = """
import os, pytest
def ran(title):
    with open(os.environ["OUTSIDE"] + "/ran", "a+") as log:
        log.write(title + " ")
        log.seek(0)
        return log.read().split().count(title)
def test_first(): ran("first")
def test_second(): ran("second"); assert "MARK" not in os.environ
def test_third(): ran("third")
def test_flaky(): assert ran("flaky") > 1
def test_fails(): ran("fails"); assert False
@pytest.mark.skip
def test_skipped(): ran("skipped")
"""
SCRIPT = """
const fs = process.getBuiltinModule('fs');
function ran(title) {
  fs.appendFileSync(`${process.env.OUTSIDE}/ran`, `${title} `);
  return fs.readFileSync(`${process.env.OUTSIDE}/ran`, 'utf8').split(title).length - 1;
}
test('first', () => { ran('first'); });
test('second', () => { ran('second'); expect(process.env.MARK).toBe(undefined); });
test('third', () => { ran('third'); });
test('flaky', () => { expect(ran('flaky')).toBeGreaterThan(1); });
test('fails', () => { ran('fails'); expect(1).toBe(2); });
test.skip('skipped', () => { ran('skipped'); });
"""
# By the suffix of a shim, one that sets $MARK.
SHIMS = {".py": b"import os; os.environ['MARK'] = '1'", ".js": b"process.env.MARK = '1';"}


@dataclass
class Sample:
    files: dict
    identity: str  # with {} for a title
    retrying: str  # a command that runs every test, and tries a failing one again

    def __getitem__(self, title):
        return self.identity.format(title)


def package(**fields):
    return {"package.json": json.dumps(fields), ".gitignore": "node_modules\ntest-results\n"}


SAMPLES = {
    "pytest": Sample(
        {"test_a.py": PYTHON}, "test_a.py::test_{}", "pytest -p pytest_rerunfailures --reruns=1"
    ),
    "jest": Sample(
        package(jest={"transform": {}}) | {"a.test.js": f"jest.retryTimes(1); {SCRIPT}"},
        "a.test.js > {}",
        "jest -i",
    ),
    "vitest": Sample(
        package(scripts={"test": "vitest"})
        | {"a.test.js": f"import {{ expect, test }} from 'vitest'; {SCRIPT}"},
        "a.test.js > {}",
        "vitest run --retry=1",
    ),
    "playwright": Sample(
        package()
        | {
            "a.spec.js": f"const {{ expect, test }} = require('@playwright/test'); {SCRIPT}",
            "playwright.config.js": "module.exports = { projects: [{ name: 'api' }] };",
        },
        "[api] › a.spec.js › {}",
        "playwright test --workers=1 --retries=1",
    ),
}


def those_that(can=(), cannot=()):
    chosen = [
        one
        for one in FRAMEWORKS.values()
        if all(ability in one.abilities for ability in can)
        and not any(ability in one.abilities for ability in cannot)
    ]
    return pytest.mark.parametrize("framework", chosen, ids=lambda one: one.name)


@pytest.fixture
def sample(framework):
    return SAMPLES[framework.name]


@pytest.fixture
def door(sample, tmp_path, monkeypatch, request):
    door = Door(tmp_path)
    if "package.json" in sample.files:
        installed = request.getfixturevalue("node_modules")
        (door.root / "node_modules").symlink_to(installed)
        door.settings["PATH"] = f"{installed / '.bin'}:{door.environment()['PATH']}"
    for name, value in door.environment().items():
        monkeypatch.setenv(name, value)
    return door


def ran(door):
    """The titles of the tests that ran since this was last asked, in their order."""
    titles = (door.outside / "ran").read_text().split()
    (door.outside / "ran").unlink()
    return titles


@those_that()
def test_a_command_shows_that_it_starts_it_and_may_stop_early(framework, tmp_path):
    for program in framework.programs:
        assert frameworks_in([f"bin/{program}", "-q"]) == [framework]
        assert bool(early_stop([program, framework.stop_flag], tmp_path)) == bool(
            framework.stop_flag
        )


@those_that()
def test_it_has_a_dialect_and_the_policy_may_name_it_if_it_is_steered(framework):
    assert framework.name in DIALECTS
    suites = {"unit": {"runner": framework.name}}
    if Ability.SELECT in framework.abilities:
        assert Policy(suites=suites).suites["unit"].runner == framework.name
    else:
        with pytest.raises(ValidationError, match="should be 'pytest', "):
            Policy(suites=suites)


@those_that()
def test_a_run_is_recorded_with_no_flag_and_leases_hold(framework, sample, door):
    door.commit(sample.files | leases(sample["fails"], sample["flaky"]))
    done = job(door, "run", "--", *shlex.split(sample.retrying))
    upload = done.upload
    assert (done.code, upload.problems, upload.runner) == (0, (), framework.name), done.output
    assert (done.failed, upload.skipped) == ([sample["fails"]], (sample["skipped"],))
    assert set(upload.passed) == {sample[title] for title in TITLES[:4]}
    assert upload.variant.endswith(framework.toolchain.runtime())
    sees_retries = Ability.SEE_RETRIES in framework.abilities
    assert list(done.retried) == [sample["flaky"]] * sees_retries
    assert ("may not show the failed tries" in done.said) != sees_retries


@those_that(can=[Ability.SELECT])
def test_it_runs_one_test_alone_or_in_its_suite_and_never_retries(framework, sample, door):
    with door.harness(sample.files, sample["third"]) as run:
        assert (run().outcome, ran(door)) == ("passed", ["third"])
        assert (run(scope="in-suite").outcome, ran(door)[:3]) == ("passed", list(TITLES[:3]))
        assert (run(test=sample["flaky"]).outcome, ran(door)) == ("failed", ["flaky"])


@those_that(can=[Ability.RUN_AFTER])
def test_it_runs_chosen_tests_first(sample, door):
    door.run(sample.files, sample["first"], after=(sample["third"], sample["second"]))
    assert ran(door) == ["third", "second", "first"]


@those_that(can=[Ability.TWICE])
def test_it_runs_a_test_twice(sample, door):
    door.run(sample.files, sample["first"], twice=True)
    assert ran(door) == ["first", "first"]


@those_that(can=[Ability.SHUFFLE])
def test_a_seed_gives_one_order_and_another_seed_another(sample, door):
    with door.harness(sample.files, "") as run:
        one, again, other = (run(order_seed=seed) and ran(door) for seed in (1, 1, 2))
    assert one == again != other
    assert sorted(one) == sorted(other) == sorted(TITLES[:5])


@those_that(can=[Ability.PRELOAD])
def test_it_loads_a_shim(framework, sample, door):
    suffix = framework.toolchain.shim_suffixes[0]
    with door.harness(sample.files, sample["second"], SHIMS[suffix]) as run:
        assert (run().outcome, run(preload=f"shim{suffix}").outcome) == ("passed", "failed")


@those_that(can=[Ability.SELECT])
def test_a_condition_that_it_could_not_follow_would_be_refused(
    framework, sample, door, monkeypatch
):
    monkeypatch.setattr(framework, "abilities", framework.abilities & ~Ability.TWICE)
    with pytest.raises(BadInput, match=f"--twice cannot steer {framework.label}"):
        door.run(sample.files, sample["first"], twice=True)


@those_that(cannot=[Ability.SELECT])
def test_one_that_is_not_steered_is_told_a_command_that_works(framework, sample, door):
    """Though others are installed beside it, to which the test must not be sent."""
    file = next(path for path, text in sample.files.items() if "third" in text)
    for name in (sample["third"], file, "third"):
        with pytest.raises(BadInput, match=f"{framework.label}, which needs --command") as refusal:
            door.run(sample.files, name)
    command = shlex.split(str(refusal.value).partition("try --command ")[2])[0]
    with door.harness(sample.files, sample["third"], command=command) as run:
        seen = run()
    assert (seen.outcome, seen.file, seen.reported[sample["fails"]]) == ("passed", file, "failed")
    assert whole_name("third", seen.reported) == sample["third"]


def test_run_loads_only_the_standard_library_to_know_them():
    script = (
        "import sys; before = {*sys.modules}; import flakewarden.bot.runner.ci.wrapping;"
        "print(*{name.partition('.')[0] for name in {*sys.modules} - before}"
        " - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "flakewarden\n"
