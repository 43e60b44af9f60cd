"""How many suspects came, were fixed and ran out of lease in a week."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, timedelta

from flakewarden.checks.runs.history import Identity
from flakewarden.checks.suspects.states import Standing, StateChange


@dataclass(frozen=True, kw_only=True)
class Turnover:
    """One week of a branch."""

    new: int = 0  # tests that became suspects, for the first time or again
    fixed: int = 0  # by a reproduced fix that landed
    expiring: int = 0  # tests whose lease has its last day in it, and held until near that day
    blocked: int = 0  # pull requests whose check a red suspect failed


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


def turnover(
    monday: date, changes: Iterable[StateChange], present: Mapping[Identity, Standing], blocked: int
) -> Turnover:
    def is_in(day: date | None) -> bool:
        return day is not None and monday_of(day) == monday

    new, fixed = set(), set()
    expiring = {identity for identity, one in present.items() if is_in(one.expires_on)}
    for change in changes:
        was_open, after = _is_open(change.before), change.after
        if after and after.ends_soon and is_in(after.expires_on):
            expiring.discard(change.moved_from or change.identity)
            expiring.add(change.identity)
        if is_in(change.at.astimezone(UTC).date()):
            if _is_open(after) and not was_open:
                new.add(change.identity)
            elif was_open and not _is_open(after) and "fixed" in change.reasons:
                fixed.add(change.identity)
    return Turnover(new=len(new), fixed=len(fixed), expiring=len(expiring), blocked=blocked)


def _is_open(standing: Standing | None) -> bool:
    return standing is not None and standing.state != "explained"
