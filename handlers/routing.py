"""From an event to its handler."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from flakewarden.handlers.commands import on_comment
from flakewarden.handlers.leases import issues
from flakewarden.handlers.on import (
    checks_due,
    issue,
    job,
    merge_group,
    pull,
    push,
    rerequest,
    timer,
    upload,
    workflow,
)
from flakewarden.handlers.ports import events
from flakewarden.handlers.ports.events import Event
from flakewarden.handlers.ports.github import GitHub, Refused, Repository
from flakewarden.handlers.ports.ledger import Ledger
from flakewarden.handlers.tracking import branches
from flakewarden.handlers.warden import Warden

_HANDLERS: dict[type, Callable[[Warden, Any], None]] = {
    events.Commented: on_comment,
    events.GroupChanged: merge_group.on_group,
    events.IssueChanged: issue.on_issue,
    events.JobChanged: job.on_job,
    events.PullChanged: pull.on_pull,
    events.Pushed: push.on_push,
    events.Rerequested: rerequest.on_rerequest,
    events.RunRecorded: upload.on_run,
    events.WorkflowChanged: workflow.on_workflow,
}


@dataclass(frozen=True)
class Router:
    """Gives each event to its handler, with the repository that it is about."""

    github: GitHub
    ledger: Ledger
    clock: Callable[[], datetime]
    public_url: str = ""

    def handle(self, event: Event) -> Iterator[Event]:
        """Handles an event, and yields those that follow from it: store each as it comes.

        It may run more than once, and in any order.
        """
        if isinstance(event, events.InstallationChanged):
            yield from map(_time_passed, self._read_installation(event.installation))
        elif repository := self._repository_of(event):
            try:
                yield from _act(self.warden(repository), event)
            except Refused:
                # It may have been moved, removed or suspended, and the news be late or lost.
                self._read_repository(repository)
                if self.ledger.repository(repository.id):
                    raise

    def due(self) -> list[Event]:
        """An event for each repository in which the time has made something due."""
        wardens = map(self.warden, self.ledger.repositories())
        return [_time_passed(warden.repository) for warden in wardens if timer.is_due(warden)]

    def warden(self, repository: Repository) -> Warden:
        ledger = self.ledger.of(repository.id)
        return Warden(
            repository, self.github.remote(repository), ledger, self.clock(), self.public_url
        )

    def find(self, name: str) -> Repository | None:
        """The repository of that name.

        It asks GitHub too: an upload can overtake the news of an installation or a new name.
        """
        if (repository := self.ledger.named(name)) is None and (
            repository := self.github.find(name)
        ):
            self.ledger.remember(repository)
        return repository

    def _repository_of(self, event: events.InRepository) -> Repository | None:
        known = self.ledger.repository(event.repository)
        if not known or known.installation != event.installation:
            self._read_installation(event.installation)
        elif isinstance(event, events.RepositoryChanged) or (
            isinstance(event, events.TimePassed) and timer.is_new_day(self.warden(known))
        ):
            self._read_repository(known)
        else:
            return known
        return self.ledger.repository(event.repository)

    def _read_installation(self, installation: int) -> list[Repository]:
        # In this order: what another event adds meanwhile is not among those that have left.
        known = {one.id for one in self.ledger.repositories() if one.installation == installation}
        reached = list(self.github.installed(installation))
        for repository in reached:
            self.ledger.remember(repository)
        for id in known - {repository.id for repository in reached}:
            if (left := self.ledger.repository(id)) and left.installation == installation:
                timer.reset_upkeep(self.warden(left))
                self.ledger.set_aside(id)
        return reached

    def _read_repository(self, known: Repository) -> None:
        try:
            self.ledger.remember(self.github.remote(known).describe())
        except Refused:  # deleted, or transferred away
            self._read_installation(known.installation)


def _act(warden: Warden, event: events.InRepository) -> Iterator[Event]:
    here = where(warden.repository)
    if isinstance(event, events.TimePassed):
        yield from (events.PullChanged(**here, number=n) for n in timer.on_time(warden))
    elif isinstance(event, events.ChecksDue):
        warden.upkeep = replace(warden.upkeep, summoned=False)
        yield from _work_off(warden)
    elif isinstance(event, events.RepositoryChanged):
        branches.advance(warden, warden.repository.default_branch)
    else:
        _HANDLERS[type(event)](warden, event)
    # However many events make checks due, one more waits to work through them.
    # The queue's de-duplication cannot serve: it would drop the next that a running one asks for.
    summoned = warden.upkeep.summoned
    if not summoned or isinstance(event, events.TimePassed):  # that one may have been dropped
        if due := bool(warden.ledger.due_checks.next(warden.now) or warden.drafts.first()):
            yield events.ChecksDue(**here)
        if due != summoned:
            warden.upkeep = replace(warden.upkeep, summoned=due)


def _work_off(warden: Warden) -> Iterator[Event]:
    """Does one turn of what is due. Checks come first, however many issues wait."""
    if warden.ledger.due_checks.next(warden.now):
        checks_due.work_due_checks(warden)
    else:
        issues.work_drafts(warden)
    if (adoption := warden.upkeep.adoption) and not warden.drafts.first():
        yield adoption
        warden.upkeep = replace(warden.upkeep, adoption=None)


def where(repository: Repository) -> dict[str, Any]:
    return {"repository": repository.id, "installation": repository.installation}


def _time_passed(repository: Repository) -> Event:
    return events.TimePassed(**where(repository))
