"""Measurements that nobody asked for: of what is only listed, and daily of leased tests."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar

from flakewarden.checks.fixes.proofs import ran_with_fix
from flakewarden.checks.jobs.measure import MeasureJob, MeasureTask
from flakewarden.checks.jobs.model import Purpose, is_about
from flakewarden.checks.runs.history import FailingRow, Identity
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.checks.verdict.model import Elsewhere, Unconfirmed
from flakewarden.handlers.jobs.dispatching import ask
from flakewarden.handlers.jobs.handler import JobHandler
from flakewarden.handlers.warden import Warden

SHORT_RUNS = 10  # for what nobody asked for: a run in the suite can take as long as all of CI
_OUTAGE = 10  # listed tests in one run
_AT_ONCE = 3
_SEARCHED = 30  # of a test's newest measurements, for one that finished


_Due = tuple[MeasureTask, Sequence[FailingRow]]  # with the failures that it is about
_Listed = TypeVar("_Listed", Unconfirmed, Elsewhere)


class MeasureHandler(JobHandler[MeasureJob]):
    def ask_if_due(self, warden: Warden, facts: Facts, verdict: Verdict) -> bool:
        """Measures each listed failure once. An outage's are left listed."""
        asked = False
        kinds: dict[Purpose, Callable[[set[str]], Iterator[_Due]]] = {
            "unconfirmed": partial(_unconfirmed, facts, verdict),
            "base": partial(_on_base, warden, facts, verdict),
        }
        for purpose, due in kinds.items():
            earlier = [job for job in facts.jobs_of(MeasureJob) if job.purpose == purpose]
            taken = {row for job in earlier for row in job.about}
            room = max(_AT_ONCE - sum(job.dispatch.is_open for job in earlier), 0)
            for task, rows in islice(due(taken), room):
                once_for = (task.kind if purpose == "unconfirmed" else purpose), rows[-1].id
                about = tuple(row.id for row in rows)
                asked |= ask(warden, facts, task, once_for=once_for, purpose=purpose, about=about)
        return asked


def _unconfirmed(facts: Facts, verdict: Verdict, taken: set[str]) -> Iterator[_Due]:
    """Each test's latest episode, on the commit that failed."""
    for one in _outside_outages(verdict.unconfirmed):
        row = one.rows[-1]
        if row.id not in taken and not row.run.fork:
            tested = next(h for h in facts.histories if any(r.id == row.id for r in h.rows))
            episode = [other for other in one.rows if other.run.tree == row.run.tree]
            yield _task(facts, row.run.commit, tested.identity), episode


def _on_base(warden: Warden, facts: Facts, verdict: Verdict, taken: set[str]) -> Iterator[_Due]:
    """The flakes of the pull requests that are aimed at this branch, on its commit."""
    branch = facts.subject.branch
    for one in _outside_outages(verdict.elsewhere):
        # The tip cannot speak for a failure that ran without a fix which it has since taken in.
        fixes = [p for p in facts.proofs if branch in p.landings and p.is_for(one.history)]
        measured = {row.location for row in one.rows if row.id in taken}
        rows = [
            row
            for row in one.rows
            if row.location not in measured and _base_of(warden, row) == branch
            if all(ran_with_fix(facts.git, fix, row) for fix in fixes)
        ]
        if rows:
            yield _task(facts, facts.subject.commit, one.history.identity), rows


def _base_of(warden: Warden, row: FailingRow) -> str:
    target = row.run.origin.target
    return target if target and warden.judged([target]) else warden.repository.default_branch


def _outside_outages(tests: Sequence[_Listed]) -> list[_Listed]:
    runs = Counter(id for one in tests for id in {row.run.id for row in one.rows})
    return [one for one in tests if runs[one.rows[-1].run.id] < _OUTAGE]


def _task(facts: Facts, commit: str, test: Identity) -> MeasureTask:
    return MeasureTask(commit=commit, gate=facts.subject.base, tests=(test,), runs=SHORT_RUNS)


def run_leased(warden: Warden, facts: Facts, verdict: Verdict) -> None:
    """Measures the leased tests once a day, from the day after a lease has landed."""
    runs = facts.gate.policy.leased_runs
    busy = any(job.purpose == "schedule" and job.dispatch.is_open for job in facts.jobs)
    older = {one.test_id for one in warden.lease_states.all() if one.landed_on != warden.today}
    tests = tuple(
        suspect.history.identity
        for suspect in verdict.suspects
        if suspect.lease and suspect.lease.test_id in older and not suspect.spent
        if suspect.history.identity.suite
    )
    if tests and runs and facts.has_runner and not busy:
        tip = facts.subject.commit
        task = MeasureTask(commit=tip, gate=tip, tests=tests, runs=runs)
        ask(warden, facts, task, once_for=(task.kind, warden.today), purpose="schedule")


def measured_rates(warden: Warden, facts: Facts, test: str) -> dict[str, str]:
    """A test's rates for a lease's row, from its latest finished measurement."""
    histories = facts.named(test)
    names = [one.test for history in histories for one in (history.identity, *history.earlier)]
    found = [
        measurement
        for job in warden.jobs.ended(MeasureJob, tests=names, newest=_SEARCHED)
        for identity, measurement in job.measured()
        if measurement.ended == "finished" and any(is_about(identity, h) for h in histories)
    ]
    counts = {"alone": found[-1].alone, "in_suite": found[-1].in_suite} if found else {}
    return {where: f"{count.failed}/{count.runs}" for where, count in counts.items() if count.runs}
