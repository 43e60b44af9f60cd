"""Which jobs of a workflow report, and when the lack of a report is a skip."""

from datetime import timedelta

import pytest

from flakewarden.bot.shipped import shipped
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.repository.github import WorkflowJob, WorkflowStep
from flakewarden.checks.repository.workflows import declared_jobs
from flakewarden.checks.runs.upload import CiJob
from flakewarden.checks.suspects.attendance import Attendance, attendees, reporters
from flakewarden.checks.suspects.expected_reports import WorkflowStats, judge_reporting
from flakewarden.handlers.views.markdown import said
from tests.verdicts.tables import codes, outcome, table
from tests.verdicts.test_expected_reports import CI, USUAL, ended

RUN = "steps: [{run: flakewarden run -- pytest}]"
MAKE = "steps: [{run: make test}]"
URL = "env: {FLAKEWARDEN_URL: x}"
PLAIN = f"""
  changes: {{}}
  lint: {{}}
  build: {{needs: changes}}
  test: {{needs: [build], {RUN}}}
  deploy: {{needs: test}}"""
TWO = f"{{changes: {{}}, test: {{{RUN}}}, e2e: {{needs: changes, {RUN}}}}}"
CALLER = "{changes: {}, ci: {name: CI, needs: changes, uses: ./.github/workflows/inner.yml}}"
REMOTE = "{changes: {}, ci: {uses: acme/ci/.github/workflows/test.yml@v1}}"
STEPS = """
  test:
    steps:
      - {name: 'Test on ${{ matrix.os }}', run: flakewarden run -- pytest}
      - {name: Keep logs, run: tar c logs}"""
OTHER_FILES = {
    ".github/workflows/inner.yml": f"jobs: {{plan: {{}}, test: {{name: Unit, {RUN}}}}}",
    ".github/actions/test/action.yml": f"runs: {{{RUN}}}",
}

SKIPPED, MISSING = ("neutral", "tests-skipped"), ("failure", "no-report")
GREEN, IN_PART = ("success", ""), ("success", "jobs-skipped")


def declared(text):
    files = OTHER_FILES | {CI: text}
    return declared_jobs(lambda path: files[path].encode() if path in files else None, CI)


def listed(name, conclusion):
    """A list of steps stands for a job that succeeded."""
    if isinstance(conclusion, list):
        steps = tuple(WorkflowStep(*step) for step in conclusion)
        return WorkflowJob(id=0, name=name, conclusion="success", steps=steps)
    return WorkflowJob(id=0, name=name, conclusion=conclusion)


def report(job="test", attempt=1, run="1", **fields):
    return {"ci": CiJob(run=run, attempt=attempt, workflow=CI, job=job), "suite": job, **fields}


def attended(jobs, run, listing, learnt=()):
    found = [listed(*one) for one in listing.items()]
    its = attendees(run, declared(f"jobs: {jobs}"), learnt, found)
    return Attendance(run=run.id, attempt=run.attempt, jobs=its)


def judged(shop, jobs, attempts, reports=(), *, learnt=(), stats=USUAL, named=None):
    reporting = judge_reporting(
        [run for run, _ in attempts],
        [shop.run(**fields) for fields in reports],
        stats,
        Policy(workflows=named),
        now=shop.now,
        waited=timedelta(hours=1),
        attendance=[attended(jobs, *attempt, learnt) for attempt in attempts],
    )
    verdict = shop.judge(reporting=reporting)
    untested = [verdict.untested] if verdict.untested and not verdict.faults else []
    reasons = [*verdict.awaited, *verdict.faults, *verdict.notes, *untested]
    assert all(map(said, reasons))
    return outcome(verdict), codes(reasons)


def one_job(fields):
    return f"{{changes: {{}}, test: {{{fields}}}}}"


OK, NO, BAD = "success", "skipped", "failure"
MATRIX = one_job(f"name: 'Tests [${{{{ matrix.os }}}}]', {RUN}")
BARE = one_job(f"name: '${{{{ matrix.name }}}}', {RUN}")
WRAPPED = one_job("steps: [{uses: ./.github/actions/test}]")


