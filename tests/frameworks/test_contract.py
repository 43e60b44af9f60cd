"""The contract of every framework in the registry, held against the real tool."""

import shlex
import subprocess
import sys

import pytest

from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.bot.runner.frameworks.commands import frameworks_in
from flakewarden.bot.runner.harness.naming import whole_name
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.reports.dialects import DIALECTS
from flakewarden.checks.runs.abilities import Ability
from flakewarden.checks.signatures import sign
from tests.frameworks.sample import TITLES, sample_of
from tests.jobs import job, leases

# By the suffix of a shim, one that sets $MARK.
SHIMS = {".py": b"import os; os.environ['MARK'] = '1'", ".js": b"process.env.MARK = '1';"}
EXECUTED = [title for title in TITLES if title != "skipped"]


def those_that(can=None, have=None):
    def fits(framework):
        able = can is None or can in framework.abilities
        return able and (have is None or getattr(sample_of(framework), have))

    chosen = list(filter(fits, FRAMEWORKS.values()))
    return pytest.mark.parametrize("framework", chosen, ids=lambda one: one.name)


def ran(door):
    """The titles of the tests that ran since this was last asked, in their order."""
    titles = (door.outside / "ran").read_text().split()
    (door.outside / "ran").unlink()
    return titles


def run(door, sample, command, files=None, leased=("flaky", "fails"), **env):
    door.commit(sample.files | (files or {}) | leases(*(sample[title] for title in leased)))
    return job(door, "run", "--", *shlex.split(command), env=env)


def going_on(sample):
    return shlex.join(["sh", "-c", f'{sample.command} && touch "$OUTSIDE/went-on"'])


@those_that()
def test_a_command_shows_that_it_starts_it_and_the_policy_may_name_it(framework, sample):
    assert frameworks_in(shlex.split(sample.command)) == [framework]
    assert framework.name in DIALECTS
    assert Policy(suites={"unit": {"runner": framework.name}}).suites["unit"].runner


@those_that()
def test_pass_fail_skip_and_retry_are_recorded_and_leases_hold(framework, sample, door):
    done = run(door, sample, sample.retrying or sample.command)
    upload = done.upload
    assert (done.code, upload.problems, upload.runner) == (0, (), framework.name), done.output
    assert upload.exit_code != 0
    assert set(upload.passed) - {sample["flaky"]} == {sample[t] for t in (*TITLES[:3], "last")}
    assert set(upload.skipped) <= {sample["skipped"]}  # nextest lists none
    assert {failure.file for failure in upload.failures} == {sample.file}
    assert upload.variant.endswith(framework.toolchain.runtime())
    retried = [sample["flaky"]] if sample.retrying else []
    assert list(done.retried) == retried
    assert done.failed == sorted({sample["fails"], sample["flaky"]} - {*retried})
    assert "may not show the failed tries" not in done.said


@those_that()
def test_a_failure_with_no_lease_stays_red_and_is_signed_as_in_the_harness(sample, door):
    command = going_on(sample) if sample.sets_aside else sample.command
    done = run(door, sample, command, leased=["flaky"])
    assert done.code == done.upload.exit_code != 0
    assert not (door.outside / "went-on").exists()
    assert f"not under a lease: {sample['fails']}" in done.said
    assert done.upload.problems == ()
    in_ci = {sign(one) for one in done.upload.failures if one.test == sample["fails"]}
    assert in_ci == set(map(sign, door.run({}, sample["fails"]).evidence.failures))


@those_that()
def test_a_step_after_the_tests_is_never_forgiven(sample, door):
    done = run(door, sample, shlex.join(["sh", "-c", f"{sample.command} && exit 3"]))
    assert done.code == 3 if sample.sets_aside else done.code != 0, done.output


@those_that(have="sets_aside")
def test_a_script_runs_on_past_leased_failures(sample, door):
    done = run(door, sample, going_on(sample))
    assert (done.code, (door.outside / "went-on").exists()) == (0, True), done.output


@those_that()
def test_a_crash_is_the_running_tests_and_no_lease_covers_it(sample, door):
    done = run(door, sample, sample.command, leased=TITLES, MODE="crash")
    assert set(done.failed) - {sample["flaky"], sample["fails"]} == {sample["third"]}, done.output
    # Where each test has a process of its own, nothing else was lost.
    assert done.code != 0 or (done.upload.problems, ran(door)) == ((), EXECUTED)


