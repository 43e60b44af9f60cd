"""Reads what became of a workflow run's test jobs."""

from functools import partial

from flakewarden.checks.repository.git import UnknownCommit, read_file
from flakewarden.checks.repository.github import WorkflowRun
from flakewarden.checks.repository.workflows import DeclaredJob, declared_jobs
from flakewarden.checks.suspects.attendance import Attendance, attendees, reporters
from flakewarden.checks.suspects.expected_reports import standing_failures
from flakewarden.handlers.warden import Warden


def attendance_of(warden: Warden, run: WorkflowRun, earlier: Attendance | None) -> Attendance:
    """`earlier` is what was last known of this attempt. Jobs are listed only if one is missed."""
    runs = warden.ledger.runs.on(run.head)
    reports = [one for one in runs if one.is_of_run(run)]
    stats = [one for one in warden.workflow_stats.all() if one.workflow == run.workflow]
    keys = {*(key for one in stats for key in one.jobs), *(one.ci.job for one in reports)} - {""}
    # A re-run repeats its test merge, however far the base has moved. Only a report names that.
    tested_on = next(filter(None, (one.origin.base for one in reports)), None)
    declared = _declared(warden, run, _base(warden, run, tested_on))
    is_doubtful = not tested_on and _is_set_up(declared)
    came = {one.ci.job for one in reports if one.is_of_attempt(run)}
    # Two calls of one reusable workflow report under one key, so one may hide the other's skip.
    failed = standing_failures((one for one in runs if one.ci.workflow == run.workflow), run)
    came -= {one.ci.job for one in failed}
    missed = any(job.key not in came for job in reporters(declared, keys))
    held_since = earlier.held_since if earlier else None
    was_held = bool(earlier and (held_since or earlier.expired))
    may_have_expired = was_held and run.conclusion == "failure"
    has_jobs = run.waiting or (run.ended and run.conclusion != "skipped")
    wanted = has_jobs and (missed or run.waiting or may_have_expired)
    listed = warden.remote.jobs(run.id, run.attempt) if wanted else ()
    return Attendance(
        run=run.id,
        attempt=run.attempt,
        jobs=attendees(run, declared, keys, listed),
        held_since=(held_since or warden.now) if run.held else None,
        expired=may_have_expired and not listed,
        may_predate=is_doubtful and not _is_set_up(_declared(warden, run, None)),
    )


def _is_set_up(declared: list[DeclaredJob]) -> bool:
    return any(job.sign == "step" for job in declared)


def _base(warden: Warden, run: WorkflowRun, tested_on: str | None) -> str | None:
    """What a pull request's run merged its head onto. Where that is not known, the base's tip."""
    if run.event != "pull_request":
        return None
    state = next(iter(warden.pulls.all(f"open {run.head}")), None)
    return tested_on or warden.tip(state.pull.target if state else None)


def _declared(warden: Warden, run: WorkflowRun, base: str | None) -> list[DeclaredJob]:
    """A pull request runs its test merge's files: its base's, but for those that it changes."""
    git = warden.remote

    def read(base: str, path: str) -> bytes | None:
        ours = git.blob_id(run.head, path)
        start = git.merge_base(base, run.head) if ours != git.blob_id(base, path) else None
        return read_file(
            git, base if start and git.blob_id(start, path) == ours else run.head, path
        )

    try:
        return declared_jobs(partial(read, base or run.head), run.workflow)
    except UnknownCommit:
        return []
