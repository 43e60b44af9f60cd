"""Keeps the ledger's list of repositories up to date: who came, who left, and who is archived."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from flakewarden.handlers.ports.events import InRepository, RepositoryChanged
from flakewarden.handlers.ports.github import GitHub, Refused, Repository
from flakewarden.handlers.ports.ledger import Ledger
from flakewarden.handlers.ports.records import UpkeepState
from flakewarden.handlers.ports.setbacks import LONGEST_LAG, NO_REPOSITORY, Lagging, Setback
from flakewarden.handlers.tracking import setbacks

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Roster:
    """The repositories that the App reaches, as GitHub tells of them."""

    github: GitHub
    ledger: Ledger
    clock: Callable[[], datetime]

    def read_installation(self, installation: int) -> tuple[list[Repository], set[int]]:
        """Stores the repositories that it reaches. Returns them, and the ids of those it lacks."""
        # In this order: what another event adds meanwhile is not among those that have left.
        known = {one.id for one in self.ledger.repositories() if one.installation == installation}
        reached = list(self.github.installed(installation))
        for repository in reached:
            self.remember(repository)
        return reached, known - {repository.id for repository in reached}

    def read_repository(self, known: Repository) -> Repository | None:
        """Stores the repository as it is now, and returns that. None if it has left."""
        try:
            self.remember(self.github.remote(known).describe())
        except Refused as error:
            if error.status != 404 and not error.is_suspension:  # it is there, but closed to us
                raise
            self.set_aside(known.installation, self.read_installation(known.installation)[1])
        return self.ledger.repository(known.id)

    def repository_of(self, event: InRepository, waited: timedelta) -> Repository | None:
        """The repository that an event is about, read again if the event casts doubt on it."""
        known = self.ledger.repository(event.repository)
        if not known or known.installation != event.installation:
            self.read_installation(event.installation)
            known = self.ledger.repository(event.repository)
            if not known and waited < LONGEST_LAG and self._may_be_coming(event):
                raise Lagging(f"installation {event.installation} does not list the repository")
        elif isinstance(event, RepositoryChanged) or (known.archived and not waited):
            # Little happens in an archived repository, so news may mean that it no longer is.
            known = self.read_repository(known)
        return known

    def waiting_in(self, installation: int) -> list[tuple[int, Setback]]:
        """The installation's events that have been put off, each with its repository's id."""
        return [
            (id, setback)
            for id, setback in self.ledger.setbacks.all()
            if setback.event and setback.event.installation == installation
        ]

    def remember(self, repository: Repository) -> None:
        known, ledger = self.ledger.repository(repository.id), self.ledger.of(repository.id)
        # First, so that an event that fails half-way does it all again.
        if known and known.archived != repository.archived:
            log.info("%s is %sarchived", repository.name, "un" * known.archived)
            setbacks.reset_upkeep(ledger)
            setbacks.lift(ledger, ledger.setbacks.all(), self.clock())
        self.ledger.remember(repository)
        if repository.archived:  # to read it is all the upkeep that it gets
            with ledger.locked() as held:
                upkeep = held.records(UpkeepState).get("") or UpkeepState()
                today = self.clock().astimezone(UTC).date()
                held.records(UpkeepState).put(replace(upkeep, tended_on=today))

    def set_aside(self, installation: int, ids: set[int]) -> None:
        for id in ids:
            if (left := self.ledger.repository(id)) and left.installation == installation:
                setbacks.reset_upkeep(ledger := self.ledger.of(id))
                for setback in ledger.setbacks.all():
                    ledger.setbacks.remove(setback.about)
                self.ledger.set_aside(id)

    def _may_be_coming(self, event: InRepository) -> bool:
        """Whether a repository that GitHub does not list may be new, and not one that has left."""
        awaited = any(id == NO_REPOSITORY for id, _ in self.waiting_in(event.installation))
        return awaited or event.repository not in self.ledger.names()
