"""How a job gets to the team's runner, and how it may end."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from flakewarden.checks.repository.github import WorkflowRun

PICK_UP_WITHIN = timedelta(hours=6)
# The runner workflow's `timeout-minutes`. A self-hosted job may run longer, but its token expires.
FINISH_WITHIN = timedelta(hours=24)
# A dispatch that timed out may have happened. Its run would have shown itself by then.
RESEND_AFTER = timedelta(minutes=5)

JobState = Literal["queued", "running", "reported", "not-started", "unclaimed", "lost", "rejected"]
OPEN_STATES = ("queued", "running")


@dataclass(frozen=True, kw_only=True)
class Dispatch:
    """A job's id, and the state of the workflow run that carries it out."""

    id: str
    workflow: str  # the file's name
    requested_at: datetime
    state: JobState = "queued"
    sent_at: datetime | None = None
    sent_on: str | None = None  # the commit that its run, if one began, is listed under
    confirmed: bool = False  # GitHub has said that it started the workflow
    run: int | None = None
    attempt: int | None = None  # of that run; set when a runner takes the job
    claimed_at: datetime | None = None
    url: str = ""
    detail: str = ""  # why it was not started, or was rejected
    cut_short: bool = False  # it was cancelled or ran out of time, which GitHub reports alike

    @property
    def is_open(self) -> bool:
        return self.state in OPEN_STATES

    def is_to_send(self, now: datetime) -> bool:
        waiting = self.state == "queued" and not self.confirmed
        return waiting and (self.sent_at is None or now - self.sent_at >= RESEND_AFTER)

    def started(self, run: int | None, url: str) -> "Dispatch":
        return replace(self, confirmed=True, run=self.run or run, url=self.url or url)

    def is_about(self, run: WorkflowRun) -> bool:
        return self.run == run.id or (self.run is None and self.id in run.title.split())

    def seen_as(self, run: WorkflowRun) -> "Dispatch":
        """This dispatch, after news of a workflow run that was started for it."""
        if self.run not in (None, run.id) or self.attempt not in (None, run.attempt):
            return self
        seen = replace(self, run=run.id, url=run.url, confirmed=True)
        if run.conclusion and self.is_open:
            return seen._ended(cut_short=run.conclusion in ("cancelled", "timed_out"))
        return seen

    def at(self, now: datetime) -> "Dispatch":
        """This dispatch, ended if it has waited or run for too long."""
        since, limit = self.requested_at, PICK_UP_WITHIN
        if self.claimed_at:
            since, limit = self.claimed_at, FINISH_WITHIN
        return self._ended(cut_short=True) if self.is_open and now - since >= limit else self

    def _ended(self, *, cut_short: bool) -> "Dispatch":
        if self.claimed_at:
            return replace(self, state="lost", cut_short=cut_short)
        return replace(self, state="unclaimed")
