"""The work that waits for GitHub to catch up, or to stop refusing."""

from datetime import datetime
from functools import partial

import sqlalchemy as sa

from flakewarden.bot.ledger.records import json_of
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.tables import setbacks
from flakewarden.handlers.ports.events import Event
from flakewarden.handlers.ports.setbacks import Setback

_OURS = setbacks.c.repository == sa.bindparam("owner")
_THIS = setbacks.c.about == sa.bindparam("wanted")
_ALL = sa.select(setbacks.c.value).where(_OURS)
_COUNT = sa.select(sa.func.count()).where(_OURS)
_ONE = _ALL.where(_THIS)


def read_setback(value: str) -> Setback:
    setback: Setback = json_of(Setback).validate_json(value)
    return setback


class Setbacks:
    """One repository's setbacks, found by what they are about."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, about: str) -> Setback | None:
        if not self.count():  # as nearly always, which the memory knows
            return None
        rows = self._store.read(_ONE, owner=self._store.repository, wanted=about)
        return next((read_setback(row.value) for row in rows), None)

    def all(self) -> list[Setback]:
        rows = self._store.read(_ALL, owner=self._store.repository)
        return [read_setback(row.value) for row in rows]

    def count(self) -> int:
        store = self._store
        read = partial(store.read, _COUNT, owner=store.repository)
        return int(store.recall([setbacks.name], _COUNT, read)[0][0])

    def put(self, setback: Setback) -> None:
        at = setback.event and setback.retry_at
        row = {"about": setback.about, "why": setback.why, "event_at": at and int(at.timestamp())}
        row["value"] = json_of(Setback).dump_json(setback).decode()
        with self._store.locked() as store:
            Setbacks(store).remove(setback.about)
            store.insert(setbacks, [row])

    def remove(self, about: str) -> None:
        which = {"owner": self._store.repository, "wanted": about}
        self._store.write(setbacks.delete().where(_OURS, _THIS), [which])


class AllSetbacks:
    """The setbacks of all repositories, as the timer and the operator read them."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def all(self) -> list[tuple[int, Setback]]:
        """Each with its repository's id, oldest first."""
        with self._engine.connect() as connection:
            rows = connection.execute(sa.select(setbacks)).all()
        found = [(row.repository, read_setback(row.value)) for row in rows]
        return sorted(found, key=lambda one: (one[1].since, one[0], one[1].about))

    def events_due(self, now: datetime) -> list[Event]:
        query = sa.select(setbacks.c.value).where(setbacks.c.event_at <= now.timestamp())
        with self._engine.connect() as connection:
            values = connection.scalars(query.order_by(setbacks.c.event_at)).all()
        return [event for value in values if (event := read_setback(value).event)]

    def count_refused(self) -> int:
        query = sa.select(sa.func.count()).where(setbacks.c.why == "refused")
        with self._engine.connect() as connection:
            return connection.execute(query).scalar_one()
