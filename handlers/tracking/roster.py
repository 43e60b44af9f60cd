"""Keeps the ledger's list of repositories up to date: who came, who left, and who is archived."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from flakewarden.handlers.ports.github import GitHub, Refused, Repository
from flakewarden.handlers.ports.ledger import Ledger
from flakewarden.handlers.ports.records import UpkeepState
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
        except Refused:  # deleted, or transferred away
            self.set_aside(known.installation, self.read_installation(known.installation)[1])
        return self.ledger.repository(known.id)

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