@those_that()
def test_a_hang_is_the_running_tests(sample, door):
    done = run(door, sample, sample.hanging, leased=TITLES, MODE="hang")
    assert set(done.failed) - {sample["flaky"], sample["fails"]} == {sample["third"]}, done.output
    assert done.code != 0 or set(ran(door)) == set(EXECUTED)


@those_that()
def test_a_load_error_has_a_subject_and_no_lease_covers_it(sample, door):
    every = leases(sample.unloaded, *(sample[title] for title in TITLES))
    door.commit(sample.files | sample.broken | every)
    done = job(door, "run", "--", *shlex.split(sample.command), env={})
    assert done.code != 0
    assert set(done.failed) - {sample["flaky"], sample["fails"]} == {sample.unloaded}, done.output


@those_that(have="hook")
def test_a_failed_hook_is_its_groups_and_can_be_run_again(sample, door):
    done = run(door, sample, sample.command, leased=TITLES, MODE="hook")
    assert done.code != 0
    assert set(done.failed) == {sample["flaky"], sample["fails"], sample.hook}, done.output
    with door.harness({}, sample.hook) as once:
        assert (once(env={"MODE": "hook"}).outcome, once().outcome) == ("failed", "passed")


@those_that()
def test_an_early_stop_at_a_leased_test_is_not_forgiven(sample, door):
    """Either the later tests run after all, and one of them fails, or the run is incomplete."""
    command = sample.stopping_command or sample.command
    done = run(door, sample, command, sample.stopping, leased=["flaky"])
    assert done.code != 0, done.output
    assert sample["fails"] in done.failed or "incomplete: " in done.said


@those_that()
def test_it_runs_one_test_alone_or_in_its_suite_and_never_retries(sample, door):
    with door.harness(sample.files, sample["third"]) as once:
        seen = once()
        assert (seen.outcome, seen.file, ran(door)) == ("passed", sample.file, ["third"])
        assert (once(scope="in-suite").outcome, ran(door)[:3]) == ("passed", list(TITLES[:3]))
        assert (once(test=sample["flaky"]).outcome, ran(door)) == ("failed", ["flaky"])
        assert once(env={"MODE": "crash"}).outcome == "failed"
        assert once(test=sample["no_such"]).outcome == "absent"


@those_that()
def test_a_part_of_a_name_finds_its_framework_and_its_test(sample, door):
    assert whole_name("third", door.run(sample.files, "third").reported) == sample["third"]


@those_that(can=Ability.RUN_AFTER)
def test_it_runs_chosen_tests_first(sample, door):
    seen = door.run(sample.files, sample["first"], after=(sample["third"], sample["second"]))
    assert ran(door) == ["third", "second", "first"]
    assert [*dict.fromkeys(seen.executions)] == [
        sample[one] for one in ("third", "second", "first")
    ]
    assert not seen.unmet


@those_that(can=Ability.TWICE)
def test_it_runs_a_test_twice(sample, door):
    door.run(sample.files, sample["first"], twice=True)
    assert ran(door) == ["first", "first"]


@those_that(can=Ability.SHUFFLE)
def test_a_seed_gives_one_order_and_another_seed_another(sample, door):
    with door.harness(sample.files, "") as once:
        one, again, other = (once(order_seed=seed) and ran(door) for seed in (1, 1, 2))
    assert one == again != other
    assert sorted(one) == sorted(other) == sorted(EXECUTED)


@those_that(can=Ability.PRELOAD)
def test_it_loads_a_shim(framework, sample, door):
    suffix = framework.toolchain.shim_suffixes[0]
    with door.harness(sample.files, sample["second"], SHIMS[suffix]) as once:
        plain, shimmed = once(), once(preload=f"shim{suffix}")
    assert (plain.outcome, shimmed.outcome, shimmed.unmet) == ("passed", "failed", "")


@those_that()
def test_a_condition_that_it_could_not_follow_would_be_refused(
    framework, sample, door, monkeypatch
):
    monkeypatch.setattr(framework, "abilities", framework.abilities & ~Ability.TWICE)
    with pytest.raises(BadInput, match=f"`twice` cannot steer {framework.label}"):
        door.run(sample.files, sample["first"], twice=True)


def test_run_loads_only_the_standard_library_to_know_them():
    script = (
        "import sys; before = {*sys.modules}; import flakewarden.bot.runner.ci.wrapping;"
        "print(*{name.partition('.')[0] for name in {*sys.modules} - before}"
        " - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "flakewarden\n"
