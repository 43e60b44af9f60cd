"""What the screening of a pull request's new and edited tests means for its check.

A test that failed by itself is in the ledger, and is a suspect like any other.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta

from flakewarden.checks.errors import BadInput
from flakewarden.checks.hunting.model import Flake, Hunt
from flakewarden.checks.hunting.sending import read_screening
from flakewarden.checks.jobs.screen import ScreenJob
from flakewarden.checks.repository.git import UnknownCommit
from flakewarden.checks.screening.matching import Matcher
from flakewarden.checks.screening.touched import version_of
from flakewarden.checks.verdict.facts import Facts
from flakewarden.checks.verdict.model import Screening, ScreeningStage, Suspect

# Else a new runner, or this rule's arrival, would send it every open pull request at once.
_NEW_FOR = timedelta(days=1)


def judge_screening(facts: Facts, suspects: Sequence[Suspect]) -> Screening:
    policy, job = facts.gate.policy.screen, current_job(facts)
    hunts = [*_from_ci(facts), *([(job.task.commit, job.result.hunt)] if job else [])]
    found = [(commit, _of(commit, hunt)) for commit, hunt in hunts if hunt]
    latent = {
        flake.test: _at_the_head(facts, commit, flake)
        for commit, hunt in found
        for flake in hunt.flakes
        if not flake.by_itself
    }
    owned = [one.history for one in suspects if one.state == "owned"]
    unowned = (t for t in latent if not any(history.answers_to(t) for history in owned))
    stage = _stage(facts, job, has_result=bool(found))
    return Screening(
        stage=stage,
        job=job,
        hunts=tuple(hunt for _, hunt in found),
        latent=tuple(latent.values()),
        blocking=frozenset(unowned if policy.block else ()),
        again=job.awaited_until(policy) if job and stage == "awaited" else None,
    )


def current_job(facts: Facts) -> ScreenJob | None:
    """The latest for the tests as they are now, unless what it blamed has changed since."""
    version = version_of(facts.touched)
    jobs = [job for job in facts.screen_jobs if facts.touched and job.task.version == version]
    if not jobs:
        return None
    job, own = jobs[-1], {one.path for one in facts.touched}
    flakes = job.result.hunt.flakes if job.result.hunt else ()
    blamed = {one.file for flake in flakes for one in flake.culprits if one.file} - own
    is_stale = any(_has_changed(facts, job.task.commit, path) for path in sorted(blamed)[:20])
    return None if is_stale else job


def _stage(facts: Facts, job: ScreenJob | None, *, has_result: bool) -> ScreeningStage:
    policy, is_queued = facts.gate.policy.screen, facts.subject.commit != facts.subject.head
    if job and job.dispatch.is_open:
        return "awaited" if facts.now < job.awaited_until(policy) and not is_queued else "late"
    if has_result:
        return "done"
    if job:
        return "no-answer"
    if not (facts.touched and facts.has_runner and policy.unasked):
        return "none"
    return "unasked" if facts.fork or is_queued or facts.head_age > _NEW_FOR else "due"


def _from_ci(facts: Facts) -> Iterator[tuple[str, Hunt]]:
    """Each CI job's latest."""
    latest = {(run.ci.workflow, run.ci.job, run.suite): run for run in facts.screen_runs}
    for run in latest.values():
        with suppress(BadInput):  # a strike may have changed it
            yield run.commit, read_screening(run.screening or {})


def _of(commit: str, hunt: Hunt) -> Hunt:
    """Its flakes with the commit that is on record. Links are made of that."""
    flakes = tuple(flake.model_copy(update={"commit": commit}) for flake in hunt.flakes)
    return hunt.model_copy(update={"flakes": flakes})


def _has_changed(facts: Facts, commit: str, path: str) -> bool:
    git, head = facts.git, facts.subject.head
    try:
        return commit != head and git.blob_id(commit, path) != git.blob_id(head, path)
    except UnknownCommit:
        return False


def _at_the_head(facts: Facts, commit: str, flake: Flake) -> Flake:
    """The flake with its test's line, if the file that it was placed in has changed since."""
    if flake.file not in facts.subject.paths:
        return flake.model_copy(update={"file": None, "line": None})
    if not _has_changed(facts, commit, flake.file or ""):
        return flake
    matcher = Matcher(own := [one for one in facts.touched if one.path == flake.file])
    matcher.choose([one.path for one in own[:1]], [flake.test, *flake.polluters])
    moved = matcher.placed(flake.model_copy(update={"culprits": ()}))
    return flake.model_copy(update={"line": moved.line or flake.line})
