"""Failures as they are stored, and the failing rows that they make."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from flakewarden.bot.ledger.database import batches
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.tables import failures, passes
from flakewarden.checks.runs.history import FailingRow, Identity, Run

_SIGNED = ("headline", "digest", "location", "wording", "assertion", "has_text")
_SHOWN = ("id", "file", "blob", "line", "ambiguous", *_SIGNED)
_COLUMNS = failures.c[("number", "run", "test", "went_away", "base", "open_in", *_SHOWN)]

# Add the conditions. `read_failures` fills in these two.
FAILURES = sa.select(passes.c.run, *_COLUMNS).select_from(
    failures.outerjoin(passes, passes.c.failure == failures.c.number)
)
OWNER: sa.BindParameter[int] = sa.bindparam("owner")
AMONG: sa.BindParameter[Any] = sa.bindparam("among", expanding=True)


class Stored(NamedTuple):
    """A failure, with the ids of the runs that bear on it."""

    number: int
    run: int
    test: str
    went_away: int | None
    base: str | None
    ended: bool
    shown: list[Any]
    passing: list[int]


def read_failures(
    store: Store, query: sa.Executable, among: Collection[str], **values: object
) -> list[Stored]:
    """Runs a query that is made from `FAILURES`, in as many batches as `among` needs."""
    found: dict[int, Stored] = {}
    for batch in batches(sorted(among)):
        rows = store.read(query, owner=store.repository, among=batch, **values)
        for passed, number, run, test, went_away, base, open_in, *shown in rows:
            if number not in found:
                found[number] = Stored(number, run, test, went_away, base, not open_in, shown, [])
            if passed:
                found[number].passing.append(passed)
    return [*found.values()]


def run_ids(stored: Iterable[Stored]) -> set[int]:
    return {id for one in stored for id in (one.run, one.went_away, *one.passing) if id}


def as_failing_rows(
    stored: Iterable[Stored], runs: Mapping[int, Run]
) -> dict[Identity, tuple[FailingRow, ...]]:
    """Each test's rows, oldest first."""
    by_number = {one.number: one for one in stored}
    failed_on = {(runs[one.run].commit, one.test) for one in by_number.values()}
    found: dict[Identity, list[FailingRow]] = {}
    for _, one in sorted(by_number.items()):
        # Known only now: the base's own run may have come in after the pull request's.
        inherited = (one.base, one.test) in failed_on
        found.setdefault(Identity(runs[one.run].suite, one.test), []).append(
            FailingRow(
                run=runs[one.run],
                passes=tuple(runs[id] for id in sorted(one.passing)),
                went_away=runs[one.went_away] if one.went_away and not inherited else None,
                ended=one.ended,
                **dict(zip(_SHOWN, one.shown, strict=True)),
            )
        )
    return {identity: tuple(rows) for identity, rows in found.items()}
