"""Where the parent's runs failed, and which failures in CI are the same ones."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from flakewarden.checks.runs.history import FailingRow, History
from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.signatures import sign
from flakewarden.checks.suspects.moves import relocated


@dataclass(frozen=True, kw_only=True)
class Location:
    """A place at which the parent failed often enough."""

    location: str
    failed: int  # runs
    digests: tuple[str, ...]
    varies: bool  # the runs say something new most times, so the location alone matches


def locations_of(runs: Iterable[Sequence[Failure]]) -> list[Location]:
    """Where these runs failed, most runs first. A run counts once at each location."""
    said: dict[str, list[set[str]]] = defaultdict(list)
    for failures in runs:
        signatures = {sign(failure) for failure in failures}
        for place in {signature.location for signature in signatures}:
            said[place].append({one.digest for one in signatures if one.location == place})
    found = []
    for place, by_run in sorted(said.items(), key=lambda item: (-len(item[1]), item[0])):
        digests: set[str] = set()
        new = 0
        for digests_of_run in by_run:
            new += not digests_of_run <= digests
            digests |= digests_of_run
        failed = len(by_run)
        varies = failed > 1 and 2 * new > failed
        found.append(
            Location(location=place, failed=failed, digests=tuple(sorted(digests)), varies=varies)
        )
    return found


def showed(locations: Iterable[Location], history: History, row: FailingRow) -> bool:
    """Whether the runs that failed at these locations showed this very failure."""
    return not row.has_text or any(
        (row.digest in place.digests or place.varies) and _is_at(history, row, place.location)
        for place in locations
    )


def _is_at(history: History, row: FailingRow, location: str) -> bool:
    renamed = (relocated(location, old, history.identity) for old in history.earlier)
    return row.location == location or row.location in renamed
