"""The handlers' small records, kept as JSON."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, Generic

import sqlalchemy as sa
from pydantic import TypeAdapter

from flakewarden.bot.ledger.database import batches, insert_into
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.tables import records
from flakewarden.handlers.ports.ledger import Stored
from flakewarden.handlers.ports.records import RECORD_KINDS

# Built once: an event takes dozens of these calls, and building one costs more than running it.
_OURS = (records.c.repository == sa.bindparam("owner")) & (records.c.shelf == sa.bindparam("name"))
_THIS = records.c.key == sa.bindparam("wanted")
_ALL = sa.select(records.c.key, records.c.value).where(_OURS)
_FIRST = _ALL.order_by(records.c.key).limit(1)
_SOME = _ALL.where(records.c.key.in_(sa.bindparam("wanted", expanding=True)))
_TAGGED = _ALL.where(records.c.tag == sa.bindparam("wanted"))
_STARTING = _ALL.where(
    sa.func.substr(records.c.tag, 1, sa.bindparam("length", type_=sa.Integer))
    == sa.bindparam("wanted")
)
_DELETE = records.delete().where(_OURS, _THIS)


@cache
def json_of(kind: type) -> TypeAdapter[Any]:
    """What reads and writes a stored class as JSON. Building one is slow."""
    return TypeAdapter(kind)


@cache
def _upsert(dialect: str) -> sa.Insert:
    insert = insert_into(dialect, records)
    anew = {name: insert.excluded[name] for name in ("tag", "value")}
    return insert.on_conflict_do_update(index_elements=records.primary_key, set_=anew)


class Records(Generic[Stored]):
    """One repository's records of one kind, found by key or by tag."""

    def __init__(self, store: Store, kind: type[Stored]) -> None:
        self._store = store
        self._type: type = kind
        self._kind = RECORD_KINDS[kind]
        self._ours = {"owner": store.repository, "name": self._kind.name}
        self._part = f"records: {self._kind.name}"

    def get(self, key: object) -> Stored | None:
        return next(iter(self.some([key])), None)

    def some(self, keys: Iterable[object]) -> list[Stored]:
        wanted = sorted({str(key) for key in keys})
        return [*self._store.memory.each(self._part, wanted, self._by_key).values()]

    def all(self, tag: str | None = None) -> list[Stored]:
        return self._listed(_ALL) if tag is None else self._listed(_TAGGED, wanted=tag)

    def first(self) -> Stored | None:
        return next(iter(self._listed(_FIRST)), None)

    def starting(self, prefix: str) -> list[Stored]:
        return self._listed(_STARTING, length=len(prefix), wanted=prefix)

    def put(self, record: Stored) -> None:
        key, value = str(self._kind.key(record)), json_of(self._type).dump_json(record).decode()
        found_by = {"shelf": self._kind.name, "key": key, "tag": self._kind.tag(record)}
        with self._store.locked() as store:
            row = {"repository": store.repository, **found_by, "value": value}
            store.write(_upsert(store.engine.name), [row], part=self._part)
            store.wrote(self._part, key, json_of(self._type).validate_json(value))

    def change(self, key: object, edit: Callable[[Stored], Stored]) -> Stored | None:
        with self._store.locked() as store:
            locked: Records[Stored] = Records(store, self._type)
            if (record := locked.get(key)) is not None:
                locked.put(record := edit(record))
            return record

    def remove(self, key: object) -> None:
        with self._store.locked() as store:
            store.write(_DELETE, [{"wanted": str(key), **self._ours}], part=self._part)
            store.wrote(self._part, str(key), None)

    def _by_key(self, keys: list[str]) -> dict[str, Stored]:
        found = (one for batch in batches(keys) for one in self._read(_SOME, wanted=batch))
        return {str(self._kind.key(record)): record for record in found}

    def _listed(self, query: sa.Executable, **values: object) -> list[Stored]:
        asked = self._part, query, *values.values()
        return [*self._store.recall([self._part], asked, partial(self._read, query, **values))]

    def _read(self, query: sa.Executable, **values: object) -> list[Stored]:
        # Sorted here, since PostgreSQL would sort by its locale.
        rows = sorted(self._store.read(query, **self._ours, **values))
        return [json_of(self._type).validate_json(row.value) for row in rows]