@table(
    "jobs conclusion listing expected",
    {
        "a path filter": (PLAIN, OK, {"changes": OK, "build": OK, "test": NO}, SKIPPED),
        "what it needs was skipped": (PLAIN, OK, {"changes": OK, "build": NO, "test": NO}, SKIPPED),
        "a job that it does not need failed": (
            PLAIN,
            BAD,
            {"changes": OK, "lint": BAD, "build": OK, "test": NO},
            SKIPPED,
        ),
        "what it needs failed": (PLAIN, BAD, {"changes": OK, "build": BAD, "test": NO}, MISSING),
        "what that needs failed": (PLAIN, BAD, {"changes": BAD, "build": NO, "test": NO}, MISSING),
        "and was allowed to": (PLAIN, OK, {"changes": BAD, "build": NO, "test": NO}, MISSING),
        "what it needs was cancelled": (
            PLAIN,
            BAD,
            {"changes": OK, "build": "cancelled", "test": NO},
            MISSING,
        ),
        "what it needs is not listed": (PLAIN, BAD, {"changes": OK, "test": NO}, MISSING),
        "the run was cancelled": (
            PLAIN,
            "cancelled",
            {"changes": OK, "build": OK, "test": NO},
            MISSING,
        ),
        "it ran, and the deployment was skipped": (PLAIN, OK, {"test": OK, "deploy": NO}, MISSING),
        "it is not listed": (PLAIN, OK, {"deploy": NO}, MISSING),
        "the file is broken": ("{{", OK, {"test": NO}, MISSING),
        "a matrix left unexpanded": (MATRIX, OK, {"Tests [${{ matrix.os }}]": NO}, SKIPPED),
        "a matrix that ran": (MATRIX, OK, {"Tests [mac]": OK, "changes": NO}, MISSING),
        "a matrix with no name": (PLAIN, OK, {"test (3.12)": OK, "deploy": NO}, MISSING),
        "a name that fits any job": (BARE, OK, {"changes": OK, "matrix.name": NO}, SKIPPED),
        "such a job ran": (BARE, OK, {"changes": NO, "Linux": OK}, MISSING),
        "another job shows its key as its name": (
            f"{{test: {{name: Unit, {RUN}}}, other: {{name: test}}}}",
            OK,
            {"Unit": OK, "test": NO},
            MISSING,
        ),
        "two jobs of one name": (
            f"{{test: {{name: CI, {RUN}}}, other: {{name: CI}}}}",
            OK,
            {"CI": OK},
            MISSING,
        ),
        "a caller": (CALLER, OK, {"changes": OK, "CI": NO}, SKIPPED),
        "a called job": (CALLER, OK, {"CI (a) / plan": OK, "CI (a) / Unit": NO}, SKIPPED),
        "a called job that ran": (CALLER, OK, {"CI / plan": NO, "CI / Unit (3)": OK}, MISSING),
        "what its caller needs failed": (CALLER, BAD, {"changes": BAD, "CI": NO}, MISSING),
        "its step": (STEPS, OK, {"test": [("Test on mac", NO), ("Keep logs", OK)]}, SKIPPED),
        "another step": (STEPS, OK, {"test": [("Test on mac", OK), ("Keep logs", NO)]}, MISSING),
        "its step, in one cell of two": (
            STEPS,
            OK,
            {"test (a)": [("Test on a", NO)], "test (b)": [("Test on b", OK)]},
            MISSING,
        ),
        "a step with no name": (
            PLAIN,
            OK,
            {"test": [("Run flakewarden run -- pytest", NO)]},
            SKIPPED,
        ),
        "a local action": (WRAPPED, OK, {"test": [("Run /./.github/actions/test", NO)]}, SKIPPED),
    },
)
def test_nothing_reported(shop, jobs, conclusion, listing, expected):
    assert judged(shop, jobs, [(ended(conclusion), listing)]) == expected


def test_a_step_that_is_skipped_after_a_failed_one_is_no_skip():
    steps = WorkflowStep("Install", BAD), WorkflowStep("Test on mac", NO)
    job = WorkflowJob(id=0, name="test", conclusion=BAD, steps=steps)
    assert attendees(ended(BAD), declared(f"jobs: {STEPS}"), (), [job])[0].fate == "ran"


