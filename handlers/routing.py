"""From an event to its handler."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from handlers import branches, dispatching, events, expiry, publishing, upkeep, uploads, workflows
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

    def handle(self, event: Event) -> list[Event]:
        """May run more than once, and in any order. Returns the events that follow from it."""
        if isinstance(event, events.InstallationChanged):
            return list(map(_time_passed, self._read_installation(event.installation)))
        known = self.ledger.repository(event.repository)
        if not known or known.installation != event.installation:
            self._read_installation(event.installation)
        elif isinstance(event, events.RepositoryChanged):
            self._read_repository(known)
        if not (repository := self.ledger.repository(event.repository)):
            return []
        warden, here = self.warden(repository), where(repository)
        following: list[Event] = []
        if isinstance(event, events.TimePassed):
            following += [events.PullChanged(**here, number=n) for n in upkeep.on_time(warden)]
        elif isinstance(event, events.ChecksDue):
            warden.calendar = replace(warden.calendar, summoned=False)
            publishing.work_agenda(warden)
        elif isinstance(event, events.RepositoryChanged):
            branches.advance(warden, repository.default_branch)
        else:
            _HANDLERS[type(event)](warden, event)
        if _summon(warden, event):
            following.append(events.ChecksDue(**here))
        return following

    def due(self) -> list[Event]:
        """For the timer."""
        wardens = map(self.warden, self.ledger.repositories())
        return [_time_passed(warden.repository) for warden in wardens if upkeep.is_due(warden)]

    def warden(self, repository: Repository) -> Warden:
        book = self.ledger.book(repository.id)
        return Warden(repository, self.github.remote(repository), book, self.clock())

    def find(self, name: str) -> Repository | None:
        """Asks GitHub too: an upload can overtake the news of an installation or a new name."""
        if (repository := self.ledger.named(name)) is None and (
            repository := self.github.find(name)
        ):
            self.ledger.remember(repository)
        return repository

    def _read_installation(self, installation: int) -> list[Repository]:
        reached = list(self.github.installed(installation))
        for repository in reached:
            was_away = self.ledger.repository(repository.id) is None
            self.ledger.remember(repository)
            if was_away:  # so that today's upkeep reads what it has missed
                warden = self.warden(repository)
                warden.calendar = replace(warden.calendar, tended_on=None)
        for known in self.ledger.repositories():
            if known.installation == installation and known not in reached:
                self.ledger.set_aside(known.id)
        return reached

    def _read_repository(self, known: Repository) -> None:
        try:
            self.ledger.remember(self.github.remote(known).describe())
        except Refused:  # deleted, or transferred away
            self._read_installation(known.installation)


def _summon(warden: Warden, event: Event) -> bool:
    """However many events put checks on the agenda, one job waits to work through it."""
    if not warden.calendar.summoned or isinstance(event, events.TimePassed):  # it may be lost
        due = warden.book.agenda.next(warden.now) is not None
        if due != warden.calendar.summoned:
            warden.calendar = replace(warden.calendar, summoned=due)
        return due
    return False


def where(repository: Repository) -> dict[str, Any]:
    return {"repository": repository.id, "installation": repository.installation}


def _time_passed(repository: Repository) -> Event:
    return events.TimePassed(**where(repository))
