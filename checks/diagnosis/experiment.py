"""Runs probes, keeps their counts, and tells a condition's effect from chance."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

from flakewarden.checks.attempts import Count
from flakewarden.checks.attempts.model import RunOutcome
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.model import NO_RUNS, SeriesEnd, counted
from flakewarden.checks.diagnosis.probes import PLAIN, Probe
from flakewarden.checks.diagnosis.rates import chance_of_lead
from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.signatures import sign

# Six failures against none reach the first. A test that also fails by itself gives chance many
# tries, at every probe and after every pair, so it is held to the second.
_LEVEL, _STRICT_LEVEL = Fraction(1, 500), Fraction(1, 10_000)
_MOST_PAIRS = 50
FALSE_LEADS = 3  # after which a probe is not tried again
_PATIENCE, _CHANCY_PATIENCE = 2, 6  # pairs before a probe that does not lead is given up


class Stopped(Exception):
    """No further run will be made."""

    def __init__(self, ending: SeriesEnd, detail: str = "The time ran out.") -> None:
        self.ending: SeriesEnd = ending
        self.detail = detail


@dataclass(frozen=True)
class Seen:
    """What one run showed."""

    outcome: RunOutcome
    failures: tuple[Failure, ...] = ()
    others: tuple[str, ...] = ()  # the other tests that ran, in the order of the report
    traced: Mapping[str, Any] = field(default_factory=dict)  # the hooks' answer to `Probe.trace`
    test: str = ""  # its whole name
    files: tuple[str, ...] = ()  # all that the report names, also for what was skipped
    later: tuple[str, ...] = ()  # those of the others that started after it
    stuck: str = ""  # another test that hung, or ended the process
    is_reported: bool = True
    seconds: float = 0

    def has(self, location: str) -> bool:
        """Whether the test failed at this location."""
        return any(location_of(failure) == location for failure in self.failures)


@dataclass(frozen=True)
class Contrast:
    """The failures under a probe, beside those under its control."""

    failed: Count
    control: Count

    @property
    def chance(self) -> Fraction:
        return chance_of_lead(self.failed.runs, self.failed.failed, self.control.failed)


@dataclass
class Experiment:
    """The runs of one diagnosis, and their counts."""

    run_once: Callable[[Probe], Seen]
    # The locations sought: those on record, else those of the first failure under no condition.
    sought: Collection[str]
    # Runs two probes at the same time, in fresh worlds. None where it cannot.
    run_together: Callable[[Probe, Probe], Sequence[Seen] | None] = lambda *_: None
    plain: Count = NO_RUNS  # runs alone, under no condition
    plain_failure: Failure | None = None
    tallies: dict[str, Count] = field(default_factory=dict)
    other_locations: dict[str, str] = field(default_factory=dict)  # location to probe
    passed_under: str = ""  # the first probe under which it passed
    too_slow: set[str] = field(default_factory=set)
    test: str = ""  # its whole name, once it has run
    pending: Lead | None = None  # the lead that the present runs are about
    stuck: tuple[str, ...] = ()  # the tests and files that its orders left out
    unpaired: int = 0  # tests and files that were yet to run right before it

    @contextmanager
    def holding(self, lead: Lead) -> Iterator[None]:
        """If the runs end inside this block, the lead is what the search had."""
        earlier, self.pending = self.pending, lead
        yield
        self.pending = earlier

    def run(self, probe: Probe, *, is_plain: bool = False) -> Seen:
        """Runs the probe once, and counts it.

        A run that failed only at other locations than those sought is given as "absent".
        """
        return self._count(probe, self.run_once(probe), is_plain)

    def run_pair(self, probe: Probe, control: Probe) -> Sequence[Seen]:
        """Runs both once: at the same time, unless one minds what else the machine is doing."""
        pair = None if probe.is_timed else self.run_together(probe, control)
        pair = pair or [self.run_once(probe), self.run_once(control)]
        return [self._count(one, seen) for one, seen in zip((probe, control), pair, strict=True)]

    def _count(self, probe: Probe, seen: Seen, is_plain: bool = False) -> Seen:
        self.test = seen.test
        if seen.outcome == "timed-out" and not probe.quick:
            self.too_slow.add(probe.name)
        if seen.outcome not in ("passed", "failed"):
            return seen
        if seen.outcome == "passed":
            self.passed_under = self.passed_under or probe.name
        is_plain = is_plain or probe.name == PLAIN
        located = {location_of(failure): failure for failure in reversed(seen.failures)}
        if is_plain and not self.sought:
            self.sought = set(located)
        found = tuple(located[at] for at in reversed(located) if self.seeks(at))
        for location in located:
            if not self.seeks(location):
                self.other_locations.setdefault(location, probe.name)
        self.tallies[probe.name] = counted(self.tallies.get(probe.name, NO_RUNS), bool(found))
        if is_plain:
            self.plain = counted(self.plain, bool(found))
            self.plain_failure = self.plain_failure or next(iter(found), None)
        outcome = "absent" if located and not found else seen.outcome
        return replace(seen, outcome=outcome, failures=found)

    def seeks(self, location: str) -> bool:
        return not self.sought or location in self.sought

    def fails(self, probe: Probe, location: str) -> bool:
        return self.run(probe).has(location)

    @property
    def _level(self) -> Fraction:
        return _STRICT_LEVEL if self.plain.failed else _LEVEL

    def confirm_at_once(self, probe: Probe, control: Probe, location: str) -> Contrast | None:
        """The same as `confirm` in half the time, if every run is as the lead has it.

        Else none of them counts, since two runs at once may have been in each other's way.
        """
        pairs: list[Sequence[Seen]] = []
        try:
            while chance_of_lead(len(pairs), len(pairs), 0) > self._level:
                pair = self.run_together(probe, control)
                if not (pair and pair[0].has(location) and pair[1].outcome == "passed"):
                    pairs.clear()
                    return None
                pairs.append(pair)
        finally:
            for own, other in pairs:
                self._count(probe, own)
                self._count(control, other)
        runs = len(pairs)
        return Contrast(Count(runs=runs, failed=runs), Count(runs=runs, failed=0))

    def confirm(
        self, probe: Probe, control: Probe, location: str, *, always: bool = False
    ) -> Contrast | None:
        """Compares the probe with its control. None if chance could explain the difference.

        Fresh runs, in pairs: the run that drew attention to the probe was picked for failing.
        """
        patience = _CHANCY_PATIENCE if probe.chancy else _PATIENCE
        failed = controls = NO_RUNS
        passes, was_steady = 0, not self.plain.failed
        for pair in range(1, _MOST_PAIRS + 1):
            # Two executions fail more often than one, whatever the test's fault is.
            order = [probe, *[control] * probe.executions][:: 1 if pair.bit_count() % 2 else -1]
            runs = [(one is probe, self.run(one)) for one in order]
            others = [seen for is_probe, seen in runs if not is_probe]
            failed = counted(failed, any(s.has(location) for own, s in runs if own))
            controls = counted(controls, any(seen.has(location) for seen in others))
            # Once it is seen to fail by itself, seeds are likelier than a probe that passes.
            if failed.failed < pair and (always or (was_steady and self.plain.failed)):
                break
            passes += all(seen.outcome == "passed" for seen in others)
            # A control that did not pass, for whatever reason, is no support for the probe.
            if chance_of_lead(pair, failed.failed, pair - passes) <= self._level:
                return Contrast(failed, controls) if self.seeks(location) else None
            lead = failed.failed - (pair - passes)
            is_hopeless = failed.failed < pair or (not passes and pair > 2 * _PATIENCE)
            if pair >= patience and is_hopeless and 5 * lead < pair:
                break
        return None


@lru_cache(maxsize=256)
def location_of(failure: Failure) -> str:
    return sign(failure).location
