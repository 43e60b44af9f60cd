"""The handlers' small records, kept as JSON."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Generic

import sqlalchemy as sa
from pydantic import TypeAdapter

from bot.ledger.database import Store, batches
from bot.ledger.tables import records
from handlers.ledger import Kept
from handlers.records import SHELVES


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


class Shelf(Generic[Kept]):
    def __init__(self, store: Store, kind: type[Kept]) -> None:
        self._store = store
        self._kind: type = kind
        self._layout = SHELVES[kind]
        self._ours = store.owns(records) & (records.c.shelf == self._layout.name)

    def get(self, key: object) -> Kept | None:
        return next(iter(self.some([key])), None)

    def some(self, keys: Iterable[object]) -> list[Kept]:
        wanted = batches([str(key) for key in keys])
        return [record for batch in wanted for record in self._where(records.c.key.in_(batch))]

    def all(self, tag: str | None = None) -> list[Kept]:
        return self._where(sa.true() if tag is None else records.c.tag == tag)

    def starting(self, prefix: str) -> list[Kept]:
        return self._where(sa.func.substr(records.c.tag, 1, len(prefix)) == prefix)

    def put(self, record: Kept) -> None:
        name, key, tag = self._layout.name, str(self._layout.key(record)), self._layout.tag(record)
        row = {"tag": tag, "value": _adapter(self._kind).dump_json(record).decode()}
        with self._store.locked() as store:
            update = records.update().where(self._ours, records.c.key == key)
            if not store.write(update.values(row)):
                store.insert(records, [{"shelf": name, "key": key, **row}])

    def change(self, key: object, edit: Callable[[Kept], Kept]) -> Kept | None:
        with self._store.locked() as store:
            shelf: Shelf[Kept] = Shelf(store, self._kind)
            if (record := shelf.get(key)) is not None:
                shelf.put(record := edit(record))
            return record

    def remove(self, key: object) -> None:
        self._store.write(records.delete().where(self._ours, records.c.key == str(key)))

    def _where(self, condition: sa.ColumnElement[bool]) -> list[Kept]:
        query = sa.select(records.c.key, records.c.value).where(self._ours, condition)
        rows = sorted(self._store.read(query))  # here, since PostgreSQL sorts by its locale
        return [_adapter(self._kind).validate_json(row.value) for row in rows]
