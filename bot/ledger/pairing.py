"""Noting the passes that contradict a failure on its own tree."""

from collections.abc import Iterable
from hashlib import sha256

import sqlalchemy as sa

from flakewarden.bot.ledger import tallies
from flakewarden.bot.ledger.database import batches
from flakewarden.bot.ledger.runs import Runs
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.tables import failures, passes, runs
from flakewarden.checks.runs.history import Run
from flakewarden.checks.suspects.cells import Cells

_RUNS_LOOKED_BACK = 50
_ATTEMPTS_LOOKED_BACK = 3


def pair(store: Store, run: Run, *, succeeded: bool = False) -> bool:
    """Notes each failure and pass of one test on this run's tree, and returns whether any is new.

    `succeeded` says that every job of its CI attempt has ended green.
    """
    cell = [runs.c.tree == run.tree, runs.c.suite == run.suite, runs.c.variant == run.variant]
    ours = sa.select(runs.c.id).where(store.owns(runs), *cell)
    columns = failures.c["number", "run", "test", "retried"]
    rows = store.read(sa.select(*columns).where(failures.c.run.in_(ours)))
    if not rows:
        return False
    siblings = {one.id: one for one in Runs(store).where(*cell)}
    known = [*siblings.values(), *_latest_attempts(store, run)]
    cells = Cells(known, Runs(store).results_of(known), run.attempt if succeeded else None)
    pairs = {
        (row.number, _source(other)): (row, other)
        for row in rows
        for other in (reversed(siblings.values()) if row.run == run.id else [run])
        if (row.retried and row.run == other.id)
        or cells.passed_where_it_failed(row.test, siblings[row.run], other)
    }
    for noted in _known_passes(store, (number for number, _ in pairs)):
        pairs.pop(noted, None)
    store.write(
        passes.insert(),
        [
            {"failure": number, "source": source, "run": other.id}
            for (number, source), (_, other) in pairs.items()
        ],
    )
    for batch in batches([number for number, _ in pairs]):
        store.write(failures.update().where(failures.c.number.in_(batch)).values(telling=True))
    settled = [row.number for row, other in pairs.values() if not other.fork or other.id == row.run]
    for batch in batches(settled):
        store.write(failures.update().where(failures.c.number.in_(batch)).values(open_in=None))
    tallies.begin(store, run.suite, paired := {row.test for row, _ in pairs.values()})
    tallies.take_toll(store, run.suite, paired | {row.test for row in rows if row.run == run.id})
    return bool(pairs)


def _latest_attempts(store: Store, run: Run) -> list[Run]:
    """Runs on other trees, which show how many jobs are yet to report on this one."""
    if not run.instance:
        return []
    cell = runs.c.suite_key == run.suite, runs.c.variant == run.variant, runs.c.tree != run.tree
    latest = [one for one in Runs(store).where(*cell, newest=_RUNS_LOOKED_BACK) if not one.fork]
    attempts = [*dict.fromkeys(one.attempt for one in reversed(latest))][:_ATTEMPTS_LOOKED_BACK]
    return [one for one in latest if one.attempt in attempts]


def _source(run: Run) -> str:
    """A digest of where a pass came from. Two from one source have one scope, so one is enough."""
    return sha256(f"{run.lane} {run.origin.head}".encode()).hexdigest()[:32]


def _known_passes(store: Store, numbers: Iterable[int]) -> list[tuple[int, str]]:
    return [
        (row.failure, row.source)
        for batch in batches(sorted(set(numbers)))
        for row in store.read(sa.select(passes).where(passes.c.failure.in_(batch)))
    ]
