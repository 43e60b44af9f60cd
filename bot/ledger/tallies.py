"""How often each watched test has run and failed, and the toll of its flakes."""

from collections import Counter, defaultdict
from collections.abc import Set

import sqlalchemy as sa

from flakewarden.bot.ledger import inventories
from flakewarden.bot.ledger.database import batches
from flakewarden.bot.ledger.histories import COUNTED, possible_flakes
from flakewarden.bot.ledger.runs import Runs, as_run
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.tables import failures, runs, tallies
from flakewarden.checks.identity.ids import is_outside
from flakewarden.checks.identity.inventory import Inventory
from flakewarden.checks.runs.history import Results, Run
from flakewarden.checks.runs.tolls import toll_of
from flakewarden.checks.runs.upload import Upload

_RUNS_COUNTED_BACK = 200


def count(store: Store, run: Run, upload: Upload) -> None:
    """Adds a run to the counts of the watched tests that it executed. A fork's adds nothing."""
    if run.fork or not (watched := _watched(store, run.suite)):
        return
    failing = {failure.test for failure in upload.failures}
    executed = {*watched.intersection(upload.passed), *watched & failing}
    if groups := [name for name in watched if is_outside(name)]:
        passed = Inventory(upload.passed)
        executed.update(name for name in groups if any(passed.in_group(name)))
    _add(store, run.suite, executed, failing, 1)


def uncount(store: Store, run: Run) -> None:
    """Takes back a run that has turned out to be a fork's."""
    executed = set(filter(Runs(store).results(run).executed, _watched(store, run.suite)))
    failing = sa.select(failures.c.test).where(failures.c.run == run.id)
    _add(store, run.suite, executed, {test for (test,) in store.read(failing)}, -1)


def begin(store: Store, suite: str, tests: Set[str]) -> None:
    """Starts to watch these tests, with their counts in the suite's latest runs."""
    if not tests or not (new := tests - _watched(store, suite)):
        return
    lists = sa.select(*runs.c["id", "facts", "inventory", "skipped"]).order_by(runs.c.id.desc())
    lists = lists.where(store.owns(runs), runs.c.suite_key == suite).limit(_RUNS_COUNTED_BACK)
    latest = [row for row in store.read(lists) if not as_run(row).fork]
    ran: Counter[str] = Counter()
    for (listed, skipped), times in Counter((it.inventory, it.skipped) for it in latest).items():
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


def take_toll(store: Store, suite: str, tests: Set[str]) -> None:
    """Works out the toll of those that are watched, once news of their failures has come."""
    if tests and (watched := tests & _watched(store, suite)):
        found = possible_flakes(store, suite, watched)
        rows = [{"name": test, **vars(toll_of(found.get(test, ())))} for test in watched]
        store.write(_update(store, suite), rows, part=COUNTED)


def take_missing_tolls(engine: sa.Engine) -> None:
    """Works out the tolls that an older release did not keep."""
    query = sa.select(*tallies.c["repository", "suite", "test"]).where(tallies.c.flakes.is_(None))
    missing = defaultdict(set)
    with engine.connect() as connection:
        for repository, suite, test in connection.execute(query):
            missing[repository, suite].add(test)
    for (repository, suite), tests in missing.items():
        with Store(engine, repository).locked() as store:
            take_toll(store, suite, tests)


def _add(store: Store, suite: str, executed: Set[str], failing: Set[str], times: int) -> None:
    more = {"runs": tallies.c.runs + times, "failed": tallies.c.failed + sa.bindparam("more")}
    rows = [{"name": test, "more": times * (test in failing)} for test in executed]
    store.write(_update(store, suite).values(more), rows, part=COUNTED)


def _update(store: Store, suite: str) -> sa.Update:
    which = (tallies.c.suite_key == suite) & (tallies.c.test_key == sa.bindparam("name"))
    return tallies.update().where(store.owns(tallies), which)


def _watched(store: Store, suite: str) -> frozenset[str]:
    def read() -> frozenset[str]:
        query = sa.select(tallies.c.test).where(store.owns(tallies), tallies.c.suite_key == suite)
        return frozenset(test for (test,) in store.read(query))

    return store.recall([tallies.name], ("watched", suite), read)
