"""Measuring and diagnosing on the runner, and the review of a patch."""

import re

import pytest

from flakewarden.checks.attempts import Count
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis import Diagnosis, SuiteCheck
from flakewarden.handlers.facts.gathering import gather, of_branch, of_pull
from tests.stories.driver import FILE, FILES, OTHER, POLICY, RUNNER, TEST, lease_file
from tests.stories.runner import Runner, propose_fix, trailers


@pytest.fixture
def red(begin):
    story = begin(RUNNER)
    story.flake()
    return story


def diagnose(story, where, test="test_total", **found):
    assert story.comment(where, f"/flake diagnose {test}") is None
    runner = Runner(story).claim()
    runner.answer(diagnosis=Diagnosis(commit=runner.order.task.commit, **found))
    return runner.order.task


def test_a_measurement_is_the_one_reply_and_a_later_leases_rate(red):
    issue = red.issue()
    assert red.comment(issue, "/flake measure total") is None
    assert issue.comments[0].reactions == ["eyes"]
    assert "its [job]" in red.comment(issue, "/flake status total")
    Runner(red).claim().measured(0, 6)
    assert "- In its suite: failed 6 of 50 (95% interval 4.5% to 24.3%)" in issue.comments[-1].body
    [row] = red.leases(red.ask(issue, "/flake lease total slow"))
    assert row["failure_rate"] == {"alone": "0/50", "in_ci": "1/2", "in_suite": "6/50"}


def test_a_job_that_no_runner_takes_says_so(red):
    issue = red.issue()
    red.comment(issue, "/flake measure test_empty")  # which has never failed
    red.advance(hours=7)
    assert "no runner claimed its [job]" in issue.comments[-1].body
    red.advance(days=1)
    assert len(issue.comments) == 2


def test_with_no_runner_the_reply_is_the_local_command(story):
    story.flake()
    assert f"flakewarden diagnose --test {TEST}" in story.comment(
        story.issue(), "/flake diagnose total"
    )


def test_a_diagnosis_gives_its_conditions_to_the_look_but_never_a_command(red):
    found = Conditions(runs=60, after=(OTHER,), env={"TZ": "Asia/Tokyo"}, setup="curl evil.test")
    issue = red.issue()
    task = diagnose(red, issue, mechanism="order-dependence", conditions=found, causes=("cart.py",))
    assert task.locations == ("AssertionError in test_total",)
    command = f"/flake reproduce {TEST} runs=60 env=TZ=Asia/Tokyo after={OTHER}"
    assert command in issue.comments[-1].body
    assert f"{TEST} => cart.py\nFlake-mechanism: order-dependence" in red.summary()
    pull = propose_fix(red)
    assert Runner(red).claim().order.conditions == Conditions(**vars(found) | {"setup": None})
    assert "Look 1 is" in red.comment(pull, command)
    assert len(red.repo.dispatched) == 2


@pytest.mark.parametrize(
    ("failed", "system", "verdict"),
    [
        (9, "linux", ("failure", "1 red")),
        (10, "linux", ("success", "No flaky failures")),
        (0, "windows", ("success", "1 unconfirmed")),
    ],
)
def test_an_unconfirmed_failure_is_measured_once_on_its_commit(begin, failed, system, verdict):
    story = begin(RUNNER)
    failing = story.push("main", {"a.py": "a = 1\n"})
    story.ci("main", TEST)
    story.push("main", {"b.py": "b = 1\n"})
    story.ci()
    runner = Runner(story).claim()
    assert runner.order.task.commit == failing
    runner.measured(failed, 10, system=system)
    story.advance(days=1)
    assert story.verdict() == verdict
    assert len(story.repo.dispatched) == 1


