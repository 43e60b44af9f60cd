"""The conditions that a diagnosis tries, in the order in which it tries them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from flakewarden.checks.attempts.conditions import MAX_PROCESSES, Conditions, Selection
from flakewarden.checks.attempts.shims import Builtin, Language
from flakewarden.checks.runs.abilities import NONE, Ability

PLAIN, IN_SUITE = "alone", "in its suite"
SET_BY_A_SEARCH = {"TZ", "PYTHONHASHSEED"}  # the only variables
# At any hour, one of the first two has another date than UTC.
_FAR_ZONES = ("Etc/GMT+12", "Pacific/Kiritimati")
_ODD_ZONES = ("America/New_York", "Asia/Kathmandu")  # summer time; 45 minutes off the hour
_LOOPS_A_CORE = 4
# What is left out where the framework lacks an ability. Each completes "it was not run ...".
_TAKES = {
    IN_SUITE: Ability.SELECT,
    "after chosen tests": Ability.RUN_AFTER,
    "twice in one process": Ability.TWICE,
    "in shuffled orders": Ability.SHUFFLE,
    "with a shifted clock, seeded generators, late work or no network": Ability.PRELOAD,
}


@dataclass(frozen=True, kw_only=True)
class Probe:
    """One condition under which to run the test."""

    name: str  # completes "the test failed ..."
    conditions: Conditions
    mechanism: str = ""
    needs: Ability = NONE  # of the framework; without them it is not tried
    scope: Selection = "alone"
    control: "Probe | None" = None  # what it is compared with, if not a plain run
    chancy: bool = False  # even a test that has the fault will often pass
    executions: int = 1  # of the test, in one run
    quick: bool = False  # not worth a long wait at this point of the search
    shortcut: bool = False  # a fork will do in place of a fresh world, where there is one
    loads_suite: bool = False  # every file of tests is imported, whichever are to run
    without: tuple[str, ...] = ()  # tests and files to leave out, where the framework can
    trace: Mapping[str, Any] | None = None  # what the hooks are to watch or undo, as JSON

    @property
    def is_timed(self) -> bool:
        """Whether its outcome may turn on what else the machine is doing."""
        return self.chancy or bool(self.conditions.preload)


@dataclass(frozen=True)
class Probes:
    """The probes for one test. Each list holds only those that its framework can do."""

    base: Conditions
    abilities: Ability
    language: Language | None  # of the built-in shims that it loads
    cores: int
    spared: tuple[str, ...] = ()  # mechanisms that are not looked for

    def allows(self, probe: Probe) -> bool:
        return probe.needs in self.abilities and probe.mechanism not in self.spared

    @property
    def untried(self) -> tuple[str, ...]:
        return tuple(name for name, needs in _TAKES.items() if needs not in self.abilities)

    def _probe(
        self, name: str, mechanism: str = "", needs: Ability = NONE, **changes: Any
    ) -> Probe:
        conditions = replace(self.base, **changes)
        return Probe(name=name, mechanism=mechanism, needs=needs, conditions=conditions)

    def _shim(self, name: str, mechanism: str, kind: str, number: int = 0) -> Probe:
        preload = self.language and str(Builtin(kind, self.language, number))
        return self._probe(name, mechanism, Ability.PRELOAD, preload=preload)

    @property
    def plain(self) -> Probe:
        return self._probe(PLAIN)

    def after(self, tests: Sequence[str]) -> Probe:
        name = "after a part of its suite"
        return self._probe(name, "order-dependence", Ability.RUN_AFTER, after=tuple(tests))

    def seeded(self, hashes: int, draws: int | None) -> Probe:
        """A run with whichever of the two seeds its framework takes, so it needs nothing.

        With no seed for the draws, only the order of sets is pinned.
        """
        env = {"PYTHONHASHSEED": str(hashes)} if Ability.SEED_HASHES in self.abilities else {}
        shim = self._shim("alone, with seeds of its own", "randomness", "seed", draws or 1)
        preload = shim.conditions.preload if draws and self.allows(shim) else None
        if not (env or preload):
            return self.plain
        return self._probe(shim.name, shim.mechanism, env=env | self.base.env, preload=preload)

    @property
    def waiting_longer(self) -> Probe:
        return self._shim("with late work and longer waits", "", "pause-and-wait")

    def zones(self, zones: Sequence[str] = ("UTC", *_FAR_ZONES, *_ODD_ZONES)) -> Iterator[Probe]:
        for zone in zones:
            yield self._probe(f"in the time zone {zone}", "clock", env=self.base.env | {"TZ": zone})

    def _at(self, name: str, kind: str, reading: int = 0) -> Probe:
        # A test that minds any shifted clock, for a file's age or a certificate, fails both.
        control = self._shim("at noon on a Wednesday", "", "midweek", reading or 1)
        return replace(self._shim(name, "clock", kind, reading), control=control)

    def new_year(self, reading: int) -> Probe:
        name = f"when the year ends after reading {reading} of the clock"
        return self._at(name, "new-year", reading)

    def stall(self, reading: int) -> Probe:
        name = f"when the process stalls after reading {reading} of a clock"
        return self._shim(name, "load-dependence", "stall", reading)

    def copies(self, needs: Ability = NONE) -> Probe:
        probe = self._probe("beside a copy of itself", "resource-collision", needs, copies=2)
        return replace(probe, chancy=True, executions=2)

    def twice(self) -> Probe:
        probe = self._probe("twice in one process", "shared-state", Ability.TWICE, twice=True)
        return replace(probe, executions=2)

    def _thrice(self, test: str) -> Probe:
        name, needs = "three times in one process", Ability.TWICE | Ability.RUN_AFTER
        probe = self._probe(name, "shared-state", needs, twice=True, after=(test,))
        return replace(probe, executions=3)

    def late_work(self) -> Probe:
        return self._shim("when work in the background is late", "fixed-sleep", "pause")

    def far_zones(self) -> Iterator[Probe]:
        return self.zones(_FAR_ZONES)

    def odd_days(self) -> tuple[Probe, ...]:
        return (
            self._at("at 23:30 on 29 February", "leap-day"),
            self._at("at 23:30 on Sunday 31 October", "month-end"),
        )

    def busy(self) -> Probe:
        loops = min(_LOOPS_A_CORE * self.cores, MAX_PROCESSES)
        probe = self._probe(f"beside {loops} busy processes", "load-dependence", load=loops)
        return replace(probe, chancy=True)

    def isolated(self) -> Probe:
        return self._shim("without the local services it did not start", "network", "isolated")

    def races(self) -> Iterator[Probe]:
        """Those that stand for what may happen in any run: its own last one, or bad timing."""
        probes = (
            self.twice(),
            self.new_year(1),
            # Before the pause, which would also lengthen the time that a test measures.
            self.stall(1),
            self.late_work(),
        )
        return filter(self.allows, probes)

    def likely(self) -> Iterator[Probe]:
        """The first of those that one run of the test alone settles."""
        probes = (self.twice(), *self.far_zones(), *self.races())
        return filter(self.allows, {probe.name: probe for probe in probes}.values())

    def less_likely(self, test: str) -> Iterator[Probe]:
        probes = (
            self._thrice(test),
            self.copies(Ability.START_TOGETHER),
            self._shim("with the network blocked", "network", "offline"),
            *self.zones(_ODD_ZONES),
            *self.odd_days(),
            *(probe(reading) for reading in (2, 3) for probe in (self.new_year, self.stall)),
        )
        return filter(self.allows, probes)

    def repeated(self) -> Iterator[Probe]:
        """Those that show a fault only in some runs."""
        probes = (
            self._probe("in shuffled orders", "order-dependence", Ability.SHUFFLE, order_seed=1),
            self.copies(),
            self.busy(),
        )
        return (replace(probe, chancy=True) for probe in probes if self.allows(probe))

    def last_resort(self, starts_services: bool) -> Iterator[Probe]:
        """One that any test with a local database fails, whatever else is wrong with it."""
        return filter(self.allows, [self.isolated()] * (not starts_services))
