"""Reading runs, and compacting the passing ones."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import NamedTuple

import sqlalchemy as sa
from pydantic import TypeAdapter

from flakewarden.bot.ledger import inventories, tables
from flakewarden.bot.ledger.database import Row, batches
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.tables import failures, passes, runs
from flakewarden.checks.runs.history import Results, Run, is_whole
from flakewarden.checks.runs.lanes import branch_lane

RUN_JSON = TypeAdapter(Run)
# Finer parts than their table, since most runs change neither the suites nor a branch's tests.
OF_PULLS = "runs of pull requests"
SUITES = "suites"
BY_ID = "runs by id"
LISTS = "lists of runs"  # which only a strike or a compaction changes
_ANY = (runs.name, OF_PULLS)
_LISTS = (
    sa.select(*runs.c["id", "inventory", "skipped"], failures.c.test)
    .outerjoin(failures, (failures.c.run == runs.c.id) & ~failures.c.retried)
    .where(runs.c.id.in_(sa.bindparam("ids", expanding=True)))
)
_RUN: sa.BindParameter[int] = sa.bindparam("run")
_TELLS = sa.select(
    sa.exists().where(failures.c.run == _RUN, failures.c.telling)
    | sa.exists().where(failures.c.went_away == _RUN)
    | sa.exists().where(passes.c.run == _RUN)
    | ~sa.exists().where(runs.c.repository == sa.bindparam("ours"), runs.c.id < _RUN)
)


class _Lists(NamedTuple):
    """The digests of a run's two inventories, and the tests that failed in it for good."""

    inventory: str
    skipped: str
    failed: set[str]


def as_run(row: Row) -> Run:
    return replace(RUN_JSON.validate_json(row.facts), id=row.id)


def part_of(run: Run) -> str:
    """The part that a write of this run changes, unless it moves the run to another lane."""
    return runs.name if run.origin.pull is None else OF_PULLS


