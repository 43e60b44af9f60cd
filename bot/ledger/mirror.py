"""The failures that every judgement reads, kept in memory between judgements.

Each run and failure carries the revision that last wrote it. So one query finds what any process
has changed since the last judgement, and only those tests are read again.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock

import sqlalchemy as sa
from cachetools import LRUCache

from flakewarden.bot.ledger.failing_rows import (
    AMONG,
    FAILURES,
    OWNER,
    Stored,
    as_failing_rows,
    read_failures,
    run_ids,
)
from flakewarden.bot.ledger.memory import Memory
from flakewarden.bot.ledger.runs import Runs, as_run
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.tables import failures, last_failures, repositories, runs
from flakewarden.checks.identity.ids import without_parameters
from flakewarden.checks.runs.history import History, Run

_MOST_FAILURES = 30_000  # of all repositories together
_MOST_CHANGES = 5_000  # past this, it is quicker to begin again

_OF_FUNCTIONS = (failures.c.repository == OWNER) & failures.c.function.in_(AMONG)
WHOLE = FAILURES.where(_OF_FUNCTIONS)
_TELLING_OR_LAST = FAILURES.where(
    failures.c.number.in_(
        sa.union_all(
            sa.select(failures.c.number).where(_OF_FUNCTIONS, failures.c.telling == sa.true()),
            sa.select(last_failures.c.failure).where(
                last_failures.c.repository == OWNER, last_failures.c.function.in_(AMONG)
            ),
        )
    )
)
_SINCE: sa.BindParameter[int] = sa.bindparam("since")
_CHANGES = sa.union_all(
    sa.select(
        failures.c.revision,
        failures.c.number.label("id"),
        failures.c.test,
        sa.cast(sa.null(), runs.c.facts.type).label("facts"),
    ).where(failures.c.repository == OWNER, failures.c.revision > _SINCE),
    sa.select(runs.c.revision, runs.c.id, sa.null(), runs.c.facts).where(
        runs.c.repository == OWNER, runs.c.revision > _SINCE
    ),
).limit(_MOST_CHANGES)
_REVISION = sa.select(repositories.c.revision).where(repositories.c.id == OWNER)


@dataclass(frozen=True)
class Mirrored:
    """The failures of one test function."""

    stored: list[Stored]
    runs: set[int]
    bases: set[str]  # what the pull requests stood on in which one went away
    histories: list[History]  # without their counts


class Mirror:
    """One repository's mirrored failures."""

    def __init__(self) -> None:
        self.lock = Lock()
        self._revision: int | None = None
        self._functions: dict[tuple[str, bool], Mirrored] = {}  # by name, and `whole`
        self._function_of: dict[int, str] = {}  # by a failure's number
        self._runs: dict[int, Run] = {}

    def __len__(self) -> int:
        return 20 + len(self._function_of) + len(self._runs) // 2

    def read(self, store: Store, functions: Set[str], *, whole: bool) -> list[Mirrored]:
        """With `whole`, all their failures. Otherwise the telling ones, and each case's last."""
        known = self._functions
        if missing := {f for f in functions if (f, whole) not in known}:
            by_function: dict[str, list[Stored]] = {function: [] for function in missing}
            stored = read_failures(store, WHOLE if whole else _TELLING_OR_LAST, missing)
            for one in stored:
                by_function.setdefault(without_parameters(one.test), []).append(one)
            self._read_runs(store, stored)
            for function, own in by_function.items():
                self._keep(function, own, whole=whole)
        return [known[function, whole] for function in functions]

    def with_more(self, store: Store, more: Iterable[Stored]) -> list[History]:
        """The histories of the partly read functions that these failures add to, with them."""
        by_function = defaultdict(list)
        for one in more:
            by_function[without_parameters(one.test)].append(one)
        stored: list[Stored] = []
        for function, own in by_function.items():
            known = self._functions[function, False].stored
            if not {one.number for one in own} <= {one.number for one in known}:
                stored += (*own, *known)
        self._read_runs(store, stored)
        return self._histories(stored)

    def catch_up(self, store: Store) -> None:
        asked = {"owner": store.repository, "since": self._revision}
        changes = None if self._revision is None else store.read(_CHANGES, **asked)
        if changes is None or len(changes) == _MOST_CHANGES:
            found = store.read(_REVISION, owner=store.repository)
            self._revision = found[0].revision if found else None
            self._functions, self._function_of, self._runs = {}, {}, {}
            return
        for row in changes:
            if row.facts is None:  # a strike may have renamed its test
                self._drop(self._function_of.get(row.id, ""))
                self._drop(without_parameters(row.test))
        anew = {row.id: as_run(row) for row in changes if row.facts is not None}
        changed = anew.keys() & self._runs.keys()
        self._runs |= anew
        for (function, whole), known in [*self._functions.items()] if changed else ():
            if not changed.isdisjoint(known.runs):
                self._keep(function, known.stored, whole=whole)
        self._revision = max((row.revision for row in changes), default=self._revision)

    def _read_runs(self, store: Store, stored: list[Stored]) -> None:
        self._runs |= Runs(store).read_by_id(sorted(run_ids(stored) - self._runs.keys()))

    def _keep(self, function: str, stored: list[Stored], *, whole: bool) -> None:
        bases = {one.base for one in stored if one.base}
        histories = self._histories(stored)
        self._functions[function, whole] = Mirrored(stored, run_ids(stored), bases, histories)
        self._function_of.update((one.number, function) for one in stored)

    def _drop(self, function: str) -> None:
        for known in (self._functions.pop((function, whole), None) for whole in (False, True)):
            for one in known.stored if known else ():
                self._function_of.pop(one.number, None)

    def _histories(self, stored: list[Stored]) -> list[History]:
        found = as_failing_rows(stored, self._runs)
        return [History(identity=identity, rows=rows) for identity, rows in found.items()]


_lock = Lock()
_mirrors: LRUCache[Memory, Mirror] = LRUCache(_MOST_FAILURES, len)


@contextmanager
def mirror_of(store: Store) -> Iterator[Mirror]:
    """The repository's mirror, up to date, for one reader at a time."""
    with _lock:
        # What a transaction reads may yet be rolled back.
        mirror = None if store.is_locked else _mirrors.get(store.memory)
    mirror = Mirror() if mirror is None else mirror
    with mirror.lock:
        mirror.catch_up(store)
        yield mirror
        with _lock:
            _mirrors.pop(store.memory, None)
            if not store.is_locked and len(mirror) <= _MOST_FAILURES:
                _mirrors[store.memory] = mirror
