"""How often each watched test has run and failed."""

from collections import Counter
from collections.abc import Set

import sqlalchemy as sa

from flakewarden.bot.ledger import inventories
from flakewarden.bot.ledger.database import Store, batches
from flakewarden.bot.ledger.tables import failures, runs, tallies
from flakewarden.checks.identity.ids import is_outside
from flakewarden.checks.identity.inventory import Inventory
from flakewarden.checks.runs.history import Results, Run
from flakewarden.checks.runs.upload import Upload

_RUNS_COUNTED_BACK = 200


def count(store: Store, run: Run, upload: Upload) -> None:
    """Adds a run to the counts of the watched tests that it executed."""
    if not (watched := _watched(store, run.suite)):
        return
    failing = {failure.test for failure in upload.failures}
    executed = watched.intersection(upload.passed) | (watched & failing)
    if groups := [name for name in watched if is_outside(name)]:
        passed = Inventory(upload.passed)
        executed.update(name for name in groups if any(passed.in_group(name)))
    which = (tallies.c.suite_key == run.suite) & (tallies.c.test_key == sa.bindparam("name"))
    more = {"runs": tallies.c.runs + 1, "failed": tallies.c.failed + sa.bindparam("more")}
    store.write(
        tallies.update().where(store.owns(tallies), which).values(more),
        [{"name": t, "more": int(t in failing)} for t in executed],
    )


def begin(store: Store, suite: str, tests: Set[str]) -> None:
    """Starts to watch these tests, with their counts in the suite's latest runs."""
    if not tests or not (new := tests - _watched(store, suite)):
        return
    lists = sa.select(runs.c.id, runs.c.inventory, runs.c.skipped).order_by(runs.c.id.desc())
    lists = lists.where(store.owns(runs), runs.c.suite_key == suite).limit(_RUNS_COUNTED_BACK)
    latest = store.read(lists)
    ran: Counter[str] = Counter()
    for (listed, skipped), times in Counter(tuple(digests) for _, *digests in latest).items():
        results = Results(
            inventory=inventories.load(store, listed), skipped=inventories.load(store, skipped)
        )
        ran.update(dict.fromkeys(filter(results.executed, new), times))
    failing = sa.select(failures.c.run, failures.c.test).distinct()
    failing = failing.where(failures.c.run.in_([run.id for run in latest]))
    failed = Counter(
        row.test
        for batch in batches(sorted(new))
        for row in store.read(failing.where(failures.c.test.in_(batch)))
    )
    rows = [{"test_key": t, "test": t, "runs": ran[t], "failed": failed[t]} for t in new]
    store.insert(tallies, [{"suite_key": suite, "suite": suite, **row} for row in rows])


def _watched(store: Store, suite: str) -> set[str]:
    query = sa.select(tallies.c.test).where(store.owns(tallies), tallies.c.suite_key == suite)
    return {row.test for row in store.read(query)}
