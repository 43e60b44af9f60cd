"""From an event to its handler."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from handlers import (
    branches,
    dispatching,
    events,
    expiry,
    issues,
    publishing,
    upkeep,
    uploads,
    workflows,
)
from handlers.commands import on_comment
from handlers.events import Event
from handlers.github import GitHub, Refused, Repository
from handlers.ledger import Ledger
from handlers.warden import Warden

_HANDLERS: dict[type, Callable[[Warden, Any], None]] = {
    events.Commented: on_comment,
    events.GroupChanged: branches.on_group,
    events.IssueChanged: expiry.on_issue,
    events.JobChanged: dispatching.on_job,
    events.PullChanged: branches.on_pull,
    events.Pushed: branches.on_push,
    events.Rerequested: branches.on_rerequest,
    events.RunRecorded: uploads.on_run,
    events.WorkflowChanged: workflows.on_workflow,
}


@dataclass(frozen=True)
class Router:
    github: GitHub
    ledger: Ledger
    clock: Callable[[], datetime]
    public_url: str = ""

    def handle(self, event: Event) -> Iterator[Event]:
        """May run more than once, and in any order. Store each event that follows as it comes."""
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
        """For the timer."""
        wardens = map(self.warden, self.ledger.repositories())
        return [_time_passed(warden.repository) for warden in wardens if upkeep.is_due(warden)]

    def warden(self, repository: Repository) -> Warden:
        book = self.ledger.book(repository.id)
        return Warden(
            repository, self.github.remote(repository), book, self.clock(), self.public_url
        )

    def find(self, name: str) -> Repository | None:
        """Asks GitHub too: an upload can overtake the news of an installation or a new name."""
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
            isinstance(event, events.TimePassed) and upkeep.is_new_day(self.warden(known))
        ):
            self._read_repository(known)
        else:
            return known
        return self.ledger.repository(event.repository)

    def _read_installation(self, installation: int) -> list[Repository]:
        # In this order: what another job adds meanwhile is not among those that have left.
        known = {one.id for one in self.ledger.repositories() if one.installation == installation}
        reached = list(self.github.installed(installation))
        for repository in reached:
            self.ledger.remember(repository)
        for id in known - {repository.id for repository in reached}:
            if (left := self.ledger.repository(id)) and left.installation == installation:
                upkeep.start_over(self.warden(left))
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
        yield from (events.PullChanged(**here, number=n) for n in upkeep.on_time(warden))
    elif isinstance(event, events.ChecksDue):
        warden.calendar = replace(warden.calendar, summoned=False)
        yield from _work_off(warden)
    elif isinstance(event, events.RepositoryChanged):
        branches.advance(warden, warden.repository.default_branch)
    else:
        _HANDLERS[type(event)](warden, event)
    # However many events put checks on the agenda, one job waits to work through it.
    summoned = warden.calendar.summoned
    if not summoned or isinstance(event, events.TimePassed):  # that job may have been dropped
        if due := bool(warden.book.agenda.next(warden.now) or warden.drafts.first()):
            yield events.ChecksDue(**here)
        if due != summoned:
            warden.calendar = replace(warden.calendar, summoned=due)


def _work_off(warden: Warden) -> Iterator[Event]:
    """Checks come first, however many issues wait."""
    if warden.book.agenda.next(warden.now):
        publishing.work_agenda(warden)
    else:
        issues.work_drafts(warden)
    if (adoption := warden.calendar.adoption) and not warden.drafts.first():
        yield adoption
        warden.calendar = replace(warden.calendar, adoption=None)


def where(repository: Repository) -> dict[str, Any]:
    return {"repository": repository.id, "installation": repository.installation}


def _time_passed(repository: Repository) -> Event:
    return events.TimePassed(**where(repository))
