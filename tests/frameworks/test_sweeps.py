"""Every framework runs many tests at once as a hunt asks, as far as its abilities go."""

from contextlib import contextmanager

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.harness.suites import suites_of
from flakewarden.bot.runner.jobs.hunt.ground import SuiteGround
from flakewarden.bot.runner.jobs.series import JobRequest, Series
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.hunting.sweeps import Sweep
from flakewarden.checks.hunting.sweeps import tests_of as ran_in
from flakewarden.checks.runs.abilities import Ability
from flakewarden.checks.screening.matching import Matcher
from flakewarden.checks.screening.touched import touched_tests
from tests.frameworks.test_contract import EXECUTED, ran, those_that


@contextmanager
def ground_of(door, framework):
    checkout, commit, progress = Checkout(door.root), door.git("rev-parse", "HEAD"), Progress()
    [suite] = suites_of(checkout, commit, None, [""], Policy(), Conditions())
    assert suite.target.framework is framework
    series = Series(JobRequest(test="", commit=commit, policy=Policy()), checkout, progress)
    with series.in_harness(suite.target):
        yield SuiteGround(series, checkout, progress, 600, print, print)


@those_that()
def test_it_sweeps_the_tests_of_a_patch_and_then_follows_one_up(framework, sample, door):
    start, head = door.commit(), door.commit(sample.files)
    touched = touched_tests(Checkout(door.root), start, head)
    with ground_of(door, framework) as ground:

        def sweep(*titles, **conditions):
            asked = Conditions(after=tuple(sample[one] for one in titles), **conditions)
            asked = Sweep(
                name="", conditions=asked, files=(sample.file,), only_collected=not titles
            )
            return ground.sweep(asked, 120)

        swept = sweep()
        assert sorted(ran(door)) == sorted(EXECUTED)
        assert {test for test, outcome in swept.results if outcome == "failed"} == {
            sample["flaky"],
            sample["fails"],
        }
        assert sample["fails"] in swept.said
        chosen = Matcher(touched).choose([sample.file], ran_in(swept))
        assert sorted(chosen) == sorted(sample[one] for one in EXECUTED)

        if Ability.RUN_AFTER in framework.abilities:
            swept = sweep("last", "first", "third")
            assert ran(door) == ["last", "first", "third"]
            assert ran_in(swept) == (sample["last"], sample["first"], sample["third"])
        if Ability.TWICE in framework.abilities:
            sweep("second", "first", twice=True)
            assert sorted(ran(door)) == ["first", "first", "second", "second"]

        def find(experiment):
            yield experiment.run(ground.probes.plain) and None

        found = ground.diagnose(sample["fails"], find, 600)
        assert (found.ended, found.runs, found.failed, ran(door)) == ("finished", 1, 1, ["fails"])
