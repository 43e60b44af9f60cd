"""The conditions that a diagnosis tries, in the order in which it tries them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from flakewarden.checks.attempts.conditions import MAX_PROCESSES, Conditions, Scope
from flakewarden.checks.attempts.shims import Builtin, Language

PLAIN = "alone"
# At any hour, one of the first two has another date than UTC.
_FAR_ZONES = ("Etc/GMT+12", "Pacific/Kiritimati")
_ODD_ZONES = ("America/New_York", "Asia/Kathmandu")  # summer time; 45 minutes off the hour
_LOOPS_A_CORE = 4


@dataclass(frozen=True, kw_only=True)
class Probe:
    name: str  # completes "the test failed ..."
    conditions: Conditions
    mechanism: str = ""
    scope: Scope = "alone"
    control: "Probe | None" = None  # what it is compared with, if not a plain run
    chancy: bool = False  # even a test that has the fault will often pass
    executions: int = 1  # of the test, in one run
    quick: bool = False  # not worth a long wait at this point of the search


@dataclass(frozen=True)
class Probes:
    base: Conditions
    language: Language | None  # None for a command that is run as it stands
    cores: int

    def _probe(self, name: str, mechanism: str = "", **changes: Any) -> Probe:
        return Probe(name=name, mechanism=mechanism, conditions=replace(self.base, **changes))

    def _shim(self, name: str, mechanism: str, kind: str, number: int = 0) -> Probe:
        preload = self.language and str(Builtin(kind, self.language, number))
        return self._probe(name, mechanism, preload=preload)

    @property
    def plain(self) -> Probe:
        return self._probe(PLAIN)

    def after(self, tests: Sequence[str]) -> Probe:
        return self._probe("after a part of its suite", "order-dependence", after=tuple(tests))

    def seeded(self, hashes: int, draws: int | None) -> Probe:
        """With no seed for the draws, only the order of sets is pinned."""
        probe = self._shim("alone, with seeds of its own", "randomness", "seed", draws or 1)
        env = {} if self.language == "cjs" else {"PYTHONHASHSEED": str(hashes)}
        preload = probe.conditions.preload if draws else None
        return replace(
            probe, conditions=replace(self.base, env=env | self.base.env, preload=preload)
        )

    @property
    def waiting_longer(self) -> Probe:
        return self._shim("with late work and longer waits", "", "pause-and-wait")

    def orders(self, quick: bool) -> Iterator[Probe]:
        if self.language:
            probe = replace(self._probe("in its suite", "order-dependence"), quick=quick)
            yield replace(probe, scope="in-suite")
            yield replace(probe, scope="last", name="after every other test")

    def zones(self, zones: Sequence[str] = ("UTC", *_FAR_ZONES, *_ODD_ZONES)) -> Iterator[Probe]:
        for zone in zones:
            yield self._probe(f"in the time zone {zone}", "clock", env=self.base.env | {"TZ": zone})

    def _at(self, name: str, kind: str, reading: int = 0) -> Probe:
        # A test that minds any shifted clock, for a file's age or a certificate, fails both.
        control = self._shim("at noon on a Wednesday", "", "midweek", reading or 1)
        return replace(self._shim(name, "clock", kind, reading), control=control)

    def _new_year(self, reading: int) -> Probe:
        name = f"when the year ends after reading {reading} of the clock"
        return self._at(name, "new-year", reading)

    def _stall(self, reading: int) -> Probe:
        name = f"when the process stalls after reading {reading} of a clock"
        return self._shim(name, "load-dependence", "stall", reading)

    @property
    def _copies(self) -> Probe:
        probe = self._probe("beside a copy of itself", "resource-collision", copies=2)
        return replace(probe, chancy=True, executions=2)

    def single_runs(self) -> Iterator[Probe]:
        """One run of the test alone settles each of these. The likelier come first."""
        if not self.language:
            yield from self.zones((*_FAR_ZONES, *_ODD_ZONES))
            return
        yield replace(self._probe("twice in one process", "shared-state", twice=True), executions=2)
        yield from self.zones(_FAR_ZONES)
        yield self._new_year(1)
        # Before the pause, which would also lengthen the time that a test measures.
        yield self._stall(1)
        yield self._shim("when work in the background is late", "fixed-sleep", "pause")
        yield self._copies
        yield self._shim("with the network blocked", "network", "offline")
        yield from self.zones(_ODD_ZONES)
        yield self._at("at 23:30 on 29 February", "leap-day")
        yield self._at("at 23:30 on Sunday 31 October", "month-end")
        for reading in (2, 3):
            yield self._new_year(reading)
            yield self._stall(reading)

    def repeated(self) -> Iterator[Probe]:
        """These show a fault only in some runs."""
        if self.language:
            shuffled = self._probe("in shuffled orders", "order-dependence", order_seed=1)
            yield replace(shuffled, chancy=True)
        yield self._copies
        loops = min(_LOOPS_A_CORE * self.cores, MAX_PROCESSES)
        loaded = self._probe(f"beside {loops} busy processes", "load-dependence", load=loops)
        yield replace(loaded, chancy=True)

    def last_resort(self, starts_services: bool) -> Iterator[Probe]:
        """Any test with a local database fails this, whatever else is wrong with it."""
        if self.language and not starts_services:
            yield self._shim("without the local services it did not start", "network", "isolated")
