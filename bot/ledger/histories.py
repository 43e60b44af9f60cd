"""Tests' histories: whole, or only the rows that one verdict can turn on."""

from collections.abc import Iterable, Set
from dataclasses import replace
from functools import lru_cache, partial

import sqlalchemy as sa

from flakewarden.bot.ledger.failing_rows import (
    AMONG,
    FAILURES,
    OWNER,
    Stored,
    as_failing_rows,
    read_failures,
    run_ids,
)
from flakewarden.bot.ledger.mirror import WHOLE, mirror_of
from flakewarden.bot.ledger.runs import Runs
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.tables import failures, holdings, runs, tallies
from flakewarden.checks.identity.ids import without_parameters
from flakewarden.checks.runs.history import FailingRow, History, Identity, Toll
from flakewarden.checks.runs.lanes import branch_lane, pull_lane
from flakewarden.handlers.ports.history_filter import HistoryFilter

COUNTED = "counts"  # the part of the tallies that changes with every run
COUNTS = (tallies.c.runs - tallies.c.failed, *tallies.c["flakes", "pulls_blocked", "seconds_lost"])

_COUNTS = sa.select(*tallies.c["suite", "test"], *COUNTS).where(tallies.c.repository == OWNER)
_other = failures.alias()
_POSSIBLE_FLAKES = WHOLE.where(
    failures.c.open_in.is_not(None)
    | sa.exists().where(
        _other.c.repository == failures.c.repository,
        _other.c.function == failures.c.function,
        _other.c.telling == sa.true(),
        _other.c.location == failures.c.location,
    )
)
_OUR_RUNS = sa.select(runs.c.id).where(runs.c.repository == OWNER)
_HELD = sa.select(holdings.c.object).where(
    holdings.c.repository == OWNER, holdings.c.pull == sa.bindparam("pull")
)
_NEAR = FAILURES.where(
    failures.c.run.in_(
        sa.union_all(
            _OUR_RUNS.where(runs.c.head.in_(AMONG)),
            _OUR_RUNS.where(runs.c.lane == sa.bindparam("lane")),
            _OUR_RUNS.where(runs.c.head.in_(_HELD)),
            _OUR_RUNS.where(runs.c.tree.in_(_HELD)),
        )
    )
)
# For each wording, a lane's latest failure since which its test has not passed.
_LATEST_OPEN = FAILURES.where(
    failures.c.number.in_(
        sa.select(sa.func.max(_other.c.number))
        .where(_other.c.repository == OWNER, _other.c.open_in.in_(AMONG))
        .group_by(*_other.c["test", "wording"])
    )
)


def read_histories(
    store: Store, names: Iterable[str], wanted: HistoryFilter | None
) -> list[History]:
    """The histories of the watched tests and the named ones. Those named are always whole."""
    counts = store.recall([tallies.name, COUNTED], COUNTED, partial(_read_counts, store))
    named, watched = functions_of(names), {without_parameters(test) for _, test in counts}
    if wanted:
        found = _filtered(store, wanted, named, (watched | functions_of(wanted.also)) - named)
    else:
        rows = _failing_rows(store, read_failures(store, WHOLE, named | watched))
        found = {identity: History(identity=identity, rows=own) for identity, own in rows.items()}
    return [
        replace(found.get(identity) or History(identity=identity), passed=passed, toll=toll)
        for identity in sorted({*counts, *found})
        for passed, toll in [counts.get(identity) or counted(0, 0, 0, 0)]
    ]


@lru_cache(1024)
def counted(passed: int | None, *toll: int | None) -> tuple[int, Toll]:
    """A test's passes and toll, from the columns of `COUNTS`."""
    flakes, pulls, seconds = (number or 0 for number in toll)
    return passed or 0, Toll(flakes=flakes, pulls_blocked=pulls, seconds_lost=seconds)


def possible_flakes(store: Store, suite: str, tests: Set[str]) -> dict[str, tuple[FailingRow, ...]]:
    """These tests' failures that may be flakes: the open ones, and any like a telling one."""
    stored = read_failures(store, _POSSIBLE_FLAKES, set(map(without_parameters, tests)))
    found = _failing_rows(store, [one for one in stored if one.test in tests])
    return {identity.test: rows for identity, rows in found.items() if identity.suite == suite}


def functions_of(names: Iterable[str]) -> set[str]:
    """The names without parameters, each also without the suite that may be in front of it."""
    return {without_parameters(form) for name in names for form in (name, name.partition(":")[2])}


def _read_counts(store: Store) -> dict[Identity, tuple[int, Toll]]:
    rows = store.read(_COUNTS, owner=store.repository)
    return {Identity(suite, test): counted(*rest) for suite, test, *rest in rows}


def _failing_rows(store: Store, stored: list[Stored]) -> dict[Identity, tuple[FailingRow, ...]]:
    return as_failing_rows(stored, Runs(store).by_id(run_ids(stored)))


def _filtered(
    store: Store, wanted: HistoryFilter, whole: set[str], others: set[str]
) -> dict[Identity, History]:
    """Every row of the `whole` functions, and the rows of the others that the filter keeps."""
    if not (whole or others):
        return {}
    with mirror_of(store) as mirror:
        partly = mirror.read(store, others, whole=False)
        tests = [history.identity for one in partly for history in one.histories]
        moved = {without_parameters(one.test) for one in filter(wanted.is_moved, tests)}
        known = [*partly, *mirror.read(store, whole | moved, whole=True)]
        histories = [history for one in known for history in one.histories]
        if tests:
            bases = {base for one in partly for base in one.bases}
            histories += mirror.with_more(store, _near(store, wanted, others - moved, bases))
    return {history.identity: history for history in histories}


def _near(
    store: Store, wanted: HistoryFilter, functions: set[str], bases: set[str]
) -> list[Stored]:
    """These functions' failures on the commit, in its pull request, and on what those stand on."""
    # A failure on the base says that one which went away was not the pull request's own.
    heads, found = {wanted.commit, *bases}, []
    if leased := functions & functions_of(wanted.also):  # it may have come broken from the base
        heads |= {run.origin.base for run in Runs(store).on(wanted.commit) if run.origin.base}
        still_open = _recalled(store, _LATEST_OPEN, {branch_lane(wanted.branch)})
        found += [one for one in still_open if without_parameters(one.test) in leased]
    pull = wanted.pull or 0  # which is none's number
    near = _recalled(store, _NEAR, heads, pull=pull, lane=pull_lane(pull))
    return found + [one for one in near if without_parameters(one.test) in functions]


def _recalled(store: Store, query: sa.Executable, among: set[str], **more: object) -> list[Stored]:
    asked = query, frozenset(among), *more.values()
    read = partial(read_failures, store, query, among, **more)
    return store.recall([failures.name, holdings.name], asked, read)
