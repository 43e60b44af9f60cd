"""The uploads that CI jobs could not send: from artifacts, or from logs once those may be gone.

"Re-run all jobs" erases a workflow run's artifacts, and nothing says that it has. So an attempt's
logs are read unless it was seen to be the last one after its artifacts had been taken. If it
failed in more jobs than those account for, its failed jobs' logs are read all the same.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial

from flakewarden.checks.bodies.body import MAX_PACKED_BYTES, Body
from flakewarden.checks.bodies.size import LIMIT, require
from flakewarden.checks.errors import BadInput
from flakewarden.checks.intake.collected import Cause, Collected, Loss
from flakewarden.checks.intake.log_lines import MARKS, copies_in
from flakewarden.checks.intake.origins import Witness
from flakewarden.checks.intake.outbox import ARTIFACT_PREFIX, uploads_in, uploads_of
from flakewarden.checks.repository.github import WorkflowJob, WorkflowRun
from flakewarden.checks.runs.upload import Receipt
from flakewarden.checks.suspects.expected_reports import WorkflowStats
from flakewarden.handlers.facts.losses import unread_attempts
from flakewarden.handlers.on import upload
from flakewarden.handlers.ports.github import Artifact, GitHubError, LogGone
from flakewarden.handlers.ports.records import key_of
from flakewarden.handlers.warden import Warden

log = logging.getLogger(__name__)

_SMALL_BYTES = 2 * 2**20
_ONE_LARGE = threading.Lock()  # an archive is held in memory, twice while it comes in
_MAX_COPIES_BYTES = 16 * 2**20  # of the lines that are kept of one log


def collect(warden: Warden, run: WorkflowRun) -> None:
    """Stores the uploads in the artifacts, once this attempt has ended."""
    ours = [a for a in warden.remote.artifacts(run.id) if a.name.startswith(ARTIFACT_PREFIX)]
    taker = _Taker(warden, run)
    for artifact in ours:
        _take_artifact(warden, taker, artifact)
    taker.follow_up()
    _pair_reruns(warden, run)
    head = warden.head(run.head)
    # One that awaited approval ran no job, unless it is this one.
    noted = (a for a in head.attempts if a.ended or (a.held and a.attempt < run.attempt))
    known = [*(one.run for one in head.collected), *noted]
    ended = {one.attempt for one in known if one.id == run.id}
    for number in sorted({*range(1, run.attempt + 1)} - ended):  # their news may never come
        attempt = run if number == run.attempt else warden.remote.workflow_run(run.id, number)
        _keep(warden, Collected(run=attempt or replace(run, attempt=number, conclusion=None)))


def note_last(warden: Warden, last: WorkflowRun) -> None:
    """Notes that no re-run had begun when GitHub gave this attempt, which it has just done."""
    attempts = warden.head(last.head).attempts
    if any(one.id == last.id and one.attempt > last.attempt for one in attempts):
        return  # GitHub's answer lags behind its own news
    for one in _collected(warden, last)[-1:]:
        is_open = one.is_at_risk and not (one.losses or one.unexplained)
        if one.run.attempt == last.attempt and is_open:
            jobs = partial(warden.remote.jobs, last.id, last.attempt)
            with suppress(GitHubError):  # it stays at risk, and the next judgement asks again
                _keep(warden, one.as_the_last(warden.ledger.runs.on(last.head), jobs))


def recover(warden: Warden, run: WorkflowRun) -> None:
    """Reads the logs of each attempt of this workflow run that a re-run overtook.

    If GitHub fails, what has been read by then is on record, and so is that more is missing.
    """
    attempts = _collected(warden, run)
    last = max([run.attempt, *(one.run.attempt for one in attempts)])
    overtaken = [one for one in attempts if one.run.attempt < last and one.is_at_risk]
    if not overtaken or _never_reports(warden, run):
        return
    for one in overtaken:
        _read_logs(warden, one)


def recover_earlier_heads(warden: Warden, commit: str) -> None:
    """Asks again for the logs that GitHub owes the pull requests which this commit heads."""
    for state in warden.pulls.all(f"open {commit}"):
        for one in unread_attempts(warden, commit, state):
            if one.run.head != commit and one.is_at_risk:
                _read_logs(warden, one)


def _collected(warden: Warden, run: WorkflowRun) -> list[Collected]:
    return [one for one in warden.head(run.head).collected if one.run.id == run.id]


def _keep(warden: Warden, collected: Collected) -> None:
    head = warden.head(collected.run.head)
    every = {(one.run.id, one.run.attempt): one for one in (*head.collected, collected)}
    warden.heads.put(replace(head, collected=tuple(every[key] for key in sorted(every))))


def _never_reports(warden: Warden, run: WorkflowRun) -> bool:
    stats = warden.workflow_stats.get(key_of(WorkflowStats(run.workflow, run.event)))
    return stats is not None and not any(reported for _, reported in stats.reported)


def _pair_reruns(warden: Warden, attempt: WorkflowRun) -> None:
    """Pairs the jobs of an unnamed matrix that passed, now known to be those that had failed."""
    if attempt.conclusion != "success" or attempt.attempt == 1:
        return
    for run in warden.ledger.runs.on(attempt.head):
        if run.is_of_attempt(attempt) and run.instance and warden.ledger.pair_again(run):
            upload.follow_up_run(warden, run.id)


def _take_artifact(warden: Warden, taker: "_Taker", artifact: Artifact) -> None:
    """Stores an artifact's uploads. A bad file is refused alone."""
    faults: list[str] = []
    with _ONE_LARGE if artifact.size > _SMALL_BYTES else nullcontext(), _noted_in(faults):
        archive = warden.remote.download(artifact.id, max_bytes=MAX_PACKED_BYTES)
        for checked in uploads_in(archive) if archive else ():
            with _noted_in(faults):
                taker.store(checked())
    if faults:
        head = warden.head(taker.run.head)
        warden.heads.put(replace(head, unreadable=head.unreadable | {artifact.name: faults[0]}))


