"""Property checks in a verdict: sealed paths, and failures that have to agree twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from flakewarden.checks.gate.approvals import Consent
from flakewarden.checks.gate.leases import Lease
from flakewarden.checks.gate.policy.model import Properties
from flakewarden.checks.jobs.model import is_about
from flakewarden.checks.jobs.replay import ReplayJob
from flakewarden.checks.properties.gate import (
    added_properties,
    addition_problems,
    is_property,
    property_lease_problems,
    vacuous_problems,
)
from flakewarden.checks.properties.replay import Replay
from flakewarden.checks.properties.seal import seal_problems
from flakewarden.checks.properties.sealed import judge_drift
from flakewarden.checks.reasons import Reason, because
from flakewarden.checks.runs.history import Identity
from flakewarden.checks.verdict.facts import Facts
from flakewarden.checks.verdict.model import Falsified, Suspect


@dataclass(frozen=True)
class PropertyCheck:
    """What property checks add to a verdict."""

    falsified: tuple[Falsified, ...] = ()
    faults: tuple[Reason, ...] = ()
    drift: Consent | None = None  # None when no sealed path changes


def check_properties(facts: Facts, suspects: Sequence[Suspect]) -> PropertyCheck:
    if (table := facts.gate.policy.properties) is None:
        return PropertyCheck()
    subject = facts.subject
    falsified = tuple(_falsified(facts, suspects))
    faults = [because("falsified", one=one) for one in falsified if one.blocks]
    latest = {(r.suite, r.variant, one.test): one for r in facts.runs for one in r.properties}
    faults += vacuous_problems(latest.values())
    if subject.pull is None:
        faults += seal_problems(facts.git, subject.commit, table)
        return PropertyCheck(falsified, tuple(faults))
    drift = judge_drift(
        facts.git,
        table,
        subject.start,
        subject.head,
        facts.people,
        author_is_bot=facts.author_is_bot,
        allow_own=not facts.gate.policy.second_person,
    )
    faults += drift.problems
    if drift.paths:
        faults += seal_problems(facts.git, subject.head, table)
        faults += _additions(facts, table, falsified, suspects)
    return PropertyCheck(falsified, tuple(faults), drift.consent if drift.paths else None)


def lease_problems_of_property(facts: Facts, lease: Lease) -> tuple[Reason, ...]:
    """Why a property may not be leased. Only a failure on one seed of those tried may be."""
    if not names_property(facts, lease.test_id):
        return ()
    return property_lease_problems(lease, replays_of(facts))


def replays_of(facts: Facts) -> list[Replay]:
    return [one.result.replay for one in facts.jobs_of(ReplayJob) if one.result.replay]


def names_property(facts: Facts, name: str) -> bool:
    table = facts.gate.policy.properties
    theirs = facts.named(name)
    recorded = {one.test for h in theirs for row in h.rows for one in row.run.properties}
    tests = [name, *(history.identity.test for history in theirs)]
    return table is not None and any(is_property(table, test, recorded) for test in tests)


def _additions(
    facts: Facts, table: Properties, falsified: Sequence[Falsified], suspects: Sequence[Suspect]
) -> Iterator[Reason]:
    recorded = {one.test for run in facts.runs for one in run.properties}
    red = [one.identity.test for one in falsified if one.blocks]
    red += [s.history.identity.test for s in suspects if s.blocks and names_property(facts, s.name)]
    for suite in facts.after.keys() & facts.before.keys():
        before, after = facts.before[suite].inventory, facts.after[suite].inventory
        yield from addition_problems(added_properties(table, before, after, recorded), red)


def _falsified(facts: Facts, suspects: Sequence[Suspect]) -> Iterator[Falsified]:
    """Each seed that has failed, until a replay of this very commit passes with it."""
    seen = _replayed(facts)
    for run in facts.runs:
        for one in (one for one in run.properties if one.counterexample):
            key = Identity(run.suite, one.test), one.seed
            known = seen.get(key) or Falsified(identity=key[0], seed=one.seed)
            seen[key] = replace(known, run=run, in_ci=one)
    for found in seen.values():
        if _still_matters(facts, found):
            states = [one.state for one in suspects if is_about(found.identity, one.history)]
            yield replace(found, blocks=_blocks(found, states))


def _replayed(facts: Facts) -> dict[tuple[Identity, str], Falsified]:
    commits = {facts.subject.head, *(run.commit for run in facts.runs), *facts.tested_as}
    seen: dict[tuple[Identity, str], Falsified] = {}
    for job in (one for one in facts.jobs_of(ReplayJob) if _is_in_lane(facts, one)):
        key = job.task.tests[0], job.task.seed
        known = seen.get(key) or Falsified(identity=key[0], seed=key[1])
        finding = job.finding
        if job.task.commit not in commits:
            seen[key] = replace(known, earlier=finding or known.earlier)
        elif known.finding is None or known.finding.verdict == "passed":  # no replaying to green
            seen[key] = replace(known, job=job, finding=finding)
    return seen


def _blocks(found: Falsified, states: Sequence[str]) -> bool:
    """Whether a falsified property fails the check by itself.

    Once it is a suspect it answers as one, unless other seeds show a plain bug.
    """
    finding = found.finding or found.earlier
    if found.finding and found.finding.verdict == "passed":
        return False
    if finding is None or finding.verdict == "passed":
        return found.in_ci is not None and "owned" not in states
    return not (states and finding.disagreed)


def _is_in_lane(facts: Facts, job: ReplayJob) -> bool:
    subject = facts.subject
    return job.pull == subject.pull and (bool(subject.pull) or job.branch == subject.branch)


def _still_matters(facts: Facts, found: Falsified) -> bool:
    if found.here or found.in_ci:
        return True
    suite, test = found.identity
    listed = suite not in facts.after or test in facts.after[suite].inventory
    return listed and found.earlier is not None and found.earlier.verdict != "passed"


def commit_to_replay(facts: Facts, found: Falsified) -> str:
    return found.run.commit if found.run else facts.subject.head
