"""Named points in time, such as the one up to which every webhook is known to have come."""

from collections.abc import Collection
from datetime import UTC, datetime

import sqlalchemy as sa

from flakewarden.bot.ledger.database import batches, transaction, upsert
from flakewarden.bot.ledger.tables import marks


class Moments:
    """Points in time by name, which belong to no one repository."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def get(self, name: str) -> datetime | None:
        return self.some([name]).get(name)

    def some(self, names: Collection[str]) -> dict[str, datetime]:
        with self._engine.connect() as connection:
            return {
                name: datetime.fromtimestamp(at, UTC)
                for batch in batches(sorted(names))
                for name, at in connection.execute(sa.select(marks).where(marks.c.name.in_(batch)))
            }

    def put(self, names: Collection[str], at: datetime) -> None:
        with transaction(self._engine) as connection:
            for name in sorted(names):
                upsert(connection, marks, {"name": name, "at": int(at.timestamp())})

    def remove(self, name: str) -> None:
        with transaction(self._engine) as connection:
            connection.execute(marks.delete().where(marks.c.name == name))
