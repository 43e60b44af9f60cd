"""News of GitHub Actions runs: which are still going, and what they left behind."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial

from flakewarden.checks.bodies.body import MAX_PACKED_BYTES, Body
from flakewarden.checks.bodies.size import LIMIT, require
from flakewarden.checks.errors import BadInput
from flakewarden.checks.intake.origins import Witness
from flakewarden.checks.intake.outbox import ARTIFACT_PREFIX, uploads_in
from flakewarden.checks.repository.github import WorkflowRun
from flakewarden.checks.suspects.expected_reports import GATED_EVENTS, WorkflowStats
from flakewarden.handlers.jobs import dispatching
from flakewarden.handlers.on import upload
from flakewarden.handlers.ports.events import WorkflowChanged
from flakewarden.handlers.ports.github import Artifact
from flakewarden.handlers.ports.records import key_of
from flakewarden.handlers.warden import Warden

_SMALL_BYTES = 2 * 2**20
_ONE_LARGE = threading.Lock()  # an archive is held in memory, twice while it comes in


def on_workflow(warden: Warden, event: WorkflowChanged) -> None:
    if event.completed or event.dispatched:
        run = warden.remote.workflow_run(event.run, event.attempt)
        if run and event.dispatched and dispatching.on_run(warden, run):
            return
        if run:
            _note(warden, run)
    warden.judge_soon(event.head)


def read_attempts(warden: Warden, commit: str) -> None:
    """Asks GitHub for the commit's workflow runs, as the event that ends a wait may never come."""
    ended = {(run.id, run.attempt) for run in warden.head(commit).attempts if run.conclusion}
    for last in warden.remote.workflow_runs(commit):
        for number in range(1, last.attempt + 1) if last.event in GATED_EVENTS else ():
            if (last.id, number) not in ended:
                run = (
                    last if number == last.attempt else warden.remote.workflow_run(last.id, number)
                )
                _note(warden, run or last)


def _note(warden: Warden, run: WorkflowRun) -> None:
    """Records a workflow run's attempt and, once it has ended, the uploads in its artifacts."""
    if run in warden.head(run.head).attempts:
        return
    if run.conclusion:
        ours = [a for a in warden.remote.artifacts(run.id) if a.name.startswith(ARTIFACT_PREFIX)]
        collected = {id for artifact in ours for id in _collect(warden, run, artifact)}
        # This news may have overtaken an upload's own event.
        for id in sorted(collected | {one.run for one in warden.unplaced.all(str(run.id))}):
            upload.follow_up_run(warden, id)
    if run.conclusion == "success" and run.attempt > 1:
        _pair_reruns(warden, run)
    if run.event not in GATED_EVENTS:
        return
    if run.conclusion:
        reported = any(one.ci.run == str(run.id) for one in warden.ledger.runs.on(run.head))
        stats = WorkflowStats(run.workflow, run.event)
        stats = warden.workflow_stats.get(key_of(stats)) or stats
        if (changed := stats.after(run, reported=reported)) != stats:
            warden.workflow_stats.put(changed)
            if changed.usual != stats.usual:  # other commits may lack its report
                warden.judge_branches_soon()
    head = warden.head(run.head)
    attempts = {(one.id, one.attempt): one for one in (*head.attempts, run)}
    warden.heads.put(replace(head, attempts=tuple(attempts[key] for key in sorted(attempts))))


def _pair_reruns(warden: Warden, attempt: WorkflowRun) -> None:
    """Pairs the jobs of an unnamed matrix that passed, now known to be those that had failed."""
    for run in warden.ledger.runs.on(attempt.head):
        is_its = (run.ci.run, run.ci.attempt) == (str(attempt.id), attempt.attempt)
        if is_its and run.instance and warden.ledger.pair_again(run):
            upload.follow_up_run(warden, run.id)


def _collect(warden: Warden, run: WorkflowRun, artifact: Artifact) -> list[int]:
    """Stores an artifact's uploads and returns their runs' ids. A bad file is refused alone."""
    ids, faults = [], []

    @contextmanager
    def noting_fault() -> Iterator[None]:
        try:
            yield
        except BadInput as error:
            faults.append(str(error))

    with _ONE_LARGE if artifact.size > _SMALL_BYTES else nullcontext(), noting_fault():
        archive = warden.remote.download(artifact.id, max_bytes=MAX_PACKED_BYTES)
        for checked in uploads_in(archive) if archive else ():
            with noting_fault():
                ids.append(_store(warden, run, checked()))
    if faults:
        head = warden.head(run.head)
        warden.heads.put(replace(head, unreadable=head.unreadable | {artifact.name: faults[0]}))
    return ids


def _store(warden: Warden, run: WorkflowRun, body: Body) -> int:
    """Stores one upload and returns its run's id.

    A judgement holds all of a commit's runs at once, so a fork's uploads share one limit.
    """
    store = partial(upload.store, warden, body, Witness.of_run(run), is_live=False)
    if not run.fork:
        return store().receipt.run
    head = warden.head(run.head)
    together = head.from_forks.plus(body.size)
    try:
        require(together, LIMIT)
    except BadInput as error:
        raise BadInput(f"with this fork's other uploads for the commit, {error}") from None
    stored = store().receipt
    if stored.new:
        warden.heads.put(replace(head, from_forks=together))
    return stored.run
