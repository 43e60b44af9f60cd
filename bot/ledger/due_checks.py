"""The checks that are due. However many events ask for one, it is judged once."""

from collections.abc import Iterable
from datetime import datetime
from functools import cache, partial

import sqlalchemy as sa

from flakewarden.bot.ledger.database import insert_into
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.tables import agenda
from flakewarden.handlers.ports.ledger import Urgency

_OURS = agenda.c.repository == sa.bindparam("owner")
_TURN = sa.case((agenda.c.at <= sa.bindparam("now"), agenda.c.urgency), else_=len(Urgency))
_NEXT = sa.select(agenda).where(_OURS).order_by(_TURN, agenda.c.at).limit(1)
_REMOVE = agenda.delete().where(_OURS, agenda.c.head == sa.bindparam("wanted"))


@cache
def _add(dialect: str) -> sa.Insert:
    insert = insert_into(dialect, agenda)
    least = sa.func.min if dialect == "sqlite" else sa.func.least
    sooner = {name: least(agenda.c[name], insert.excluded[name]) for name in ("at", "urgency")}
    return insert.on_conflict_do_update(index_elements=agenda.primary_key, set_=sooner)


class DueChecks:
    """The commits whose check has to be judged again, each with a time and an urgency."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, heads: Iterable[str], at: datetime, urgency: Urgency) -> None:
        store = self._store
        row = {"repository": store.repository, "at": int(at.timestamp()), "urgency": int(urgency)}
        store.write(_add(store.engine.name), [{"head": one, **row} for one in sorted(set(heads))])

    def next(self, now: datetime) -> tuple[str, Urgency] | None:
        store, moment = self._store, int(now.timestamp())
        read = partial(store.read, _NEXT, owner=store.repository, now=moment)
        known, rows = store.recall([agenda.name], "next check", lambda: (moment, read()))
        # It is the first of those that were due then, or else the soonest to come.
        if rows and known != moment and (rows[0].at <= moment or moment < known):
            rows = read()
        return next(((row.head, Urgency(row.urgency)) for row in rows if row.at <= moment), None)

    def remove(self, head: str) -> None:
        self._store.write(_REMOVE, [{"owner": self._store.repository, "wanted": head}])