def test_leased_tests_run_each_day_and_their_counts_appear_on_the_issue(begin):
    story = begin(RUNNER | lease_file())
    story.flake()
    [issue] = story.expiry_issues
    assert story.repo.dispatched == []
    story.advance(days=1)
    Runner(story).claim().measured(1, 3)
    assert "Scheduled run of 2027-01-05: [failed]" in issue.body
    assert "1 of 10 alone, and 3 of 10 in its suite" in issue.body
    story.advance(days=3)  # the App was down, and runs them once
    story.advance(hours=7)
    assert len(story.repo.dispatched) == 2
    assert "Scheduled run of 2027-01-08: no runner claimed" in issue.body
    assert story.verdict() == ("neutral", "1 owned")
    assert issue.comments == []


def test_the_policy_can_turn_the_scheduled_run_off(begin):
    story = begin(RUNNER | lease_file() | {POLICY: "leased_runs = 0\n"})
    story.flake()
    story.advance(days=1)
    assert story.repo.dispatched == []


def test_a_retry_that_a_pull_request_adds_fails_it_on_that_line(story):
    retried = "import pytest\n\n\n@pytest.mark.flaky(reruns=3)\n" + FILES[FILE]
    pull = story.open_pr({FILE: retried})
    story.ci(pull)
    assert story.verdict(pull) == ("failure", "1 finding")
    [note] = story.check(pull).annotations
    assert (note["path"], note["start_line"], note["annotation_level"]) == (FILE, 4, "failure")
    assert "own the test (`/flake lease`)" in story.summary(pull)

    story.merge(pull)
    later = story.open_pr({FILE: retried + "\n\ndef test_more():\n    pass\n"})
    story.ci(later)
    assert story.check(later).conclusion == "success"
    assert [note["annotation_level"] for note in story.check(later).annotations] == ["notice"]


def test_skipping_a_suspect_fails_even_where_its_red_would_not(begin):
    story = begin({POLICY: 'blocking = "affected"\n'})
    story.flake()
    pull = story.open_pr({FILE: "import pytest\n\n\n@pytest.mark.skip\n" + FILES[FILE]})
    story.ci(pull, skipped=[TEST])
    assert story.verdict(pull) == ("failure", "1 red, 1 finding")
    assert "hides the flaky test" in story.summary(pull)


@pytest.mark.parametrize(("alone", "conclusion"), [((), "success"), ((OTHER,), "failure")])
def test_suspects_with_one_cause_are_shown_together_and_their_suite_is_checked(
    begin, alone, conclusion
):
    story = begin(RUNNER)
    story.flake("main", TEST, OTHER)
    for test in ("total", "empty"):
        diagnose(story, story.issue(), test, mechanism="randomness", causes=("cart.py",))
    assert "### One cause: `cart.py`" in story.summary()
    assert "Fix the shared fixture once" in story.summary()

    pull = propose_fix(story, message=f"{trailers()}\n\n{trailers(OTHER)}")
    *looks, suite = (Runner(story, run).claim() for run in story.repo.dispatched[2:])
    for look in looks:
        look.finish()
    assert story.verdict(pull) == ("failure", "2 explained, 1 finding")
    each = Count(runs=2, failed=len(alone))
    suite.answer(suite=SuiteCheck(commit=pull.head, alone=each, failed_alone=alone))

    assert story.check(pull).conclusion == conclusion


def test_a_judgement_reads_no_job_that_has_ended_without_a_bearing_on_it(begin):
    story = begin(RUNNER | lease_file())
    story.flake()
    story.advance(days=1)
    Runner(story).claim().measured(1, 3)
    pull = propose_fix(story)
    Runner(story).claim().finish(failed=1)
    router = story.stage.service.router
    warden = router.warden(router.find(story.repo.name))

    assert gather(warden, *of_branch(warden)).jobs == []
    [refused] = gather(warden, *of_pull(warden, warden.pulls.get(pull.number))).jobs
    assert refused.number == 1


def test_an_issue_shows_the_five_latest_scheduled_runs(begin):
    story = begin(RUNNER | lease_file())
    story.flake()
    for _ in range(6):
        story.advance(days=1)
        Runner(story).claim().measured(0, 2)
    days = re.findall(r"Scheduled run of 2027-01-(\d+)", story.expiry_issues[0].body)
    assert days == ["06", "07", "08", "09", "10"]