@table(
    "jobs learnt listing expected",
    {
        "a script that has reported": (one_job(MAKE), ["test"], {"test": NO}, SKIPPED),
        "a script that never has": (one_job(MAKE), [], {"test": NO}, MISSING),
        "a script with the address": (one_job(f"{URL}, {MAKE}"), [], {"test": NO}, SKIPPED),
        "another repository's workflow": (REMOTE, ["unit"], {"changes": OK, "ci": NO}, SKIPPED),
        "which ran": (REMOTE, ["unit"], {"changes": NO, "ci / unit": OK}, MISSING),
        "another job has taken its key": (PLAIN, ["lint"], {"lint": OK, "test": NO}, SKIPPED),
    },
)
def test_the_file_does_not_name_flakewarden(shop, jobs, learnt, listing, expected):
    assert judged(shop, jobs, [(ended(OK), listing)], learnt=learnt) == expected


@table(
    "listing reports expected",
    {
        "one is skipped": ({"test": OK, "e2e": NO}, [report()], IN_PART),
        "one sent nothing": ({"test": OK, "e2e": OK}, [report()], MISSING),
        "one's need failed": ({"changes": BAD, "test": OK, "e2e": NO}, [report()], MISSING),
        "one was allowed to fail": ({"test": OK, "e2e": BAD}, [report()], (OK, "no-report")),
        "both reported": ({}, [report(), report("e2e")], GREEN),
        "a report names no job": ({"test": OK, "e2e": OK}, [report("")], GREEN),
        "one failed, one is skipped": ({"test": BAD, "e2e": NO}, [report(exit_code=1)], IN_PART),
    },
)
def test_two_test_jobs(shop, listing, reports, expected):
    assert judged(shop, TWO, [(ended(OK), listing)], reports) == expected


FAILED, PASSED = (ended(BAD), {"test": BAD}), (ended(OK), {"test": OK})
AGAIN, ANEW = (ended(OK, 2), {"test": NO}), (ended(OK, id=2), {"test": NO})


@table(
    "attempts reports expected",
    {
        "a failure, then a re-run": ([FAILED, AGAIN], [report(exit_code=1)], MISSING),
        "a failure, then a new run": ([FAILED, ANEW], [report(exit_code=1)], MISSING),
        "a leased failure": ([PASSED, AGAIN], [report(exit_code=1, forgiven=True)], IN_PART),
        "a pass, then a new run": ([PASSED, ANEW], [report()], GREEN),
        "a run that goes on": ([(ended(None), {}), ANEW], [], ("waiting", "workflow-running")),
        "a run that it cancelled": ([(ended("cancelled"), {}), ANEW], [], SKIPPED),
        "a crash": ([FAILED, AGAIN], [], ("neutral", "gap tests-skipped")),
        "a skip, then a cancelled run": (
            [(ended(OK), {"test": NO}), (ended("cancelled", id=2), {})],
            [],
            MISSING,
        ),
    },
)
def test_a_skip_beside_another_attempt(shop, attempts, reports, expected):
    assert judged(shop, PLAIN, attempts, reports) == expected


TWICE = "{a: &call {uses: ./.github/workflows/inner.yml}, b: *call}"
WITHOUT_E2E, E2E_FAILED = {"test": OK, "e2e": NO}, report("e2e", exit_code=1)


@table(
    "jobs later listing reports",
    {
        "in a re-run": (TWO, ended(OK, 2), WITHOUT_E2E, [E2E_FAILED, report(attempt=2)]),
        "in a new run": (TWO, ended(OK, id=2), WITHOUT_E2E, [E2E_FAILED, report(run="2")]),
        "both have one suite": (
            TWO,
            ended(OK, 2),
            WITHOUT_E2E,
            [report("e2e", exit_code=1, suite="test"), report(attempt=2)],
        ),
        "both are calls of one workflow": (
            TWICE,
            ended(OK, 2),
            {"a / Unit": OK, "b": NO},
            [report(exit_code=1, variant="b"), report(attempt=2)],
        ),
    },
)
def test_a_failed_job_is_skipped_while_another_reports_again(shop, jobs, later, listing, reports):
    assert judged(shop, jobs, [(ended(BAD), {}), (later, listing)], [report(), *reports]) == MISSING


