"""Fixes that meet an edit, a review or a rename on their way, and end green all the same."""

import re
from dataclasses import replace

import pytest

from flakewarden.bot.runner.client import AppError
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis import Diagnosis
from tests.stories.driver import FILE, FILES, OTHER, POLICY, RUNNER, TEST, failure, lease_file
from tests.stories.runner import FIX, Runner, accepted_fix, propose_fix, trailers

RED, EXPLAINED = ("failure", "1 red"), ("success", "1 explained")
CLOSE = f"/flake close {TEST} <reason>"
RENAMED = f"{FILE}::test_sum"


@pytest.fixture
def red(begin):
    story = begin(RUNNER)
    story.flake()
    return story


def edited(number):
    return {FILE: FILES[FILE] + f"# Edit {number}.\n"}


def test_what_the_fix_cannot_reach_under_a_lease_is_settled_from_its_pull_request(begin):
    story = begin(RUNNER | lease_file() | {"cart.py": "def total(prices):\n    return 41\n"})
    story.flake()
    story.push("main", {"cart.py": FILES["cart.py"]})
    story.flake()
    pull = propose_fix(story)
    assert "the fix's change does not apply" in story.summary(pull)
    assert CLOSE in story.summary(pull)

    assert Runner(story).claim().finish()["verdict"] == "accepted"
    assert "**It leaves 1 failure" in story.summary(pull)
    story.land(story.ask(pull, CLOSE.replace("<reason>", "the same fault, in older code")))
    assert story.verdict(pull) == EXPLAINED


def test_a_failure_on_new_bytes_while_the_fix_waits_gets_another_look(red):
    pull = accepted_fix(red)
    newer = red.push("main", edited(1))
    red.flake()
    runner = Runner(red).claim()
    assert [older.commit for older in runner.order.plan.older] == [newer]
    runner.finish()
    assert (red.verdict(pull), len(red.repo.dispatched)) == (EXPLAINED, 2)


@pytest.mark.parametrize("older_failed", [25, 0])
def test_a_bystander_that_flakes_without_the_landed_fix_is_rerecorded_once(red, older_failed):
    bystander = red.open_pr(edited(1))
    run = red.ci(bystander, TEST)
    red.merge(accepted_fix(red))
    red.push("main", {"cart.py": "import math\n\ntotal = math.fsum\n"})
    red.ci(run)
    assert red.verdict(bystander) == RED

    Runner(red).claim().finish(older_failed=older_failed)
    assert red.check(bystander).conclusion == ("success" if older_failed else "failure")
    assert (CLOSE in red.summary(bystander)) == (not older_failed)
    assert len(red.repo.dispatched) == 2


def test_a_command_takes_in_what_the_cap_left(begin):
    story = begin(RUNNER | {POLICY: "[reproduce]\nmax_pairs = 1\n"})
    for number in range(2):
        story.flake()
        story.push("main", edited(number))
    pull = accepted_fix(story)
    assert (story.verdict(pull), len(story.repo.dispatched)) == (RED, 1)
    story.comment(pull, "/flake reproduce")
    Runner(story).claim().finish()
    assert story.verdict(pull) == EXPLAINED


def test_a_review_commit_that_changes_the_fix_gets_its_own_look(red):
    pull = accepted_fix(red)
    red.push(pull.branch, {"cart.py": "import math\n\ntotal = math.fsum\n"}, "As reviewed")
    red.ci(pull)
    assert "waiting for a runner" in red.comment(pull, "/flake reproduce")
    runner = Runner(red).claim()
    assert (runner.order.fix, len(red.repo.dispatched)) == (pull.head, 2)
    runner.finish()
    assert red.verdict(pull) == EXPLAINED