@contextmanager
def _noted_in(faults: list[str]) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        faults.append(str(error))


def _read_logs(warden: Warden, collected: Collected) -> None:
    """Reads each log that has not been read yet, and notes what is missing."""
    run, read = collected.run, set(collected.jobs_read)
    lost = [loss for loss in collected.losses if loss.cause != "unavailable"]
    missed, taker = [Loss("", "unavailable")], _Taker(warden, run)
    try:
        jobs = list(filter(collected.wants_log_of, warden.remote.jobs(run.id, run.attempt)))
        for job in sorted(jobs, key=lambda job: job.conclusion == "success"):
            if job.id not in read and (causes := _take_log(warden, taker, job)) is not None:
                read.add(job.id)
                lost += [Loss(job.name, cause) for cause in causes[:1]]
            taker.follow_up()
        for later in _collected(warden, run):
            _pair_reruns(warden, later.run)
        missed = [Loss(job.name, "unavailable") for job in jobs if job.id not in read]
    finally:
        since = (collected.missed_since or warden.now) if missed else None
        so_far = replace(collected, losses=(*lost, *missed), missed_since=since)
        _keep(warden, replace(so_far, settled=not missed, jobs_read=frozenset(read)))
        if so_far.losses != collected.losses:
            _judge_again(warden, run.head)


def _judge_again(warden: Warden, commit: str) -> None:
    states = warden.pulls.some(warden.ledger.holders([commit]).get(commit, ()))
    warden.judge_soon(commit, *warden.commits_of(s for s in states if s.pull.state == "open"))


def _take_log(warden: Warden, taker: "_Taker", job: WorkflowJob) -> list[Cause] | None:
    """Stores the copies in a job's log, and says what went wrong. None if it may yet be had."""
    causes: list[Cause] = []
    try:
        lines = warden.remote.job_log(job.id, marks=MARKS, max_bytes=_MAX_COPIES_BYTES)
        if lines is None:
            return None
        found = copies_in(lines, taker.run.id)
        copies = [copy for copy in found if copy]
        uploads = uploads_of(copies)
    except LogGone:
        return ["gone"]
    except BadInput:
        return ["too-large"]
    for copy, checked in zip(copies, uploads, strict=True):
        try:
            if (not copy.packed or taker.store(checked()).new) and copy.left_out:
                causes.append("cut")
        except BadInput as error:
            log.warning("%s: the log of job %d: %s", warden.repository.name, job.id, error)
            causes.append("refused")
    return causes if len(copies) == len(found) else ["damaged", *causes]


@dataclass
class _Taker:
    """Stores the uploads of a workflow run, with the trust that GitHub's word on it gives them."""

    warden: Warden
    run: WorkflowRun
    _last: WorkflowRun | None = None
    _stored: set[int] = field(default_factory=set)

    def store(self, body: Body) -> Receipt:
        """A judgement holds all of a commit's runs at once, so a fork's uploads share one limit."""
        if not self.run.fork:
            return self._record(body)
        head = self.warden.head(self.run.head)
        together = head.from_forks.plus(body.size)
        try:
            require(together, LIMIT)
        except BadInput as error:
            raise BadInput(f"with this fork's other uploads for the commit, {error}") from None
        if (receipt := self._record(body)).new:
            self.warden.heads.put(replace(head, from_forks=together))
        return receipt

    def follow_up(self) -> None:
        # This news may have overtaken an upload's own event.
        waiting = {one.run for one in self.warden.unplaced.all(str(self.run.id))}
        for id in sorted(self._stored | waiting):
            upload.follow_up_run(self.warden, id)
        self._stored.clear()

    def _record(self, body: Body) -> Receipt:
        witness = Witness.of_run(self._last or self.run)
        try:
            receipt = upload.store_left(self.warden, body, witness, is_last=bool(self._last))
        except upload.OfALaterAttempt:  # artifacts are the whole run's, whichever we ask for
            self._last = self.warden.remote.workflow_run(self.run.id) or self.run
            return self._record(body)
        self._stored.add(receipt.run)
        return receipt
