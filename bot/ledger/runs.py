"""Reading runs, and compacting the passing ones."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime

import sqlalchemy as sa
from pydantic import TypeAdapter

from flakewarden.bot.ledger import inventories, tables
from flakewarden.bot.ledger.database import Row, Store, batches
from flakewarden.bot.ledger.tables import failures, passes, runs
from flakewarden.checks.runs.history import Results, Run, is_whole
from flakewarden.checks.runs.lanes import branch_lane
from flakewarden.checks.runs.upload import SCREENING

RUN_JSON = TypeAdapter(Run)


def as_run(row: Row) -> Run:
    return replace(RUN_JSON.validate_json(row.facts), id=row.id)


class Runs:
    """One repository's stored runs. Lists come oldest first."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def where(self, *conditions: sa.ColumnElement[bool], newest: int | None = None) -> list[Run]:
        query = sa.select(runs.c.id, runs.c.facts).where(self._store.owns(runs), *conditions)
        rows = self._store.read(query.order_by(runs.c.id.desc()).limit(newest))
        return [as_run(row) for row in reversed(rows)]

    def by_id(self, ids: Iterable[int]) -> dict[int, Run]:
        return {
            run.id: run
            for batch in batches(sorted(set(ids)))
            for run in self.where(runs.c.id.in_(batch))
        }

    def on(self, head: str) -> list[Run]:
        return self.where(runs.c.head == head, runs.c.variant != SCREENING)

    def screenings(self, head: str) -> list[Run]:
        return self.where(runs.c.head == head, runs.c.variant == SCREENING)

    def alongside(self, run: Run, *, newest: int) -> list[Run]:
        cell = (runs.c.suite == run.suite) & (runs.c.variant == run.variant)
        return self.where(runs.c.lane == run.lane, cell, runs.c.tree != run.tree, newest=newest)

    def first_on(self, branch: str, since: datetime) -> Run | None:
        every = self.where(runs.c.lane == branch_lane(branch))
        return next(
            (run for run in reversed(every) if run.ran_at <= since), next(iter(every), None)
        )

    def newest_id(self) -> int:
        return next((run.id for run in self.where(newest=1)), 0)

    def suites(self) -> list[str]:
        each = sa.select(sa.func.max(runs.c.id)).where(self._store.owns(runs))
        query = sa.select(runs.c.suite).where(runs.c.id.in_(each.group_by(runs.c.suite_key)))
        return sorted(row.suite for row in self._store.read(query))

    def latest_whole(self, suite: str, branch: str) -> list[Run]:
        lane = runs.c.lane == branch_lane(branch)
        by_head = defaultdict(list)
        for run in reversed(self.where(lane, runs.c.suite == suite, newest=200)):
            by_head[run.origin.head].append(run)
        return next((group for group in by_head.values() if is_whole(group)), [])

    def results(self, run: Run) -> Results:
        return self.results_of([run])[run.id]

    def results_of(self, wanted: Collection[Run]) -> dict[int, Results]:
        ids = [run.id for run in wanted]
        listing = {run.id for run in wanted if run.listed}
        failed = defaultdict(set)
        found = {}
        for batch in batches(ids):
            final = sa.select(failures.c.run, failures.c.test).where(~failures.c.retried)
            for row in self._store.read(final.where(failures.c.run.in_(batch))):
                failed[row.run].add(row.test)
            lists = sa.select(runs.c.id, runs.c.inventory, runs.c.skipped)
            for row in self._store.read(lists.where(runs.c.id.in_(batch))):
                found[row.id] = Results(
                    inventory=inventories.load(self._store, row.inventory),
                    skipped=inventories.load(self._store, row.skipped),
                    only_skipped=row.id not in listing,
                    failed=failed[row.id],
                )
        return found

    def nearest(self, run: Run, lanes: Iterable[str], *, newest: int) -> list[Run]:
        cell = (runs.c.suite_key == run.suite) & (runs.c.variant == run.variant)
        places = [runs.c.tree == run.tree, *(runs.c.lane == lane for lane in lanes)]
        return [one for at in places for one in reversed(self.where(cell, at, newest=newest))]

    def compact(self, kept: int, *, heads: Collection[str]) -> int:
        removed = 0
        with self._store.locked() as store:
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
