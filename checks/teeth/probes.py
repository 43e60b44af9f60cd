"""What a probe is asked, and what it saw."""

from collections.abc import Mapping, Sequence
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


class Prober(Protocol):
    def fix(self, forced: Forced, error: str) -> Probe:
        """A run of the fix, under conditions in which the parent failed."""

    def parent(self) -> Probe:
        """A run of the parent, without the conditions that provoke its failure."""


def write_forced(forced: Forced, sites: Sequence[Site]) -> str:
    return "".join(f"{sites.index(site)} {value:d}\n" for site, value in forced.items())


def read_probe(outcome: RunOutcome, notes: str, sites: Sequence[Site]) -> Probe:
    ran: dict[Site, bool | None] = {}
    loaded = set()
    for first, _, rest in (line.partition(" ") for line in notes.split("\n")):
        if first == "loaded":
            loaded.add(rest)
        elif first.isdecimal() and int(first) < len(sites):
            ran[sites[int(first)]] = rest == "1" if rest else None
    return Probe(outcome, ran, frozenset(loaded | {site.path for site in ran}))
