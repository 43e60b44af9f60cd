"""A fix, a move or a new report on its way through GitHub. tests/verdicts has the conditions."""

import json

import pytest

from tests.stories.driver import FILE, FILES, OTHER, POLICY, RUNNER, TEST, failure
from tests.stories.runner import FIX, Runner, accepted_fix, propose_fix, trailers

RED, EXPLAINED = ("failure", "1 red"), ("success", "1 explained")
GREEN = ("success", "No flaky failures")


@pytest.fixture
def red(begin):
    story = begin(RUNNER)
    story.flake()
    return story


def reasons(story, query=""):
    return [suspect["reasons"] for suspect in story.status(query)["suspects"]]


def test_an_accepted_fix_explains_here_and_everywhere_once_it_lands(red):
    neighbour, pull = red.docs_pr(), accepted_fix(red)
    assert red.verdict(pull) == EXPLAINED
    assert red.verdict(neighbour) == RED

    red.merge(pull)
    red.ci()

    assert red.verdict() == EXPLAINED
    assert red.check(neighbour).conclusion == "success"
    assert red.verdict(red.docs_pr()) == GREEN
    assert len(red.repo.dispatched) == 1


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_fix_is_known_by_the_commit_that_it_landed_as(red, method):
    pull = accepted_fix(red)
    red.repo.commit("main", {"cart.py": "import math\n\n\n" + FILES["cart.py"]})
    red.repo.merge(pull, method)
    red.ci()
    assert red.verdict() == EXPLAINED
    red.repo.commit("main", {"cart.py": "import math\n\ntotal = math.fsum\n"})
    red.ci()
    assert red.verdict() == GREEN
    assert len(red.repo.dispatched) == 1


def test_a_description_declares_the_whole_pull_request(red):
    pull = red.open_pr({"cart.py": "total = max\n"}, "First try")
    red.push(pull.branch, FIX)
    red.repo.edit_pull(pull, body=trailers())
    red.ci(pull)
    Runner(red).claim().finish()
    red.repo.merge(pull, "squash", squash_message="BLANK")
    red.ci()
    assert red.verdict() == EXPLAINED


def test_amending_the_message_or_rebasing_keeps_a_proof(red):
    pull = accepted_fix(red)
    red.amend(pull, message=trailers().replace("Fix", "Mend"))
    red.push("main", {"other.py": "a = 1\n"})
    red.repo.update_branch(pull, "rebase")
    red.ci(pull)
    assert red.verdict(pull) == EXPLAINED
    assert len(red.repo.dispatched) == 1


def test_a_retry_that_left_no_text_matches_any(begin):
    story = begin(RUNNER)
    story.ci("main", failure(message="", text="", retried=True))
    assert story.verdict(accepted_fix(story)) == EXPLAINED


def test_a_recurrence_reopens_every_test_that_the_fix_was_for(begin):
    story = begin(RUNNER)
    story.flake("main", TEST, OTHER)
    pull = propose_fix(story, message=f"{trailers()}\n\n{trailers(OTHER)}")
    for run in story.repo.dispatched[:2]:
        Runner(story, run).claim().finish()
    story.merge(pull)
    story.ci()
    assert story.verdict() == ("success", "2 explained")

    story.push("main", {"a.py": "a = 1\n"})
    story.ci("main", TEST)

    assert story.verdict() == ("failure", "2 red")
    assert reasons(story) == [["recurred"], ["recurred"]]


def test_a_malformed_claim_gets_a_warning_that_names_its_commit(red):
    pull = propose_fix(red, message=f"Fix\n\nFlake-cause: {TEST} => cart.py")
    assert f"A trailer in commit `{pull.head[:7]}` counts for nothing" in red.summary(pull)
    assert red.repo.dispatched == []


def test_a_fix_that_is_pushed_straight_to_main_gets_its_look(red):
    red.push("main", FIX, trailers())
    red.ci()
    Runner(red).claim().finish()
    assert red.verdict() == EXPLAINED


def test_a_move_out_of_the_hermetic_suites_clears_with_a_second_person(begin):
    story = begin({POLICY: "[suites.live]\nhermetic = false\n"})
    story.flake()
    live = "live/test_cart.py::test_total"

    def both_suites(target, live_tests):
        run = story.start_ci(target)
        story.upload(run, tests=[OTHER])
        story.upload(run, tests=live_tests, suite="live")
        run.finish()
        story.settle()

    files = {FILE: "", "live/test_cart.py": "moved = True\n"}
    pull = story.open_pr(files, f"Move\n\nFlake-move: {TEST} => {live}")
    both_suites(pull, [live])
    assert story.verdict(pull) == RED
    assert "clears it once a second person approves" in story.summary(pull)
    story.approve(pull)
    assert story.verdict(pull) == EXPLAINED
    story.merge(pull)
    both_suites("main", [live])
    assert story.check().conclusion == "success"

    story.push("main", {"live/test_cart.py": ""})
    both_suites("main", ["live/test_other.py::test_other"])
    assert story.verdict() == RED


def test_a_rename_is_red_until_its_trailer_which_the_check_prints(red):
    renamed = f"{FILE}::test_sum"
    pull = red.open_pr({FILE: "renamed = True\n"})
    red.ci(pull, tests=[renamed, OTHER])
    assert f"add `Flake-move: {TEST} => {renamed}`" in red.summary(pull)
    assert "no new test has arrived" in red.comment(pull, f"/flake move {TEST} => {OTHER}")
    assert "is borne out" in red.comment(pull, "/flake move test_total => test_sum")
    assert red.verdict(pull) == ("neutral", "1 red")
    red.merge(pull)
    red.ci(tests=[renamed, OTHER])
    assert [(s["test"], s["state"]) for s in red.status()["suspects"]] == [(renamed, "red")]


def test_a_regenerated_report_explains_only_what_came_before_its_instant(begin):
    policy = f'[[artifacts]]\npath = "report.json"\ntests = ["{TEST}"]\n'
    story = begin({POLICY: policy, "report.json": "{}"})
    story.flake()
    story.advance(hours=2)
    for instant, state in (("2027-01-04T08:00:00Z", "red"), ("2027-01-04T10:00:00Z", "explained")):
        story.push("main", {"report.json": json.dumps({"generatedAt": instant})})
        assert story.status()["suspects"][0]["state"] == state, instant
