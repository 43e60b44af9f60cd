"""The work that GitHub refuses, as `flakewarden jobs` shows it to the operator."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from flakewarden.bot.ledger import Ledger
from flakewarden.bot.settings import Settings
from flakewarden.handlers.ports.ledger import RepoLedger
from flakewarden.handlers.ports.setbacks import Setback
from flakewarden.handlers.tracking import setbacks


@dataclass(frozen=True)
class RefusedWork:
    """One refused piece of work, and what the operator can do about it."""

    key: str
    repository: str | None  # its name, unless the work is an installation's
    setback: Setback
    ledger: RepoLedger

    def retry(self) -> None:
        setbacks.lift(self.ledger, [self.setback], self.setback.since)

    def drop(self) -> None:
        setbacks.drop(self.ledger, self.setback)


@contextmanager
def refused_work(settings: Settings) -> Iterator[list[RefusedWork]]:
    """All that is refused, oldest first. A lag ends by itself, and an archive is at rest."""
    with closing(Ledger(settings.store_url("ledger"))) as ledger:
        names, archived = ledger.names(), {one.id for one in ledger.repositories() if one.archived}
        yield [
            RefusedWork(f"{id} {setback.about}", names.get(id), setback, ledger.of(id))
            for id, setback in ledger.setbacks.all()
            if setback.why != "lag" and id not in archived
        ]
