"""Reading failing rows, and noting what became of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields
from typing import Any

import sqlalchemy as sa

from bot.ledger import tables, tallies
from bot.ledger.database import Store, batches, transaction
from bot.ledger.recording import signature_columns
from bot.ledger.runs import Runs
from bot.ledger.tables import failures, passes, runs
from checks.history import FailingRow, History, Identity, Run
from checks.names import without_parameters
from checks.signatures import MASKING
from checks.upload import Failure

_AS_REPORTED = failures.c[tuple(field.name for field in fields(Failure))]
_SHOWN = ("id", "file", "blob", "line", "headline", "digest", "location", "has_text", "ambiguous")


class Failures:
    def __init__(self, store: Store) -> None:
        self._store = store

    def histories(self, names: Iterable[str]) -> list[History]:
        query = sa.select(tables.tallies).where(self._store.owns(tables.tallies))
        counts = {Identity(row.suite, row.test): row for row in self._store.read(query)}
        # A name may have its suite in front.
        named = {without_parameters(n) for name in names for n in (name, name.partition(":")[2])}
        functions = sorted(named | {without_parameters(identity.test) for identity in counts})
        rows = [row for batch in batches(functions) for row in self._rows(batch)]
        passing = self._passes([row.number for row in rows])
        ids = [id for row in rows for id in (row.run, row.went_away, *passing[row.number]) if id]
        run_of = Runs(self._store).by_id(ids)
        failed_on = {(run_of[row.run].commit, row.test) for row in rows}
        found: dict[Identity, list[FailingRow]] = {identity: [] for identity in counts}
        for row in rows:
            # Known only now: the base's own run may have come in after the pull request's.
            inherited = (row.base, row.test) in failed_on
            found.setdefault(Identity(run_of[row.run].suite, row.test), []).append(
                FailingRow(
                    run=run_of[row.run],
                    passes=tuple(run_of[id] for id in passing[row.number]),
                    went_away=None if inherited else run_of.get(row.went_away),
                    **{name: getattr(row, name) for name in _SHOWN},
                )
            )
        return [
            History(
                identity=identity,
                rows=tuple(found[identity]),
                runs=counts[identity].runs if identity in counts else 0,
                failed=counts[identity].failed if identity in counts else 0,
            )
            for identity in sorted(found)
        ]

    def identities(self) -> list[Identity]:
        query = sa.select(runs.c.suite, failures.c.test).join(runs, runs.c.id == failures.c.run)
        rows = self._store.read(query.where(self._store.owns(failures)).distinct())
        return sorted(Identity(row.suite, row.test) for row in rows)

    def watch(self, identity: Identity) -> None:
        with self._store.locked() as store:
            tallies.begin(store, identity.suite, {identity.test})

    def still_open(self, lane: str) -> dict[Run, set[str]]:
        query = sa.select(failures.c.run, failures.c.test)
        tests = defaultdict(set)
        for row in self._store.read(
            query.where(self._store.owns(failures), failures.c.open_in == lane)
        ):
            tests[row.run].add(row.test)
        return {run: tests[id] for id, run in sorted(Runs(self._store).by_id(tests).items())}

    def as_reported(self, run: Run) -> list[Failure]:
        rows = self._store.read(sa.select(*_AS_REPORTED).where(failures.c.run == run.id))
        return [Failure(**row._asdict()) for row in rows]

    def close(
        self, run: Run, tests: Collection[str], *, went_away: Run | None, base: str | None = None
    ) -> None:
        values = {"open_in": None, "went_away": went_away and went_away.id, "base": base}
        with self._store.locked() as store:
            for batch in batches(sorted(tests)):
                which = (failures.c.run == run.id) & failures.c.test.in_(batch)
                store.write(failures.update().where(which).values(values))
            if went_away:
                tallies.begin(store, run.suite, set(tests))

    def _rows(self, functions: Sequence[str]) -> Sequence[sa.Row[Any]]:
        columns = failures.c[("number", "run", "test", "went_away", "base", *_SHOWN)]
        which = self._store.owns(failures) & failures.c.function.in_(functions)
        return self._store.read(sa.select(*columns).where(which).order_by(failures.c.number))

    def _passes(self, numbers: Sequence[int]) -> dict[int, list[int]]:
        found = defaultdict(list)
        for batch in batches(numbers):
            query = sa.select(passes).where(passes.c.failure.in_(batch)).order_by(passes.c.run)
            for row in self._store.read(query):
                found[row.failure].append(row.run)
        return found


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