class Runs:
    """One repository's stored runs. Lists come oldest first."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def where(self, *conditions: sa.ColumnElement[bool], newest: int | None = None) -> list[Run]:
        query = sa.select(runs.c.id, runs.c.facts).where(self._store.owns(runs), *conditions)
        rows = self._store.read(query.order_by(runs.c.id.desc()).limit(newest))
        return [as_run(row) for row in reversed(rows)]

    def get(self, id: int) -> Run | None:
        return self.by_id([id]).get(id)

    def by_id(self, ids: Iterable[int]) -> dict[int, Run]:
        return self._store.memory.each(BY_ID, sorted(set(ids)), self.read_by_id)

    def read_by_id(self, ids: list[int]) -> dict[int, Run]:
        return {run.id: run for batch in batches(ids) for run in self.where(runs.c.id.in_(batch))}

    def rewrite(self, run: Run, **columns: str) -> None:
        """Stores a run's new facts, with the columns that follow from them."""
        update = runs.update().where(runs.c.id == run.id)
        with self._store.locked() as store:
            store.write(
                update.values(facts=RUN_JSON.dump_json(run).decode(), **columns), part=part_of(run)
            )
            store.wrote(BY_ID, run.id, run)

    def on(self, head: str) -> list[Run]:
        return [run for run in self._all_on(head) if not run.is_screening]

    def screenings(self, head: str) -> list[Run]:
        return [run for run in self._all_on(head) if run.is_screening]

    def _all_on(self, head: str) -> list[Run]:
        return self._store.recall(_ANY, ("runs on", head), lambda: self.where(runs.c.head == head))

    def alongside(self, run: Run, *, newest: int) -> list[Run]:
        cell = (runs.c.suite == run.suite) & (runs.c.variant == run.variant)
        return self.where(runs.c.lane == run.lane, cell, runs.c.tree != run.tree, newest=newest)

    def first_on(self, branch: str, since: datetime) -> Run | None:
        every = self.where(runs.c.lane == branch_lane(branch))
        return next(
            (run for run in reversed(every) if run.ran_at <= since), next(iter(every), None)
        )

    def tells(self, run: Run) -> bool:
        return bool(self._store.read(_TELLS, ours=self._store.repository, run=run.id)[0][0])

    def newest_id(self) -> int:
        [(newest,)] = self._store.read(
            sa.select(sa.func.max(runs.c.id)).where(self._store.owns(runs))
        )
        return newest or 0

    def suites(self) -> list[str]:
        return [*self._store.recall([SUITES], SUITES, self._read_suites)]

    def _read_suites(self) -> list[str]:
        each = sa.select(sa.func.max(runs.c.id)).where(self._store.owns(runs))
        query = sa.select(runs.c.suite).where(runs.c.id.in_(each.group_by(runs.c.suite_key)))
        return sorted(row.suite for row in self._store.read(query))

    def latest_whole(self, suite: str, branch: str) -> list[Run]:
        read = partial(self._read_latest_whole, suite, branch)
        return [*self._store.recall([runs.name], ("latest whole", suite, branch), read)]

    def _read_latest_whole(self, suite: str, branch: str) -> list[Run]:
        lane = runs.c.lane == branch_lane(branch)
        by_head = defaultdict(list)
        for run in reversed(self.where(lane, runs.c.suite == suite, newest=200)):
            by_head[run.origin.head].append(run)
        return next((group for group in by_head.values() if is_whole(group)), [])

    def results(self, run: Run) -> Results:
        return self.results_of([run])[run.id]

    def results_of(self, wanted: Collection[Run]) -> dict[int, Results]:
        found = self._store.memory.each(LISTS, [run.id for run in wanted], self._read_lists)
        return {
            run.id: Results(
                inventory=inventories.load(self._store, lists.inventory),
                skipped=inventories.load(self._store, lists.skipped),
                only_skipped=not run.listed,
                failed=lists.failed,
            )
            for run in wanted
            if (lists := found.get(run.id))
        }

    def _read_lists(self, ids: list[int]) -> dict[int, _Lists]:
        found: dict[int, _Lists] = {}
        for batch in batches(ids):
            for id, inventory, skipped, test in self._store.read(_LISTS, ids=batch):
                lists = found.setdefault(id, _Lists(inventory, skipped, set()))
                lists.failed.update([] if test is None else [test])
        return found

    def nearest(self, run: Run, lanes: Iterable[str], *, newest: int) -> list[Run]:
        cell = (runs.c.suite_key == run.suite) & (runs.c.variant == run.variant)
        places = [runs.c.tree == run.tree, *(runs.c.lane == lane for lane in lanes)]
        return [one for at in places for one in reversed(self.where(cell, at, newest=newest))]

    def compact(self, kept: int, *, heads: Collection[str]) -> int:
        removed = 0
        with self._store.locked() as store:
            for part in (BY_ID, LISTS, SUITES):
                store.changes(part)
            for suite in Runs(store).suites():
                removed += _compact(store, suite, kept, heads)
            lists = tables.inventories
            used = sa.union(
                sa.select(runs.c.inventory).where(store.owns(runs)),
                sa.select(runs.c.skipped).where(store.owns(runs)),
            )
            store.write(lists.delete().where(store.owns(lists), lists.c.digest.not_in(used)))
        return removed


def _compact(store: Store, suite: str, kept: int, heads: Collection[str]) -> int:
    ours = store.owns(runs) & (runs.c.suite_key == suite)
    newest = sa.select(runs.c.id).where(ours).order_by(runs.c.id.desc()).limit(kept)
    spare = sa.select(runs.c.id, runs.c.head).where(
        ours,
        runs.c.id.not_in(newest),
        ~sa.exists().where(failures.c.run == runs.c.id),
        ~sa.exists().where(failures.c.went_away == runs.c.id),
        ~sa.exists().where(passes.c.run == runs.c.id),
    )
    ids = [row.id for row in store.read(spare) if row.head not in heads]
    return sum(store.write(runs.delete().where(runs.c.id.in_(batch))) for batch in batches(ids))
