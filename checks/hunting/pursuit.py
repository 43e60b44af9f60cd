"""From the sweeps in which one test failed and passed to a confirmed lead."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from flakewarden.checks.attempts import Count
from flakewarden.checks.diagnosis.confirmation import confirm, name_the_wait, unconfirmed
from flakewarden.checks.diagnosis.experiment import Experiment, location_of
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.orders import Orders
from flakewarden.checks.diagnosis.probes import Probe, Probes
from flakewarden.checks.diagnosis.search import Search
from flakewarden.checks.diagnosis.seeds import Seeds
from flakewarden.checks.diagnosis.suite import Suite
from flakewarden.checks.hunting.sweeps import Sighting
from flakewarden.checks.runs.abilities import Ability

_ORDERS = 2  # that are narrowed down at one time
_SHARED_PAIRS = 3
_SEEDS, _RUNS = 30, 20  # before the whole search, and in it


class Depth(IntEnum):
    """How far a pursuit goes past the conditions of the sweeps in which the test failed."""

    HINTED = 0
    SEEDS = 1
    ALL = 2  # the whole search of a diagnosis


@dataclass(frozen=True)
class Pursuit:
    """The search for one test's lead, from where the sweeps point."""

    experiment: Experiment
    probes: Probes
    failed: Sequence[Sighting]
    passed: Sequence[Sighting]

    def find(self, depth: Depth) -> Lead | None:
        return next(filter(None, self._steps(depth)), None)

    def _steps(self, depth: Depth) -> Iterator[Lead | None]:
        experiment, probes = self.experiment, self.probes
        if experiment.run(probes.plain).failures:
            experiment.run(probes.plain)
        if not self._fails_by_chance:
            yield from self._in_orders()
        hinted = {probe.name: probe for one in self.failed for probe in one.sweep.probes}
        for probe in hinted.values():
            yield None if experiment.plain.failed else self._under(probe)
        seeds = Seeds(experiment, probes, _RUNS)
        yield self._by_hashes(seeds)
        is_in_doubt = depth >= Depth.SEEDS and not experiment.plain.failed
        while (is_in_doubt or self._fails_by_chance) and seeds.tried < _SEEDS:
            if seeds.are_ruled_out:
                break
            yield seeds.try_next()
        if depth is Depth.ALL:
            yield Search(experiment, probes, _RUNS, starts_services=True).find()

    @property
    def _fails_by_chance(self) -> bool:
        return 0 < self.experiment.plain.failed < self.experiment.plain.runs

    def _in_orders(self) -> Iterator[Lead | None]:
        """The shortest orders in which it did otherwise than alone."""
        alone, suite = self.experiment.plain_failure, Suite(self.experiment, self.probes)
        orders = Orders(self.experiment, self.probes, suite, alone)
        other = [one for one in (self.passed if alone else self.failed) if not one.sweep.probes]
        for one in sorted(other, key=lambda one: (not one.place, one.place))[:_ORDERS]:
            suite.seed, loads_suite = one.sweep.seed, not one.sweep.files
            order = suite.as_seen(one.sweep.name, one.before, loads_suite=loads_suite)
            if self.probes.allows(order) and (one.before or order.loads_suite):
                yield orders.confirm(orders.find(order))

    def _under(self, probe: Probe) -> Lead | None:
        experiment, control = self.experiment, probe.control or self.probes.plain
        runs = (experiment.run(replace(probe, shortcut=True)) for _ in range(1 + 2 * probe.chancy))
        if not (failure := next((seen.failures[0] for seen in runs if seen.failures), None)):
            return None
        if probe.control and experiment.run(replace(control, shortcut=True)).outcome != "passed":
            return None
        lead = unconfirmed(probe, control, failure)
        found = confirm(experiment, lead, at_once=not probe.is_timed)
        return found and name_the_wait(experiment, self.probes, found)

    def _by_hashes(self, seeds: Seeds) -> Lead | None:
        """Each sweep had a hash seed of its own, and a rare one may not be drawn again."""
        failing = [one.sweep.seed for one in self.failed if not one.sweep.is_rough]
        passing = [one.sweep.seed for one in self.passed if one.sweep.seed not in failing]
        if not (failing and passing and Ability.SEED_HASHES in self.probes.abilities):
            return None
        probe, control = seeds.hashed(failing[-1]), seeds.hashed(passing[-1])
        seen = self.experiment.run(probe)
        if not seen.failures:
            return None
        return confirm(self.experiment, unconfirmed(probe, control, seen.failures[0]), always=True)

    def may_share(self, lead: Lead) -> bool:
        """Whether the sweeps fit the other tests that are at fault in this lead of another test."""
        needed = set(lead.others)
        sightings = self.passed if lead.leans else self.failed
        return bool(needed) and any(
            lead.at_import or needed.issubset(one.before) for one in sightings
        )

    def shared(self, lead: Lead) -> Lead | None:
        """Another test's lead, if it holds for this one too.

        It was not picked from many for failing, so fewer runs tell it from chance.
        """
        experiment, failure = self.experiment, None
        for _ in range(_SHARED_PAIRS):
            pair = experiment.run_pair(lead.probe, lead.control)
            failure = failure or next(iter(pair[0].failures), None)
            if not (failure and pair[0].has(location_of(failure)) and pair[1].outcome == "passed"):
                return None
        assert failure
        runs = _SHARED_PAIRS
        said = f"It failed {runs} of {runs} runs {lead.probe.name}, and 0 of {runs} "
        return replace(
            lead,
            count=Count(runs=runs, failed=runs),
            failure=failure,
            evidence=(f"{said}{lead.control.name}.",),
            culprits=(),
            fails_twice=False,
        )


def needs_a_service(experiment: Experiment, probes: Probes) -> bool:
    """Whether the test fails without the network, and the services that it did not start."""
    probe = probes.isolated()
    if probe.needs not in probes.abilities:
        return False
    failure = next(iter(experiment.run_once(probe).failures), None)
    apart = failure and Experiment(experiment.run_once, {location_of(failure)})
    return bool(
        failure and apart and confirm(apart, unconfirmed(probe, probes.plain, failure), always=True)
    )
