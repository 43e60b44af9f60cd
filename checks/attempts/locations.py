"""Where the parent's runs failed, and which failures in CI are the same ones."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from flakewarden.checks.runs.history import FailingRow, History
from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.signatures import assertion_of, sign, varies
from flakewarden.checks.suspects.moves import relocated


@dataclass(frozen=True, kw_only=True)
class Location:
    """A place at which the parent failed often enough."""

    location: str
    failed: int  # runs
    digests: tuple[str, ...]
    varies: bool  # the runs say something new most times, so the location alone matches
    assertions: tuple[str, ...] = ()


def locations_of(runs: Iterable[Sequence[Failure]]) -> list[Location]:
    """Where these runs failed, most runs first. A run counts once at each location."""
    said: dict[str, list[set[str]]] = defaultdict(list)
    asserted = defaultdict(set)
    for failures in runs:
        digests = defaultdict(set)
        for failure in failures:
            signature = sign(failure)
            digests[signature.location].add(signature.digest)
            asserted[signature.location].add(assertion_of(failure))
        for place, found in digests.items():
            said[place].append(found)
    return [
        Location(
            location=place,
            failed=len(by_run),
            digests=tuple(sorted(set().union(*by_run))),
            varies=varies(by_run),
            assertions=tuple(sorted(asserted[place] - {""})),
        )
        for place, by_run in sorted(said.items(), key=lambda item: (-len(item[1]), item[0]))
    ]


def showed(locations: Iterable[Location], history: History, row: FailingRow) -> bool:
    """Whether the runs that failed at these locations showed this very failure.

    They did if the same assertion, expecting the same, only observed another value.
    """
    return not row.has_text or any(
        row.assertion in place.assertions
        or ((row.digest in place.digests or place.varies) and _is_at(history, row, place.location))
        for place in locations
    )


def _is_at(history: History, row: FailingRow, location: str) -> bool:
    renamed = (relocated(location, old, history.identity) for old in history.earlier)
    return row.location == location or row.location in renamed
