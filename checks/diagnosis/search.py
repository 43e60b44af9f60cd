"""The search for the condition that makes a test fail. The runs are the caller's."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace

from flakewarden.checks.diagnosis.confirmation import confirm, name_the_wait, unconfirmed
from flakewarden.checks.diagnosis.experiment import (
    FALSE_LEADS,
    Experiment,
    Seen,
    Stopped,
    location_of,
)
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.orders import Finding, Orders
from flakewarden.checks.diagnosis.probes import Probe, Probes
from flakewarden.checks.diagnosis.seeds import Seeds
from flakewarden.checks.diagnosis.suite import Suite

_ALWAYS = 6  # failures in a row, after which the question is what would make the test pass
_EARLY_SEEDS = 12
_SEEDS_A_ROUND = 5
_NEVER_MET = ("resource-collision", "network")

_Steps = Iterator[Lead | None]


class Search:
    """Tries the probes in turn, the likelier first."""

    def __init__(
        self, experiment: Experiment, probes: Probes, runs: int, starts_services: bool
    ) -> None:
        self._experiment, self._probes, self._runs = experiment, probes, runs
        self._starts_services = starts_services
        self._seeds, self._suite = Seeds(experiment, probes, runs), Suite(experiment, probes)
        self._orders = Orders(experiment, probes, self._suite)
        self._leads: Counter[str] = Counter()

    def find(self) -> Lead | None:
        """The first confirmed lead, if any. Raises Stopped if the caller's runs do."""
        try:
            return next(filter(None, self._steps()), None)
        finally:
            self._experiment.stuck = self._suite.stuck
            self._experiment.unpaired = self._orders.unpaired

    def _steps(self) -> _Steps:
        seeds = self._seeds
        self._experiment.run(self._probes.plain)
        steps = self._provoke()
        while not self._experiment.plain.failed:
            try:
                yield next(steps)
            except StopIteration:
                return
        # Each probe will now fail by chance at times, so the likeliest cause goes first.
        while self._fails_always() and self._experiment.plain.runs < _ALWAYS:
            yield seeds.try_next()
        if self._fails_always():
            yield from self._heal()
        while seeds.tried < _EARLY_SEEDS and not seeds.are_ruled_out:
            yield seeds.try_next()
        while self._fails_always() and seeds.messages_vary and seeds.tried < self._runs:
            yield seeds.try_next()
        if not self._fails_always():
            self._orders = Orders(self._experiment, self._probes, self._suite)
            yield from steps

    def _fails_always(self) -> bool:
        return self._experiment.plain.failed == self._experiment.plain.runs

    def _provoke(self) -> _Steps:
        probes, suite = self._probes, self._suite
        for order in suite.in_suite(quick=True):
            found = yield from self._find(order)
            yield self._orders.confirm(found)
        for order in suite.rearranged(quick=True):
            found = yield from self._find(order)
            yield from self._after_the_races(found)
        yield from map(self._try, probes.likely())
        yield from self._between_the_others(patient=False)
        yield from self._in_pairs()
        for probe in probes.less_likely(self._experiment.test):
            yield self._unless_polluted(self._try(probe))
        yield from self._in_slow_orders()
        for turn in range(self._runs):
            yield self._seeds.try_next()
            if turn % _SEEDS_A_ROUND == 0:
                yield from self._round()
        yield from map(self._try, probes.last_resort(self._starts_services))

    def _find(self, order: Probe) -> Generator[Lead | None, None, Finding | None]:
        """The order's finding, after a search for races if it fails only at times.

        Such a failure takes many runs to narrow down.
        """
        with self._orders.putting_off() as unsteady:
            found = self._orders.find(order)
        for whole in unsteady:
            with self._experiment.holding(self._orders.as_lead(whole)):
                timing = (probe for probe in self._probes.races() if not probe.conditions.twice)
                lead = next(filter(None, map(self._try, timing)), None)
            yield lead
            found = self._orders.take_up(whole)
        return found

    def _round(self) -> _Steps:
        """The probes that show a fault only in some runs."""
        suite = self._suite
        suite.seed += 1
        yield from self._in_orders(suite.in_suite(quick=True))
        yield from self._in_orders(suite.own_file(quick=True))
        yield from self._in_pairs()
        yield from map(self._try, self._probes.repeated())

    def _in_orders(self, orders: Iterable[Probe]) -> _Steps:
        return (self._orders.confirm(self._orders.find(order)) for order in orders)

    def _in_slow_orders(self) -> _Steps:
        if self._suite.is_slow:
            yield from self._in_orders(self._suite.in_suite(quick=False))
        yield from self._between_the_others(patient=True)
        if self._suite.is_slow:
            yield from self._in_orders(self._suite.rearranged(quick=False))

    def _is_steady(self) -> bool:
        """Whether its plain runs agree. If not, many runs would always find a test to blame."""
        return not self._experiment.plain.failed or self._fails_always()

    def _between_the_others(self, patient: bool) -> _Steps:
        if self._is_steady():
            yield self._orders.confirm(self._orders.find_between(patient))

    def _in_pairs(self) -> _Steps:
        if self._is_steady():
            yield self._orders.confirm(self._orders.find_pair())

    def _unless_polluted(self, lead: Lead | None) -> Lead | None:
        """The lead, or a polluter's in its place if the suite never meets its condition."""
        if not lead or lead.mechanism not in _NEVER_MET:
            return lead
        try:
            found = next(filter(None, self._in_slow_orders()), None)
        except Stopped:
            self._experiment.pending = None
            note = "The time ran out before it had run after every other test."
            return replace(lead, evidence=(*lead.evidence, note))
        note = f"It also failed {lead.probe.name}, which no run of its suite brings about."
        return replace(found, evidence=(*found.evidence, note)) if found else lead

    def _after_the_races(self, found: Finding | None) -> _Steps:
        """The finding's lead, after those of the test's own races if it takes an unusual order.

        Where its second execution fails in the same place, the two are one fault, and only
        the polluter is ever met in CI.
        """
        if not found:
            yield None
            return
        hint = self._orders.as_lead(found)
        note = f"It also failed {hint.probe.name}, in an order that its suite does not have."
        is_usual, alike = self._suite.usual.issuperset(found.others), None
        for probe in () if is_usual else self._probes.races():
            with self._experiment.holding(hint):
                seen = self._experiment.run(replace(probe, shortcut=True))
                if probe.conditions.twice and seen.has(location_of(found.failure)):
                    alike = probe
                    continue
                lead = self._pursue(probe, seen)
            yield lead and replace(
                lead, other_polluters=hint.others, evidence=(*lead.evidence, note)
            )
        lead = self._orders.confirm(found)
        if lead and alike:
            note = f"It also failed {alike.name}, in the same place."
            lead = replace(lead, evidence=(*lead.evidence, note), fails_twice=True)
        yield lead

    def _try(self, probe: Probe) -> Lead | None:
        if probe.name in self._experiment.too_slow or self._leads[probe.name] == FALSE_LEADS:
            return None
        if probe.mechanism == "order-dependence":
            # In a fresh world, which may show what the forks of the other orders hide.
            return self._pursue(probe, self._suite.run(probe))
        return self._pursue(probe, self._experiment.run(replace(probe, shortcut=True)))

    def _pursue(self, probe: Probe, seen: Seen) -> Lead | None:
        if not seen.failures or self._leads[probe.name] == FALSE_LEADS:
            return None
        is_order = probe.mechanism == "order-dependence"
        self._leads[probe.name] += 1
        # A shuffle is itself a condition, where no few tests of it are enough.
        if is_order and (found := self._orders.confirm(self._orders.narrow(probe, seen))):
            return found
        lead = unconfirmed(probe, probe.control or self._probes.plain, seen.failures[0])
        found = confirm(self._experiment, lead)
        return found and name_the_wait(self._experiment, self._probes, found)

    def _heal(self) -> _Steps:
        """Looks for what makes the test pass.

        One that always fails by itself may rely on another test, a set's order or a time zone.
        """
        experiment, probes, suite = self._experiment, self._probes, self._suite
        failure = experiment.plain_failure
        assert failure
        self._orders = Orders(experiment, probes, suite, failure)
        yield from self._in_orders(suite.in_suite(quick=True))
        yield from self._in_orders(suite.rearranged(quick=True))
        yield from self._between_the_others(patient=False)
        yield from self._in_pairs()
        yield from self._in_slow_orders()
        if self._fails_always():
            yield self._seeds.compare_messages()
        for zone in probes.zones():
            if experiment.run(zone).outcome == "passed":
                alone = replace(probes.plain, mechanism="clock")
                yield confirm(experiment, unconfirmed(alone, zone, failure))
        for _ in range(0, self._runs, _SEEDS_A_ROUND):
            yield from self._in_pairs()
