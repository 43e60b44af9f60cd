"""The runs that watch a lead's entries and undo some, and how many of them it takes to be sure."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from flakewarden.checks.attempts.shims import Language, traced
from flakewarden.checks.diagnosis.bisection import find_acting
from flakewarden.checks.diagnosis.experiment import Experiment, Seen, location_of
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.probes import Probe
from flakewarden.checks.diagnosis.rates import runs_to_see_a_failure
from flakewarden.checks.diagnosis.tracing.entry_answer import Site, Watch, orders
from flakewarden.checks.runs.upload import Failure

# How often a test whose fault is still there may pass so many runs by luck.
_LUCK_IN_SEARCH, _LUCK_IN_PROOF = 1 / 6, 1 / 500
_MOST_REPEATS = 20
_MOST_ONE_BY_ONE = 12
_SITE_IN_REFUSAL = re.compile(r" \[network .*?:\d+\]")


@dataclass
class Runs:
    """The traced runs of one lead. Each is in a fresh world."""

    experiment: Experiment
    lead: Lead
    language: Language
    watch: Watch
    passing: Mapping[str, Any] = field(default_factory=dict)
    _passes: dict[frozenset[str], int | None] = field(default_factory=dict)  # None once it failed

    def run(self, probe: Probe, undo: Sequence[str] = ()) -> Seen:
        conditions = probe.conditions
        return self.experiment.run_once(
            replace(
                probe,
                name=f"{probe.name}, with {'some lines undone' if undo else 'its lines watched'}",
                conditions=replace(conditions, preload=traced(conditions.preload, self.language)),
                trace=orders(self.watch, undo, self.passing),
                shortcut=False,
                quick=False,
            )
        )

    def _repeats(self, luck: float) -> int:
        count = self.experiment.tallies.get(self.lead.probe.name, self.lead.count)
        passes = (count.runs - count.failed + 1) / (count.runs + 2)  # Laplace's rule
        return min(runs_to_see_a_failure(passes, luck), _MOST_REPEATS)

    def failing(self) -> Seen | None:
        """A watched run with the lead's failure. None if watching alone takes that away."""
        for _ in range(self._repeats(_LUCK_IN_PROOF)):
            seen = self.run(self.lead.probe)
            if location_of(self.lead.failure) in map(_location, seen.failures):
                return seen
            if seen.outcome not in ("passed", "failed"):
                break
        return None

    def _cures(self, undo: Sequence[str], runs: int) -> bool:
        key = frozenset(undo)
        while (passes := self._passes.setdefault(key, 0)) is not None and passes < runs:
            has_passed = self.run(self.lead.probe, undo).outcome == "passed"
            self._passes[key] = passes + 1 if has_passed else None
        return passes is not None

    def _seems_to_cure(self, undo: Sequence[str]) -> bool:
        return self._cures(undo, self._repeats(_LUCK_IN_SEARCH))

    def _all_needed(self, ids: Collection[str]) -> list[str]:
        """Where it takes more than a few, as when every reading of a date has to agree."""
        needed = list(ids)
        if not (0 < len(needed) <= _MOST_ONE_BY_ONE and self._seems_to_cure(needed)):
            return []
        for one in ids:
            if (rest := [other for other in needed if other != one]) and self._seems_to_cure(rest):
                needed = rest
        return needed

    @property
    def proof(self) -> int:
        """The runs that a test has to pass, with no failure, before a site is blamed."""
        return self._repeats(_LUCK_IN_PROOF)

    def guilty(self, sites: Sequence[Site]) -> list[Site]:
        """The few sites whose undoing makes the test pass. Of two that would do, the later."""
        by_id = {site.id: site for site in sites}
        # A pass by luck sends the search astray. It shows in the proof, and is then known.
        for _ in range(2):
            found = find_acting(list(by_id), self._seems_to_cure) or self._all_needed(by_id)
            if not found:
                break
            self._passes[frozenset(found)] = 0  # they were picked for the passes so far
            if self._cures(found, self.proof):
                return [by_id[one] for one in found]
        return []


def _location(failure: Failure) -> str:
    """Where it is without the site that the hooks add to a refused connection's error."""
    message, text = (_SITE_IN_REFUSAL.sub("", one) for one in (failure.message, failure.text))
    return location_of(replace(failure, message=message, text=text))
