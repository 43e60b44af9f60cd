"""What a probe is asked, and what it saw."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from flakewarden.checks.attempts.model import RunOutcome
from flakewarden.checks.teeth.sites import Site

Forced = Mapping[Site, bool]  # the value matters only to a condition


@dataclass(frozen=True)
class Probe:
    """One run of instrumented code."""

    outcome: RunOutcome
    ran: Mapping[Site, bool | None]  # with the value that a condition last had
    loaded: frozenset[str]  # the files that were instrumented in this run
    varied: frozenset[Site]  # the conditions that came out both ways
    passed: Collection[str]  # the tests and cases that the report says did


class Prober(Protocol):
    def fix(self, forced: Forced, error: str) -> Probe:
        """A run of the fix, under conditions in which the parent failed."""

    def fails_unprovoked(self) -> bool:
        """Whether a run of the fix fails without the conditions that provoke the parent."""

    def parent(self, *, provoked: bool = False) -> Probe:
        """A run of the parent, with or without the conditions that provoke its failure."""


def write_forced(forced: Forced, sites: Sequence[Site]) -> str:
    return "".join(f"{sites.index(site)} {value:d}\n" for site, value in forced.items())


def read_probe(
    outcome: RunOutcome, notes: str, sites: Sequence[Site], passed: Collection[str] = ()
) -> Probe:
    ran: dict[Site, bool | None] = {}
    loaded, varied = set(), set()
    for first, _, rest in (line.partition(" ") for line in notes.split("\n")):
        if first == "loaded":
            loaded.add(rest)
        elif first.isdecimal() and int(first) < len(sites):
            site, value = sites[int(first)], rest == "1" if rest else None
            if ran.get(site, value) != value:
                varied.add(site)
            ran[site] = value
    return Probe(
        outcome, ran, frozenset(loaded | {site.path for site in ran}), frozenset(varied), passed
    )
