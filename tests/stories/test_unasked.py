"""New suspects are diagnosed unasked, within the day's budget, and the culprits are shown."""

from functools import partial

import pytest

from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.model import Unconfirmed
from tests.stories.driver import (
    FILE,
    OTHER,
    POLICY,
    RUNNER,
    TEST,
    lease_file,
    lease_row,
)
from tests.stories.runner import Runner, diagnosis
from tests.stories.visiting import Visitor

MANY = [f"{FILE}::test_{number}" for number in range(12)]


@pytest.fixture
def begin(begin):
    return partial(begin, unasked=True)


def finds_nothing(story):
    runner = Runner(story).claim()
    runner.answer(diagnosis=Diagnosis(commit=runner.order.task.commit))
    return runner.order.task.tests[0].test


def page_of(story):
    return Visitor(story.stage.url).get(f"/{story.repo.name}/test", name="total")


def test_a_new_suspect_is_diagnosed_once_and_its_culprit_is_shown_everywhere(begin):
    story = begin(RUNNER | lease_file() | {POLICY: "leased_runs = 0\n"})
    story.flake()
    pull, commit = story.docs_pr(), story.repo.tips["main"]
    story.push("main", {"a.md": "The line is linked where it was found.\n"})
    Runner(story).claim().answer(diagnosis=diagnosis("any", causes=(FILE, "cart.py")))
    url = f"{story.repo.url}/blob/{commit}/cart.py#L2"
    [issue] = story.expiry_issues
    story.advance(days=11)
    for text in (story.summary(), story.summary(pull), issue.body, story.status()["summary"]):
        assert f"the set `set(prices)`, at [`cart.py:2`]({url})" in text
    assert f"Flake-cause: {TEST} => cart.py\n" in issue.body
    [culprit] = story.status()["suspects"][0]["diagnosis"]["culprits"]
    assert (culprit["kind"], culprit["line"], culprit["url"]) == ("set", 2, url)
    page = page_of(story)
    assert url in page.links
    assert "set set(prices) cart.py:2" in page.text

    story.flake()
    assert (len(story.repo.dispatched), issue.comments, pull.comments) == (1, [], [])


def test_an_unconfirmed_lead_is_shown_as_one_and_names_no_mechanism_in_the_trailer(begin):
    story = begin(RUNNER)
    story.flake()
    story.comment(issue := story.issue(), "/flake diagnose total")
    lead = Unconfirmed(
        mechanism="clock", name="in Tokyo", conditions=Conditions(load=2), runs=4, failed=4
    )
    Runner(story).claim().answer(diagnosis=Diagnosis(commit="any", unconfirmed=lead))
    for text in (story.summary(), issue.comments[-1].body, page_of(story).text):
        assert "unconfirmed lead" in text
        assert "it failed 4 of 4 runs in Tokyo." in text
    assert f"/flake reproduce {TEST} load=2" in issue.comments[-1].body
    assert "Flake-mechanism: MECHANISM" in story.summary()


def test_a_flood_is_taken_one_at_a_time_and_the_rest_waits_for_another_day(begin):
    story = begin(RUNNER | {POLICY: "[diagnose]\ndaily = 2\n"})
    story.flake("main", *MANY, tests=MANY)
    assert len(story.repo.dispatched) == 1
    tests = {finds_nothing(story), finds_nothing(story)}
    assert len(story.repo.dispatched) == 2
    story.advance(days=1)
    tests |= {finds_nothing(story), finds_nothing(story)}
    assert len(tests) == len(story.repo.dispatched) == 4


def test_a_missing_runner_costs_one_job_a_day_while_the_suspects_are_new(begin):
    story = begin(RUNNER)
    story.flake("main", TEST, OTHER)
    story.advance(hours=7)
    assert len(story.repo.dispatched) == 1
    story.advance(days=1)
    assert len(story.repo.dispatched) == 2
    story.advance(days=14)
    assert len(story.repo.dispatched) == 2


def test_nothing_starts_where_the_policy_says_so_or_for_one_pull_requests_suspect(begin):
    off, on = begin(RUNNER | {POLICY: "diagnose.daily = 0\n"}), begin(RUNNER)
    off.flake()
    on.flake(on.open_pr({"a.py": "a = 1\n"}))
    assert off.repo.dispatched == []
    assert [Runner(on, run).claim().order.task.kind for run in on.repo.dispatched] == ["measure"]


def test_a_command_takes_the_answer_of_the_job_that_began_unasked(begin):
    story = begin(RUNNER)
    story.flake()
    assert story.comment(issue := story.issue(), "/flake diagnose total") is None
    Runner(story).claim().answer(diagnosis=diagnosis("any"))
    assert len(story.repo.dispatched) == 1
    assert "**At fault:** the set `set(prices)`" in issue.comments[-1].body


def test_a_team_can_have_red_suspects_repaired_unasked_and_once(begin):
    policy = {POLICY: "leased_runs = 0\n\n[fix]\nunasked = true\n"}
    story = begin(RUNNER | policy | lease_file(lease_row(OTHER)))
    story.flake("main", TEST, OTHER)
    Runner(story).claim().repaired()
    Runner(story).claim().finish()
    [pull] = story.repo.pulls
    assert TEST in pull.body
    assert finds_nothing(story) == OTHER  # its owner may be at it, so it is only diagnosed
    story.repo.close_pull(pull)
    story.advance(days=1)
    assert len(story.repo.dispatched) == 3