@table(
    "listing reports expected",
    {
        "the deployment": ({"test": OK, "deploy": None}, [report()], GREEN),
        "the tests": ({"test": None}, [], ("waiting", "awaits-approval")),
        "what they need": ({"build": None}, [], ("waiting", "awaits-approval")),
        "a fork's artifact is yet to be read": (
            {"test": OK, "deploy": None},
            [],
            ("waiting", "awaits-approval"),
        ),
    },
)
def test_an_environment_holds(shop, listing, reports, expected):
    assert judged(shop, PLAIN, [(ended(None, waiting=True), listing)], reports) == expected


@table(
    "jobs conclusion named expected",
    {
        "it is running": (PLAIN, None, None, ("waiting", "workflow-running")),
        "it sent nothing": (PLAIN, OK, None, MISSING),
        "the policy names others": (PLAIN, OK, ["other.yml"], ("neutral", "not-reported")),
        "it only has the address": (one_job(URL), OK, None, ("neutral", "no-report not-reported")),
        "it is not set up": (one_job(MAKE), OK, None, ("neutral", "not-reported")),
    },
)
def test_a_workflow_that_has_never_reported(shop, jobs, conclusion, named, expected):
    attempts = [(ended(conclusion), {"test": conclusion})]
    assert judged(shop, jobs, attempts, stats=(), named=named) == expected


@pytest.mark.parametrize(("test", "usual"), [(NO, True), (OK, False)])
def test_only_runs_whose_tests_ran_teach_that_a_workflow_no_longer_reports(shop, test, usual):
    first = ended(OK)
    stats = WorkflowStats(CI, "push").after(
        first, [shop.run(**report())], attended(PLAIN, first, {})
    )
    for id in range(2, 14):
        run = ended(OK, id=id)
        stats = stats.after(run, [], attended(one_job(MAKE), run, {"test": test}, stats.jobs))
    assert (stats.usual, "test" in stats.jobs) == (usual, usual)


BOMB = "a: &a [x, x, x, x]\n" + "".join(
    f"{new}: &{new} [*{old}, *{old}, *{old}, *{old}]\n"
    for old, new in zip("abcdefghijklmnopqrs", "bcdefghijklmnopqrst", strict=True)
)


@table(
    "text expected",
    {
        "the example that we ship": (shipped("tests.yml"), ["test"]),
        "the runner's workflow": (shipped("flakewarden.yml"), []),
        "all jobs have the address, and one uses it": (f"{URL}\njobs: {PLAIN}", ["test"]),
        "all jobs have it": (f"{URL}\njobs: {one_job(MAKE)}", ["changes", "test"]),
        "a job asks": (f"jobs: {{a: {{{URL}, steps: [{{run: flakewarden status}}]}}}}", []),
        "a comment": ("jobs: {a: {steps: [{run: '# flakewarden run'}]}}", []),
        "wrong shapes": ("jobs: {a: [], b: {steps: x, needs: {c: d}, name: [], uses: []}}", []),
        "it calls itself": (f"jobs: {{a: {{uses: ./{CI}}}, b: {{uses: ./{CI}}}}}", []),
        "deep nesting": ("- " * 1_000, []),
        "aliases without end": (f"{BOMB}jobs: {PLAIN}", []),
    },
)
def test_which_jobs_are_set_up_to_report(text, expected):
    assert [job.key for job in reporters(declared(text), ())] == expected


def test_a_strangers_workflow_cannot_have_file_after_file_read():
    steps, asked = ", ".join(f"{{uses: ./{n}}}" for n in range(100)), []

    def read(path):
        asked.append(path)
        return f"jobs: {{a: {{steps: [{steps}]}}}}".encode() if path == CI else None

    assert [job.key for job in declared_jobs(read, CI)] == ["a"]
    assert len(asked) == 60
