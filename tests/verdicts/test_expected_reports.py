"""When the check waits for a report, and when it fails for want of one."""

from datetime import timedelta

from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.repository.github import WorkflowRun
from flakewarden.checks.runs.upload import CiJob
from flakewarden.checks.suspects.expected_reports import WorkflowStats, judge_reporting
from tests.verdicts.tables import codes, outcome, table

CI, LINT = ".github/workflows/ci.yml", ".github/workflows/lint.yml"
USUAL = (WorkflowStats(CI, "push", ((0, True),)),)


def ended(conclusion, attempt=1, workflow=CI, **fields):
    usual = {"id": 1, "event": "push", "head": "h", "branch": "main", "fork": False, "url": ""}
    return WorkflowRun(attempt=attempt, workflow=workflow, conclusion=conclusion, **usual | fields)


def report(attempt=1, **fields):
    return {"ci": CiJob(run="1", attempt=attempt, workflow=CI), **fields}


def judged(shop, attempts, reports=(), *, stats=USUAL, named=None, minutes=0):
    runs = [shop.run(**fields) for fields in reports]
    waited = timedelta(minutes=minutes)
    policy = Policy(workflows=named)
    reporting = judge_reporting(attempts, runs, stats, policy, now=shop.now, waited=waited)
    verdict = shop.judge(reporting=reporting)
    return outcome(verdict), codes([*verdict.awaited, *verdict.faults, *verdict.notes])


GREEN, MISSING = ("success", ""), ("failure", "no-report")
RUNNING, UNTESTED = ("waiting", "workflow-running"), ("neutral", "")


@table(
    "attempts reports expected",
    {
        "it is running": ([ended(None)], [], RUNNING),
        "it has reported, and is still running": ([ended(None)], [report()], RUNNING),
        "it has reported and ended": ([ended("success")], [report()], GREEN),
        "only another workflow is running": (
            [ended("success"), ended(None, workflow=LINT, id=2)],
            [report()],
            GREEN,
        ),
        "it failed with no report": ([ended("failure")], [], MISSING),
        "it passed with no report": ([ended("success")], [], MISSING),
        "it was skipped": ([ended("skipped")], [], UNTESTED),
        "it ran on a schedule": ([ended("failure", event="schedule")], [], UNTESTED),
        "a newer run has no report": (
            [ended("success"), ended("failure", id=2)],
            [report()],
            MISSING,
        ),
        "it could not start": ([ended("startup_failure")], [], MISSING),
        "it was cancelled": ([ended("cancelled")], [], MISSING),
        "it timed out": ([ended("timed_out")], [], MISSING),
        "it went stale": ([ended("stale")], [], MISSING),
        "it ended neutral": ([ended("neutral")], [], MISSING),
        "its twin, with a later id, was cancelled": (
            [ended("success"), ended("cancelled", id=2)],
            [report()],
            GREEN,
        ),
        "its twin was cancelled, and it runs on": (
            [ended(None), ended("cancelled", id=2)],
            [],
            RUNNING,
        ),
        "it awaits approval": ([ended("action_required")], [], ("waiting", "awaits-approval")),
        "it waits for an environment": (
            [ended(None, waiting=True)],
            [],
            ("waiting", "awaits-approval"),
        ),
        "it was approved, which leaves no gap": (
            [ended("action_required"), ended("success", 2)],
            [report(2)],
            GREEN,
        ),
        "another workflow awaits approval": (
            [ended("success"), ended("action_required", workflow=LINT, id=2)],
            [report()],
            GREEN,
        ),
        "it failed, and all of its re-run was skipped": (
            [ended("failure"), ended("skipped", 2)],
            [report(exit_code=1)],
            MISSING,
        ),
        "only its re-run reported": (
            [ended("failure"), ended("success", 2)],
            [report(2)],
            ("success", "gap"),
        ),
        "a re-run left out the tests, which had passed": (
            [ended("failure"), ended("success", 2)],
            [report()],
            GREEN,
        ),
        "a re-run left out the tests, which had failed": (
            [ended("failure"), ended("success", 2)],
            [report(exit_code=1)],
            MISSING,
        ),
        "a re-run left out the tests, which leases forgave": (
            [ended("failure"), ended("success", 2)],
            [report(exit_code=1, forgiven=True)],
            GREEN,
        ),
    },
)
def test_a_workflow_that_usually_reports(shop, attempts, reports, expected):
    assert judged(shop, attempts, reports) == expected


@table(
    "stats minutes expected",
    {
        "just now": (USUAL, 0, ("waiting", "ci-not-started")),
        "for two minutes": (USUAL, 2, UNTESTED),
        "where none ever reports": ((), 0, UNTESTED),
    },
)
def test_no_workflow_has_started(shop, stats, minutes, expected):
    assert judged(shop, [], stats=stats, minutes=minutes) == expected


@table(
    "stats named expected",
    {
        "it never reports": ((), None, UNTESTED),
        "the policy names it": ((), ["ci.yml"], MISSING),
        "the policy names none": (USUAL, [], UNTESTED),
        "half of its runs report": (
            [WorkflowStats(CI, "push", ((1, True), (2, False)))],
            None,
            MISSING,
        ),
        "fewer do": (
            [WorkflowStats(CI, "push", ((1, True), (2, False), (3, False)))],
            None,
            UNTESTED,
        ),
    },
)
def test_a_workflow_that_ends_with_no_report(shop, stats, named, expected):
    assert judged(shop, [ended("success")], stats=stats, named=named) == expected


@table(
    "reports expected",
    {
        "no test was executed": ([report(executed=0)], ("failure", "vacuous")),
        "none was, and the job failed by itself": ([report(executed=0, exit_code=2)], UNTESTED),
        "one shard is empty": ([report(shard="1/2"), report(shard="2/2", executed=0)], GREEN),
        "one variant is empty": (
            [report(), report(variant="windows", executed=0)],
            ("failure", "vacuous"),
        ),
        "a later run is not": ([report(executed=0), report()], GREEN),
        "it may hide retries": ([report(possible_retries=("a",))], ("success", "possible-retries")),
        "it stopped early": ([report(problems=("a crash",))], ("success", "incomplete-run")),
    },
)
def test_what_a_report_holds(shop, reports, expected):
    assert judged(shop, [ended("success")], reports) == expected


def test_a_red_suspect_concludes_nothing_while_a_report_is_awaited(red):
    assert judged(red, [ended(None)]) == ("waiting: red", "workflow-running")
