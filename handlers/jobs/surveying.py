"""Asks the runner for surveys: on a command, and wherever a verdict calls for one."""

from collections import Counter
from dataclasses import replace

from flakewarden.checks.jobs.dispatch import Dispatch
from flakewarden.checks.jobs.surveys import Survey, Task, is_about
from flakewarden.checks.runs.history import Identity
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.handlers.digests import stored_digests
from flakewarden.handlers.jobs import dispatching
from flakewarden.handlers.warden import Warden

SHORT_RUNS = 10  # for what nobody asked for: a run in the suite can take as long as all of CI
_OUTAGE = 10  # unconfirmed tests in one run
_AT_ONCE = 3


def ask(warden: Warden, facts: Facts, task: Task, *key: object, **fields: object) -> bool:
    """Once for each key. False if it was asked for before."""
    ids = stored_digests(warden.repository.id, task.kind, *key)
    for known in warden.surveys.some(ids):
        dispatching.send(warden, known.dispatch)
        return False
    workflow = facts.gate.policy.reproduce.workflow
    dispatch = Dispatch(id=ids[0], workflow=workflow, requested_at=warden.now)
    pull, branch = facts.subject.pull, None if facts.subject.pull else facts.subject.branch
    survey = Survey(dispatch=dispatch, task=task, pull=pull, branch=branch, purpose="command")
    warden.surveys.put(replace(survey, **fields))  # type: ignore[arg-type]
    dispatching.send(warden, dispatch)
    return True


def ask_for_what_is_due(warden: Warden, facts: Facts, verdict: Verdict) -> bool:
    if not facts.has_runner or facts.fork:
        return False
    return any([_check_suites(warden, facts, verdict), _settle(warden, facts, verdict)])


def _check_suites(warden: Warden, facts: Facts, verdict: Verdict) -> bool:
    due = [one for one in verdict.shared if one.fix and one.survey is None]
    return sum(check_suite(warden, facts, one.tests, one.fix) for one in due) > 0


def check_suite(
    warden: Warden, facts: Facts, tests: tuple[Identity, ...], fix: tuple[str, ...], *key: object
) -> bool:
    task = Task(kind="suite", commit=facts.subject.head, gate=facts.subject.base, tests=tests)
    return ask(warden, facts, task, fix, *key, purpose="shared-cause", about=fix)


def _settle(warden: Warden, facts: Facts, verdict: Verdict) -> bool:
    """Measures each unconfirmed failure once, on its own commit. An outage's are left listed."""
    earlier = [one for one in facts.surveys if one.purpose == "unconfirmed"]
    taken = {row for survey in earlier for row in survey.about}
    room = _AT_ONCE - sum(survey.dispatch.is_open for survey in earlier)
    runs = Counter(id for one in verdict.unconfirmed for id in {row.run.id for row in one.rows})
    asked = False
    for one in verdict.unconfirmed:
        row = one.rows[-1]
        if room <= 0 or row.id in taken or row.run.fork or runs[row.run.id] >= _OUTAGE:
            continue
        episode = tuple(other.id for other in one.rows if other.run.tree == row.run.tree)
        tested = next(h.identity for h in facts.histories if any(r.id == row.id for r in h.rows))
        task = Task(
            kind="measure",
            commit=row.run.commit,
            gate=facts.subject.base,
            tests=(tested,),
            runs=SHORT_RUNS,
        )
        asked |= ask(warden, facts, task, row.id, purpose="unconfirmed", about=episode)
        room -= 1
    return asked


def run_leased(warden: Warden, facts: Facts, verdict: Verdict) -> None:
    """Once a day, from the day after a lease has landed."""
    runs = facts.gate.policy.leased_runs
    busy = any(one.purpose == "schedule" and one.dispatch.is_open for one in facts.surveys)
    older = {
        lease_state.test_id
        for lease_state in warden.lease_states.all()
        if lease_state.landed_on != warden.today
    }
    tests = tuple(
        suspect.history.identity
        for suspect in verdict.suspects
        if suspect.lease and suspect.lease.test_id in older and not suspect.spent
        if suspect.history.identity.suite
    )
    if tests and runs and facts.has_runner and not busy:
        tip = facts.subject.commit
        task = Task(kind="measure", commit=tip, gate=tip, tests=tests, runs=runs)
        ask(warden, facts, task, warden.today, purpose="schedule")


def measured_rates(facts: Facts, test: str) -> dict[str, str]:
    """From the latest finished measurement of a test."""
    histories = facts.named(test)
    found = [
        measurement
        for survey in facts.surveys
        for identity, measurement in survey.measured()
        if measurement.ended == "finished" and any(is_about(identity, h) for h in histories)
    ]
    counts = {"alone": found[-1].alone, "in_suite": found[-1].in_suite} if found else {}
    return {where: f"{count.failed}/{count.runs}" for where, count in counts.items() if count.runs}
