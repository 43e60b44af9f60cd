"""The checks that are due. However many events ask for one, it is judged once."""

from collections.abc import Iterable
from datetime import datetime

import sqlalchemy as sa

from flakewarden.bot.ledger.database import Store, batches
from flakewarden.bot.ledger.tables import agenda
from flakewarden.handlers.ports.ledger import Urgency


class DueChecks:
    """The commits whose check has to be judged again, each with a time and an urgency."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, heads: Iterable[str], at: datetime, urgency: Urgency) -> None:
        with self._store.locked() as store:
            for batch in batches(sorted(set(heads))):
                which = store.owns(agenda) & agenda.c.head.in_(batch)
                rows = {head: (int(at.timestamp()), int(urgency)) for head in batch}
                for known in store.read(sa.select(agenda).where(which)):
                    when, how = rows[known.head]
                    rows[known.head] = min(when, known.at), min(how, known.urgency)
                store.write(agenda.delete().where(which))
                store.insert(
                    agenda, [{"head": h, "at": a, "urgency": u} for h, (a, u) in rows.items()]
                )

    def next(self, now: datetime) -> tuple[str, Urgency] | None:
        query = sa.select(agenda).where(self._store.owns(agenda), agenda.c.at <= now.timestamp())
        rows = self._store.read(query.order_by(agenda.c.urgency, agenda.c.at).limit(1))
        return next(((row.head, Urgency(row.urgency)) for row in rows), None)

    def remove(self, head: str) -> None:
        self._store.write(agenda.delete().where(self._store.owns(agenda), agenda.c.head == head))
