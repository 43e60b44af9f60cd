"""Reading failing rows, and noting what became of them."""

from collections.abc import Collection, Iterable
from dataclasses import fields
from itertools import groupby

import sqlalchemy as sa

from flakewarden.bot.ledger import tallies
from flakewarden.bot.ledger.database import batches, transaction
from flakewarden.bot.ledger.histories import read_histories
from flakewarden.bot.ledger.recording import signature_columns
from flakewarden.bot.ledger.runs import as_run
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.tables import failures, last_failures, runs
from flakewarden.checks.runs.history import History, Identity, Run
from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.signatures import MASKING
from flakewarden.handlers.ports.history_filter import HistoryFilter

_AS_REPORTED = failures.c[tuple(field.name for field in fields(Failure))]


class Failures:
    """One repository's failing rows, and the histories that they make up."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def histories(self, names: Iterable[str], wanted: HistoryFilter | None = None) -> list[History]:
        return read_histories(self._store, names, wanted)

    def identities(self) -> list[Identity]:
        query = sa.select(*last_failures.c["suite", "test"]).where(self._store.owns(last_failures))
        return sorted(map(Identity._make, self._store.read(query)))

    def watch(self, identity: Identity) -> None:
        with self._store.locked() as store:
            tallies.begin(store, identity.suite, {identity.test})
            tallies.take_toll(store, identity.suite, {identity.test})

    def still_open(self, lane: str) -> dict[Run, set[str]]:
        query = sa.select(runs.c.id, runs.c.facts, failures.c.test).order_by(runs.c.id)
        query = query.join_from(failures, runs, failures.c.run == runs.c.id)
        rows = self._store.read(query.where(self._store.owns(failures), failures.c.open_in == lane))
        by_run = ([*same] for _, same in groupby(rows, lambda row: row.id))
        return {as_run(same[0]): {row.test for row in same} for same in by_run}

    def as_reported(self, run: Run) -> list[Failure]:
        rows = self._store.read(sa.select(*_AS_REPORTED).where(failures.c.run == run.id))
        return [Failure(**row._asdict()) for row in rows]

    def close(
        self, run: Run, tests: Collection[str], *, went_away: Run | None, base: str | None = None
    ) -> None:
        values = {"open_in": None, "went_away": went_away and went_away.id, "base": base}
        values |= {"telling": True} if went_away else {}
        with self._store.locked() as store:
            for batch in batches(sorted(tests)):
                which = (failures.c.run == run.id) & failures.c.test.in_(batch)
                store.write(failures.update().where(which).values(values))
            if went_away:
                tallies.begin(store, run.suite, set(tests))
            tallies.take_toll(store, run.suite, set(tests))


def sign_again(engine: sa.Engine) -> None:
    """Recomputes, from the kept text, every signature that an older masking made."""
    older = sa.select(failures.c.number, *_AS_REPORTED).where(failures.c.masking < MASKING)
    while True:
        with transaction(engine) as connection:
            if not (
                rows := connection.execute(older.order_by(failures.c.number).limit(1000)).all()
            ):
                return
            for row in rows:
                values = row._asdict()
                which = failures.c.number == values.pop("number")
                columns = signature_columns(Failure(**values))
                connection.execute(failures.update().where(which).values(columns))
