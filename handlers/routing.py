"""From an event to its handler."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from flakewarden.checks.repository.git import UnknownCommit
from flakewarden.handlers.commands import on_comment
from flakewarden.handlers.jobs import dispatching, repairing
from flakewarden.handlers.leases import issues
from flakewarden.handlers.notices import making, posting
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
from flakewarden.handlers.on.installation import on_installation
from flakewarden.handlers.on.repository import on_repository
from flakewarden.handlers.ports import events
from flakewarden.handlers.ports.events import Event
from flakewarden.handlers.ports.github import GitHub, Refused, Repository
from flakewarden.handlers.ports.ledger import Ledger
from flakewarden.handlers.ports.setbacks import (
    LONGEST_LAG,
    NO_REPOSITORY,
    Lagging,
)
from flakewarden.handlers.tracking import setbacks
from flakewarden.handlers.tracking.roster import Roster
from flakewarden.handlers.warden import Warden

log = logging.getLogger(__name__)

_HANDLERS: dict[type, Callable[[Warden, Any], None]] = {
    events.Commented: on_comment,
    events.GroupChanged: merge_group.on_group,
    events.IssueChanged: issue.on_issue,
    events.JobChanged: job.on_job,
    events.PullChanged: pull.on_pull,
    events.Pushed: push.on_push,
    events.RepositoryChanged: on_repository,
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

        It may run more than once, and in any order. If GitHub lags behind the event or refuses
        its work, the event waits in the ledger, and `put_off` gives it again.
        """
        if isinstance(event, events.TimePassed | events.ChecksDue):
            yield from self._on_own(event)
        else:
            yield from self._on_news(event)
        changed = isinstance(event, events.RepositoryChanged) and self._at_work(event)
        if changed and changed.upkeep.tended_on is None:  # unarchived
            yield _time_passed(changed.repository)

    def summon(self, last: Event) -> Iterator[Event]:
        """Asks for the work that a repository's events have made due. Call it after the last."""
        if (warden := self._at_work(last)) is None:
            return
        upkeep = warden.upkeep
        # However many events make checks due, one more waits to work through them.
        # The queue's de-duplication cannot serve: it would drop what a running one asks for.
        if not upkeep.summoned or isinstance(last, events.TimePassed):  # it may have been dropped
            writes = warden.ledger.due_checks.next(warden.now) or warden.drafts.first()
            if due := bool(writes or posting.next_post(warden)):
                yield events.ChecksDue(**where(warden.repository))
            if due != upkeep.summoned:
                warden.upkeep = replace(warden.upkeep, summoned=due)

    def due(self) -> list[Event]:
        """An event for each repository in which the time has made something due."""
        wardens = map(self.warden, self.ledger.repositories())
        return [_time_passed(warden.repository) for warden in wardens if timer.is_due(warden)]

    def put_off(self) -> Sequence[Event]:
        """The events that were put off, and whose time has come."""
        return self.ledger.setbacks.events_due(self.clock())

    def warden(self, repository: Repository, waited: timedelta | None = None) -> Warden:
        remote, ledger = self.github.remote(repository), self.ledger.of(repository.id)
        return Warden(repository, remote, ledger, self.clock(), self.public_url, waited)

    def find(self, name: str) -> Repository | None:
        """The repository of that name.

        It asks GitHub too: an upload can overtake the news of an installation or a new name.
        """
        if (repository := self.ledger.named(name)) is None and (
            repository := self.github.find(name)
        ):
            self._roster.remember(repository)
        return repository

    @property
    def _roster(self) -> Roster:
        return Roster(self.github, self.ledger, self.clock)

    def _at_work(self, event: Event) -> Warden | None:
        """The warden of the event's repository, unless that has left or is archived."""
        known = isinstance(event, events.InRepository) and self.ledger.repository(event.repository)
        return self.warden(known) if known and not known.archived else None

    def _on_own(self, event: events.TimePassed | events.ChecksDue) -> Iterator[Event]:
        """Does a turn of what the App asks of itself. The ledger has what is left of that."""
        if (known := self.ledger.repository(event.repository)) is None:
            return
        if isinstance(event, events.TimePassed):
            yield from self._tend(known)
        elif not known.archived:
            warden = self.warden(known)
            warden.upkeep = replace(warden.upkeep, summoned=False)
            try:
                yield from _work_off(warden)
            except Refused:  # the check or the issue has been put off
                self._read_after_refusal(known.id)

    def _tend(self, known: Repository) -> Iterator[Event]:
        if timer.is_to_watch(warden := self.warden(known)):
            with self._or_later(warden, setbacks.DISPATCHES):
                dispatching.watch(warden)
        if timer.is_to_tend(warden) and self.ledger.repository(known.id):
            with self._or_later(warden, setbacks.UPKEEP):
                if (present := self._roster.read_repository(known)) and not present.archived:
                    for number in timer.tend(self.warden(present)):
                        yield events.PullChanged(**where(present), number=number)
        if (present := self.ledger.repository(known.id)) is None:
            return
        if timer.is_to_repair(warden := self.warden(present)):
            repairing.move_on(warden)
        if making.is_to_tell(warden):
            with self._or_later(warden, setbacks.NOTICES):
                making.make_notices(warden)

    @contextmanager
    def _or_later(self, warden: Warden, about: str) -> Iterator[None]:
        try:
            yield
        except (Refused, UnknownCommit) as error:
            setbacks.put_off(warden.ledger, about, error, warden.now)
            self._read_after_refusal(warden.repository.id)
        else:
            setbacks.clear(warden.ledger, about)

    def _on_news(self, event: Event) -> Iterator[Event]:
        id = event.repository if isinstance(event, events.InRepository) else NO_REPOSITORY
        ledger, about, now = self.ledger.of(id), setbacks.about_event(event), self.clock()
        earlier = ledger.setbacks.get(about)
        waited, stays = now - earlier.since if earlier else timedelta(0), False
        try:
            if earlier and setbacks.is_too_old(earlier, now):
                log.warning("%s is given up: %s", about, earlier.cause)
            elif isinstance(event, events.InstallationChanged):
                yield from map(_time_passed, on_installation(self._roster, event, waited))
            elif repository := self._roster.repository_of(event, waited):
                if stays := repository.archived and not isinstance(event, events.RepositoryChanged):
                    setbacks.park(ledger, event, now)
                else:
                    _HANDLERS[type(event)](self.warden(repository, waited), event)
        except (Lagging, UnknownCommit, Refused) as error:
            cause: Exception = error
            if isinstance(error, UnknownCommit) and waited < LONGEST_LAG:
                cause = Lagging(f"GitHub has no commit {error}")
            setbacks.put_off(ledger, about, cause, now, event)
            stays = True
            if isinstance(error, Refused):
                self._read_after_refusal(id)
        finally:
            if earlier and not stays:  # after any other error, the queue has the event
                ledger.setbacks.remove(about)

    def _read_after_refusal(self, id: int) -> None:
        """It may have been archived, moved, removed or suspended, and the news be late or lost."""
        if known := self.ledger.repository(id):
            with suppress(Refused):
                self._roster.read_repository(known)


def _work_off(warden: Warden) -> Iterator[Event]:
    """Does one turn of what is due. Checks come first, however many issues wait."""
    if warden.ledger.due_checks.next(warden.now):
        checks_due.work_due_checks(warden)
    elif warden.drafts.first():
        issues.work_drafts(warden)
    else:
        posting.post_next(warden)
    if (adoption := warden.upkeep.adoption) and not warden.drafts.first():
        yield adoption
        warden.upkeep = replace(warden.upkeep, adoption=None)


def where(repository: Repository) -> dict[str, Any]:
    return {"repository": repository.id, "installation": repository.installation}


def _time_passed(repository: Repository) -> Event:
    return events.TimePassed(**where(repository))
