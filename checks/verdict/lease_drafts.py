"""What the ledger can fill in of a new row."""

from collections.abc import Sequence
from datetime import date

from flakewarden.checks.gate.leases.terms import ADOPTION_TERMS, lease_end
from flakewarden.checks.runs.history import FailingRow, History
from flakewarden.checks.verdict import Suspect


def rate_of(histories: Sequence[History]) -> dict[str, str]:
    runs, failed = sum(one.runs for one in histories), sum(one.failed for one in histories)
    return {"in_ci": f"{failed}/{runs}"} if runs else {}


def locations_of(suspects: Sequence[Suspect], histories: Sequence[History]) -> tuple[str, ...]:
    """The locations for a new lease: those of the indicting failures.

    A regression that someone once caused is not leased.
    """
    rows = [one.row for suspect in suspects for one in (*suspect.standing, *suspect.uncovered)]
    rows = rows or [_latest_flake(history) for history in histories if history.rows]
    return tuple(sorted({row.location for row in rows if row.has_text}))


def _latest_flake(history: History) -> FailingRow:
    """Or its latest failure, if none has been seen to go away."""
    flakes = (row for row in reversed(history.rows) if row.passes or row.went_away)
    return next(flakes, history.rows[-1])


def staggered_ends(today: date, term: int, count: int) -> list[date]:
    """Last days for adopted leases, spread from the end of the first term to that of the last."""
    spread = (ADOPTION_TERMS - 1) * term
    return [lease_end(today, term + spread * at // max(count - 1, 1)) for at in range(count)]
