"""Measurements that nobody asked for: of unconfirmed failures, and daily of leased tests."""

from collections import Counter

from flakewarden.checks.jobs.measure import MeasureJob, MeasureTask
from flakewarden.checks.jobs.model import is_about
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.handlers.jobs.dispatching import ask
from flakewarden.handlers.jobs.handler import JobHandler
from flakewarden.handlers.warden import Warden

SHORT_RUNS = 10  # for what nobody asked for: a run in the suite can take as long as all of CI
_OUTAGE = 10  # unconfirmed tests in one run
_AT_ONCE = 3
_SEARCHED = 30  # of a test's newest measurements, for one that finished


class MeasureHandler(JobHandler[MeasureJob]):
    def ask_if_due(self, warden: Warden, facts: Facts, verdict: Verdict) -> bool:
        """Measures each unconfirmed failure once, on its commit. An outage's are left listed."""
        earlier = [job for job in facts.jobs_of(MeasureJob) if job.purpose == "unconfirmed"]
        taken = {row for job in earlier for row in job.about}
        room = _AT_ONCE - sum(job.dispatch.is_open for job in earlier)
        runs = Counter(id for one in verdict.unconfirmed for id in {row.run.id for row in one.rows})
        asked = False
        for one in verdict.unconfirmed:
            row = one.rows[-1]
            if room <= 0 or row.id in taken or row.run.fork or runs[row.run.id] >= _OUTAGE:
                continue
            episode = tuple(other.id for other in one.rows if other.run.tree == row.run.tree)
            tested = next(h for h in facts.histories if any(r.id == row.id for r in h.rows))
            task = MeasureTask(
                commit=row.run.commit,
                gate=facts.subject.base,
                tests=(tested.identity,),
                runs=SHORT_RUNS,
            )
            once_for = task.kind, row.id
            asked |= ask(
                warden, facts, task, once_for=once_for, purpose="unconfirmed", about=episode
            )
            room -= 1
        return asked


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
