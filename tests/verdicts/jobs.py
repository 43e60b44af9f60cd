"""Adds the runner's jobs to a shop. No table builds one itself."""

from flakewarden.checks.attempts import Count
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis import Diagnosis, Measurement, SuiteCheck
from flakewarden.checks.jobs.diagnose import DiagnoseJob, DiagnoseResult, DiagnoseTask
from flakewarden.checks.jobs.dispatch import Dispatch
from flakewarden.checks.jobs.measure import MeasureJob, MeasureResult, MeasureTask
from flakewarden.checks.jobs.replay import ReplayJob, ReplayResult, ReplayTask
from flakewarden.checks.jobs.reproduce import Look, Outcome, ReproduceTask
from flakewarden.checks.jobs.suite import SuiteJob, SuiteResult, SuiteTask
from flakewarden.checks.properties.replay import Replay
from flakewarden.checks.runs.history import Identity
from flakewarden.checks.signatures import MASKING
from tests.verdicts.shop import SUITE, TEST

_NEVER_TAKEN = ("queued", "not-started", "unclaimed")


def _add(shop, kind, state="reported", **fields):
    now = shop.tick()
    dispatch = Dispatch(
        id=f"job-{len(shop.jobs)}",
        workflow="flakewarden.yml",
        requested_at=now,
        claimed_at=None if state in _NEVER_TAKEN else now,
        state=state,
        url="https://github.test/job",
    )
    shop.jobs.append(kind(dispatch=dispatch, **fields))


def _about(shop, test, suite=SUITE):
    return {"gate": shop.main, "tests": (Identity(suite, test),)}


def look(shop, pull, ended, *, test=TEST, suite=SUITE, given_back=False):
    """At the pull request's latest claim. `ended` is accepted, refused, or a state of a job."""
    claim = shop.declared(pull).fixes[-1]
    pinned = {key: getattr(claim, key) for key in ("parent", "fix", "causes", "mechanism")}
    task = ReproduceTask(conditions=Conditions(), **pinned, **_about(shop, test, suite))
    result = None
    if ended in ("accepted", "refused"):
        counts = {"parent": Count(runs=50, failed=25), "fix": Count(runs=50, failed=0)}
        result = Outcome(digest="d", reason=ended, message="", masking=MASKING, **counts)
    state = "reported" if result else ended
    _add(shop, Look, state, task=task, result=result, pull=pull.number, given_back=given_back)


def measure(shop, row, alone, in_suite, *, runs=10, system="linux", ended="finished"):
    """Of this failure's commit. `alone` and `in_suite` count the runs that failed."""
    counts = {
        "alone": Count(runs=runs, failed=alone),
        "in_suite": Count(runs=runs, failed=in_suite),
    }
    found = Measurement(commit=row.run.commit, ended=ended, **counts)
    task = MeasureTask(commit=row.run.commit, **_about(shop, TEST))
    result = MeasureResult(system=system, measurements=(found,))
    _add(shop, MeasureJob, task=task, result=result, about=(row.id,))


def unanswered_measure(shop, row):
    task = MeasureTask(commit=row.run.commit, **_about(shop, TEST))
    _add(shop, MeasureJob, "lost", task=task, about=(row.id,))


def diagnose(shop, test=TEST, **found):
    task = DiagnoseTask(commit=shop.main, **_about(shop, test))
    result = DiagnoseResult(diagnosis=Diagnosis(commit=shop.main, **found))
    _add(shop, DiagnoseJob, task=task, result=result)


def check_suite(shop, fix, **found):
    """`fix` is that of a shared cause."""
    task = SuiteTask(commit=shop.main, **_about(shop, TEST))
    result = SuiteResult(suite=SuiteCheck(commit=shop.main, **found))
    _add(shop, SuiteJob, task=task, result=result, about=fix)


def replay(shop, pull, test, runs, others=(), *, row=None):
    """Of the pull request's head, or of main. `row` is the failure that CI saw."""
    commit, seed = pull.head if pull else shop.main, runs[0].seed
    found = Replay(test=test, suite=SUITE, commit=commit, seed=seed, runs=runs, others=others)
    _add(
        shop,
        ReplayJob,
        task=ReplayTask(commit=commit, seed=seed, **_about(shop, test)),
        result=ReplayResult(replay=found),
        about=(row.id,) if row else (),
        **{"pull": pull.number} if pull else {"branch": "main"},
    )
