"""Tests' histories: whole, or only the rows that one verdict can turn on."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Set
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from flakewarden.bot.ledger.database import Row, Store, batches
from flakewarden.bot.ledger.runs import Runs
from flakewarden.bot.ledger.tables import failures, holdings, last_failures, passes, runs, tallies
from flakewarden.checks.identity.ids import without_parameters
from flakewarden.checks.runs.history import FailingRow, History, Identity, Toll
from flakewarden.checks.runs.lanes import branch_lane, pull_lane
from flakewarden.handlers.ports.history_filter import HistoryFilter

COUNTS = (tallies.c.runs - tallies.c.failed, *tallies.c["flakes", "pulls_blocked", "seconds_lost"])

_SIGNED = ("headline", "digest", "location", "wording", "assertion", "has_text")
_SHOWN = ("id", "file", "blob", "line", "ambiguous", *_SIGNED)
_ROWS = sa.select(*failures.c[("number", "run", "test", "went_away", "base", "open_in", *_SHOWN)])


def read_histories(
    store: Store, names: Iterable[str], wanted: HistoryFilter | None
) -> list[History]:
    """The histories of the watched tests and the named ones. Those named are always whole."""
    query = sa.select(*tallies.c["suite", "test"], *COUNTS).where(store.owns(tallies))
    counts = {Identity(suite, test): counted(*rest) for suite, test, *rest in store.read(query)}
    named, watched = functions_of(names), {without_parameters(test) for _, test in counts}
    if wanted:
        rows = _filtered_rows(store, wanted, named, (watched | functions_of(wanted.also)) - named)
    else:
        rows = _rows_of(store, named | watched)
    found = _as_failing_rows(store, rows)
    return [
        History(identity=identity, rows=tuple(found.get(identity, ())), passed=passed, toll=toll)
        for identity in sorted({*counts, *found})
        for passed, toll in [counts.get(identity, (0, Toll()))]
    ]


@lru_cache(1024)
def counted(passed: int | None, *toll: int | None) -> tuple[int, Toll]:
    """A test's passes and toll, from the columns of `COUNTS`."""
    flakes, pulls, seconds = (number or 0 for number in toll)
    return passed or 0, Toll(flakes=flakes, pulls_blocked=pulls, seconds_lost=seconds)


def possible_flakes(store: Store, suite: str, tests: Set[str]) -> dict[str, list[FailingRow]]:
    """These tests' failures that may be flakes: the open ones, and any like a telling one."""
    functions, other = set(map(without_parameters, tests)), failures.alias()
    alike = sa.exists().where(
        other.c.repository == failures.c.repository,
        other.c.function == failures.c.function,
        other.c.telling == sa.true(),
        other.c.location == failures.c.location,
    )
    rows = _rows_of(store, functions, failures.c.open_in.is_not(None) | alike)
    found = _as_failing_rows(store, [row for row in rows if row.test in tests])
    return {identity.test: rows for identity, rows in found.items() if identity.suite == suite}


def _as_failing_rows(store: Store, rows: list[Row]) -> dict[Identity, list[FailingRow]]:
    rows = sorted({row[0]: row for row in rows}.values(), key=lambda row: row[0])
    passing = _passes(store, [row[0] for row in rows])
    run_of = Runs(store).by_id(
        id for number, run, _, away, *_ in rows for id in (run, away, *passing[number]) if id
    )
    failed_on = {(run_of[run].commit, test) for _, run, test, *_ in rows}
    found: dict[Identity, list[FailingRow]] = {}
    for number, run, test, went_away, base, open_in, *shown in rows:
        # Known only now: the base's own run may have come in after the pull request's.
        inherited = (base, test) in failed_on
        found.setdefault(Identity(run_of[run].suite, test), []).append(
            FailingRow(
                run=run_of[run],
                passes=tuple(run_of[id] for id in passing[number]),
                went_away=None if inherited else run_of.get(went_away),
                ended=open_in is None,
                **dict(zip(_SHOWN, shown, strict=True)),
            )
        )
    return found


def functions_of(names: Iterable[str]) -> set[str]:
    """The names without parameters, each also without the suite that may be in front of it."""
    return {without_parameters(form) for name in names for form in (name, name.partition(":")[2])}


def _filtered_rows(
    store: Store, wanted: HistoryFilter, whole: set[str], others: set[str]
) -> list[Row]:
    """Every row of the `whole` functions, and the rows of the others that the filter keeps."""
    query = sa.select(*last_failures.c["suite", "test", "failure"]).where(store.owns(last_failures))
    last = _among(store, query, last_failures.c.function, others)
    moved = (test for suite, test, _ in last if wanted.is_moved(Identity(suite, test)))
    rows = _rows_of(store, whole | set(map(without_parameters, moved)))
    if not last:
        return rows
    telling = _rows_of(store, others, failures.c.telling == sa.true())
    # A failure on the base says that one which went away was not the pull request's own.
    heads, trees = {wanted.commit, *(row.base for row in telling if row.base)}, set[str]()
    if leased := others & functions_of(wanted.also):  # it may have come broken from the base
        heads |= {run.origin.base for run in Runs(store).on(wanted.commit) if run.origin.base}
        rows += _latest_open(store, leased, branch_lane(wanted.branch))
    ours = sa.select(runs.c.id).where(store.owns(runs))
    near: list[Row] = []
    if wanted.pull:
        held = sa.select(holdings.c.object).where(holdings.c.pull == wanted.pull)
        trees = {id for (id,) in store.read(held.where(store.owns(holdings)))}
        near += store.read(ours.where(runs.c.lane == pull_lane(wanted.pull)))
    near += _among(store, ours, runs.c.head, heads | trees)
    near += _among(store, ours, runs.c.tree, trees)
    nearby = _among(store, _ROWS, failures.c.run, {id for (id,) in near})
    rows += [*telling, *(row for row in nearby if without_parameters(row.test) in others)]
    missing = {number for *_, number in last} - {row[0] for row in rows}
    return rows + _among(store, _ROWS, failures.c.number, missing)


def _latest_open(store: Store, functions: set[str], lane: str) -> list[Row]:
    """For each wording, the lane's latest failure since which its test has not passed."""
    latest = sa.select(sa.func.max(failures.c.number)).group_by(*failures.c["test", "wording"])
    latest = latest.where(store.owns(failures), failures.c.open_in == lane)
    numbers = [number for (number,) in _among(store, latest, failures.c.function, functions)]
    return _among(store, _ROWS, failures.c.number, numbers)


def _rows_of(store: Store, functions: set[str], *conditions: sa.ColumnElement[bool]) -> list[Row]:
    query = _ROWS.where(store.owns(failures), *conditions)
    return _among(store, query, failures.c.function, functions)


def _passes(store: Store, numbers: Collection[int]) -> dict[int, list[int]]:
    query = sa.select(passes.c.failure, passes.c.run).order_by(passes.c.run)
    found = defaultdict(list)
    for failure, run in _among(store, query, passes.c.failure, numbers):
        found[failure].append(run)
    return found


def _among(
    store: Store,
    query: sa.Select[*tuple[Any, ...]],
    column: sa.Column[Any],
    values: Collection[Any],
) -> list[Row]:
    return [
        row
        for batch in batches(sorted(values))
        for row in store.read(query.where(column.in_(batch)))
    ]
