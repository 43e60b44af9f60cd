"""Has each new suspect of the default branch diagnosed unasked, or repaired if the policy says."""

from collections.abc import Iterator
from datetime import UTC, timedelta

from flakewarden.checks.jobs.diagnose import DiagnoseJob, DiagnoseTask
from flakewarden.checks.jobs.fix import FixJob, FixTask
from flakewarden.checks.jobs.model import Job, Task
from flakewarden.checks.verdict import Facts, Suspect, Verdict
from flakewarden.handlers.jobs.dispatching import ask
from flakewarden.handlers.jobs.handler import JobHandler
from flakewarden.handlers.warden import Warden

NEW_FOR = timedelta(days=14)  # after its latest failure
_KINDS = (DiagnoseJob, FixJob)


class DiagnoseHandler(JobHandler[DiagnoseJob]):
    def ask_if_due(self, warden: Warden, facts: Facts, verdict: Verdict) -> bool:
        if not warden.is_default_tip(facts.subject) or verdict.gate.broken:
            return False
        new = [one for one in verdict.suspects if _is_new(facts, one)]
        new.sort(key=lambda one: (one.state == "red", one.standing[-1].row.run.id), reverse=True)
        if not new or not _has_room(warden, facts):
            return False
        if (suspect := next(_undiagnosed(warden, facts, new), None)) is None:
            return False
        once_for = "suspect", suspect.standing[0].row.id, warden.today
        return ask(warden, facts, _task(facts, suspect), once_for=once_for, purpose="suspect")


def _is_new(facts: Facts, suspect: Suspect) -> bool:
    """Whether it has failed lately, is a test that still runs, and has no fix on its way."""
    codes = {reason.code for reason in suspect.reasons}
    if suspect.addressed or suspect.is_outside or codes & {"gone", "skipped", "fix-absent"}:
        return False
    return any(one.wide and facts.now - one.row.run.ran_at < NEW_FOR for one in suspect.standing)


def _has_room(warden: Warden, facts: Facts) -> bool:
    """Whether another may start today: not if no runner came for an earlier one.

    They go one at a time, so that no command waits behind many.
    """
    daily = facts.gate.policy.diagnose.daily
    if not daily or any(job.purpose == "suspect" and job.is_under_way for job in facts.jobs):
        return False
    latest = (warden.jobs.ended(kind, purpose="suspect", newest=daily) for kind in _KINDS)
    today = [
        job.dispatch
        for jobs in latest
        for job in jobs
        if job.dispatch.requested_at.astimezone(UTC).date() == warden.today
    ]
    return len(today) < daily and all(dispatch.claimed_at for dispatch in today)


def _undiagnosed(warden: Warden, facts: Facts, suspects: list[Suspect]) -> Iterator[Suspect]:
    """Those that no runner has searched since their first standing failure, whoever asked."""
    names = [one.test for s in suspects for one in (s.history.identity, *s.history.earlier)]
    jobs: list[Job] = [job for kind in _KINDS for job in warden.jobs.ended(kind, tests=names)]
    jobs = [job for job in jobs if job.dispatch.claimed_at]
    jobs += [job for job in facts.jobs if isinstance(job, _KINDS) and job.dispatch.is_open]
    jobs = [job for job in jobs if not (isinstance(job, FixJob) and job.task.fork)]
    for suspect in suspects:
        since = min(one.row.run.ran_at for one in suspect.standing)
        if not any(j.dispatch.requested_at >= since and j.is_for(suspect.history) for j in jobs):
            yield suspect


def _task(facts: Facts, suspect: Suspect) -> Task:
    tip, tests, locations = facts.subject.commit, (suspect.history.identity,), suspect.locations
    if facts.gate.policy.fix.unasked and suspect.state == "red":  # a lease's owner may be at it
        return FixTask(commit=tip, gate=tip, tests=tests, locations=locations, name=suspect.name)
    return DiagnoseTask(commit=tip, gate=tip, tests=tests, locations=locations)