@pytest.mark.parametrize("claimed", [TEST, RENAMED])
def test_a_fix_that_renames_its_test_is_reproduced_under_either_name(red, claimed):
    files = FIX | {FILE: FILES[FILE].replace("test_total", "test_sum")}
    pull = red.open_pr(files, f"{trailers(claimed)}\nFlake-move: {TEST} => {RENAMED}")
    red.tests = [RENAMED, OTHER]
    red.ci(pull)
    Runner(red).claim().finish()
    assert red.verdict(pull) == EXPLAINED
    red.merge(pull)
    red.ci()
    assert (red.check().conclusion, len(red.repo.dispatched)) == ("success", 1)


def test_a_renamed_test_is_diagnosed_under_its_parents_name_for_the_next_look(red):
    files = FIX | {FILE: FILES[FILE].replace("test_total", "test_sum")}
    pull = red.open_pr(files, f"{trailers(RENAMED)}\nFlake-move: {TEST} => {RENAMED}")
    red.ci(pull, tests=[RENAMED, OTHER])
    Runner(red).claim().finish(failed=0)
    red.comment(pull, f"/flake diagnose {RENAMED}")
    runner, twice = Runner(red).claim(), Conditions(twice=True)
    task = runner.order.task
    assert (task.commit, task.tests[0].test) == (red.repo.store.commits[pull.head].parents[0], TEST)
    runner.answer(
        diagnosis=Diagnosis(commit=task.commit, mechanism="shared-state", conditions=twice)
    )
    red.comment(pull, "/flake reproduce")
    assert Runner(red).claim().order.conditions == twice


def test_the_review_holds_the_look_until_a_second_person_accepts_the_fix(red):
    sleeping = FILES[FILE].replace("pass", "import time; time.sleep(1)", 1)
    pull = propose_fix(red, FIX | {FILE: sleeping})
    assert "The review blocks this fix" in red.comment(pull, "/flake reproduce")
    assert red.summary(pull).count("is a fixed sleep") == 1
    assert "they wrote or requested this" in red.comment(pull, "/flake approve")
    assert red.repo.dispatched == []
    red.approve(pull, "reviewer")
    runner = Runner(red).claim()
    assert runner.order.plan.accepted_by == "reviewer"
    runner.finish()
    assert red.verdict(pull) == EXPLAINED
    assert "`reviewer` has accepted the claimed fix" in red.summary(pull)


def test_a_runner_that_examines_no_teeth_proves_nothing_and_spends_no_look(red):
    pull = propose_fix(red)
    runner = Runner(red).claim()
    with pytest.raises(AppError, match="older than the App's"):
        runner.call("report", runner.attempt(schema=1, teeth=None))
    assert (red.verdict(pull), "is given back" in red.summary(pull)) == (RED, True)
    red.comment(pull, "/flake reproduce")
    assert Runner(red).claim().order.look == 1


def test_a_report_cannot_rerecord_what_was_not_asked_for(red):
    red.push("main", edited(1))
    propose_fix(red)
    runner = Runner(red).claim()
    plan = runner.order.plan
    other = replace(plan.older[0], commit=runner.order.parent)
    runner.order = replace(runner.order, plan=replace(plan, older=(other,)))
    with pytest.raises(AppError, match="another older commit"):
        runner.finish()


def test_a_fix_that_merged_before_its_look_is_proven_from_an_issue(red):
    pull = propose_fix(red)
    Runner(red).claim().finish(failed=2)
    red.merge(pull)
    red.ci()
    [command] = re.findall(r"^/flake reproduce .*", red.summary(), re.MULTILINE)
    red.comment(red.issue(), command)
    Runner(red).claim().finish()
    assert red.check().conclusion == "success"


def test_a_landed_fix_gets_another_look_at_the_failure_that_it_left(red):
    red.flake("main", locked := failure(kind="OSError", said="the cart is locked"))
    red.merge(pull := accepted_fix(red))
    red.ci()
    assert red.verdict() == RED
    assert "waiting for a runner" in red.comment(pull, "/flake reproduce test_total copies=2")
    Runner(red).claim().finish(shows=locked)
    assert red.check().conclusion == "success"
