"""The handlers' small records, kept as JSON."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Generic

import sqlalchemy as sa
from pydantic import TypeAdapter

from flakewarden.bot.ledger.database import Store, batches
from flakewarden.bot.ledger.tables import records
from flakewarden.handlers.ports.ledger import Stored
from flakewarden.handlers.ports.records import RECORD_KINDS

# Built once: an event takes dozens of these calls, and building one costs more than running it.
_OURS = (records.c.repository == sa.bindparam("owner")) & (records.c.shelf == sa.bindparam("name"))
_THIS = records.c.key == sa.bindparam("wanted")
_ALL = sa.select(records.c.key, records.c.value).where(_OURS)
_FIRST = _ALL.order_by(records.c.key).limit(1)
_ONE = _ALL.where(_THIS)
_SOME = _ALL.where(records.c.key.in_(sa.bindparam("wanted", expanding=True)))
_TAGGED = _ALL.where(records.c.tag == sa.bindparam("wanted"))
_STARTING = _ALL.where(
    sa.func.substr(records.c.tag, 1, sa.bindparam("length", type_=sa.Integer))
    == sa.bindparam("wanted")
)
_UPDATE = records.update().where(_OURS, _THIS)
_DELETE = records.delete().where(_OURS, _THIS)


@cache
def json_of(kind: type) -> TypeAdapter[Any]:
    """What reads and writes a stored class as JSON. Building one is slow."""
    return TypeAdapter(kind)


class Records(Generic[Stored]):
    """One repository's records of one kind, found by key or by tag."""

    def __init__(self, store: Store, kind: type[Stored]) -> None:
        self._store = store
        self._type: type = kind
        self._kind = RECORD_KINDS[kind]
        self._ours = {"owner": store.repository, "name": self._kind.name}

    def get(self, key: object) -> Stored | None:
        return next(iter(self._read(_ONE, wanted=str(key))), None)

    def some(self, keys: Iterable[object]) -> list[Stored]:
        wanted = batches([str(key) for key in keys])
        return [record for batch in wanted for record in self._read(_SOME, wanted=batch)]

    def all(self, tag: str | None = None) -> list[Stored]:
        return self._read(_ALL) if tag is None else self._read(_TAGGED, wanted=tag)

    def first(self) -> Stored | None:
        return next(iter(self._read(_FIRST)), None)

    def starting(self, prefix: str) -> list[Stored]:
        return self._read(_STARTING, length=len(prefix), wanted=prefix)

    def put(self, record: Stored) -> None:
        name, key, tag = self._kind.name, str(self._kind.key(record)), self._kind.tag(record)
        row = {"tag": tag, "value": json_of(self._type).dump_json(record).decode()}
        with self._store.locked() as store:
            if not store.write(_UPDATE, [{"wanted": key, **self._ours, **row}]):
                store.insert(records, [{"shelf": name, "key": key, **row}])

    def change(self, key: object, edit: Callable[[Stored], Stored]) -> Stored | None:
        with self._store.locked() as store:
            locked: Records[Stored] = Records(store, self._type)
            if (record := locked.get(key)) is not None:
                locked.put(record := edit(record))
            return record

    def remove(self, key: object) -> None:
        self._store.write(_DELETE, [{"wanted": str(key), **self._ours}])

    def _read(self, query: sa.Executable, **values: object) -> list[Stored]:
        # Sorted here, since PostgreSQL would sort by its locale.
        rows = sorted(self._store.read(query, **self._ours, **values))
        return [json_of(self._type).validate_json(row.value) for row in rows]
