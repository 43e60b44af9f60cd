"""The search for the condition that makes a test fail. The runs are the caller's."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from flakewarden.checks.diagnosis.bisection import find_culprits
from flakewarden.checks.diagnosis.experiment import Contrast, Experiment, Stopped, location_of
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.probes import Probe, Probes
from flakewarden.checks.runs.abilities import Ability
from flakewarden.checks.runs.upload import Failure

_ALWAYS = 6  # failures in a row, after which the question is what would make the test pass
_EARLY_SEEDS = 12
_SEED_PAIRS = 3  # pairs of seeds that may fail to repeat before seeds are ruled out
_SEEDS_A_ROUND = 5
_FALSE_LEADS = 3  # after which a probe is not tried again
_FAILURES_FOR_A_RATE = 10


class Search:
    """Tries the probes in turn, the likelier first."""

    def __init__(
        self, experiment: Experiment, probes: Probes, runs: int, starts_services: bool
    ) -> None:
        self._experiment, self._probes, self._runs = experiment, probes, runs
        self._starts_services = starts_services
        self._seeds = self._seed_pairs = 0
        self._failing_seed: tuple[int, Failure] | None = None
        self._passing_seed: int | None = None
        self._put_off: list[Probe] = []
        self._leads: Counter[str] = Counter()

    def find(self) -> Lead | None:
        """The first confirmed lead, if any. Raises Stopped if the caller's runs do."""
        return next(filter(None, self._steps()), None)

    def _steps(self) -> Iterator[Lead | None]:
        self._experiment.run(self._probes.plain)
        steps = self._provoke()
        while not self._experiment.plain.failed:
            try:
                yield next(steps)
            except StopIteration:
                return
        # Each probe will now fail by chance at times, so the likeliest cause goes first.
        while self._fails_always() and self._experiment.plain.runs < _ALWAYS:
            yield self._try_seed()
        if self._fails_always():
            yield from self._heal()
        while self._seeds < _EARLY_SEEDS and self._seed_pairs < _SEED_PAIRS:
            yield self._try_seed()
        if not self._fails_always():
            yield from steps

    def _fails_always(self) -> bool:
        return self._experiment.plain.failed == self._experiment.plain.runs

    def _provoke(self) -> Iterator[Lead | None]:
        probes = self._probes
        yield from map(self._try, probes.orders(quick=True))
        yield from map(self._try, probes.single_runs())
        yield from map(self._try, self._put_off)
        for turn in range(self._runs):
            yield self._try_seed()
            if turn % _SEEDS_A_ROUND == 0:
                yield from map(self._try, probes.repeated())
        yield from map(self._try, probes.last_resort(self._starts_services))

    def _try(self, probe: Probe) -> Lead | None:
        if probe.name in self._experiment.too_slow or self._leads[probe.name] == _FALSE_LEADS:
            return None
        seen = self._experiment.run(probe)
        if seen.outcome == "timed-out" and probe.quick:
            self._put_off.append(replace(probe, quick=False))
        if not seen.failures:
            return None
        failure = seen.failures[0]
        self._leads[probe.name] += 1
        if probe.mechanism == "order-dependence":
            found = self._find_polluter(seen.others, failure)
            # Of these probes, only the shuffle is a condition that `reproduce` takes.
            if found or probe.scope != "alone":
                return found
        found = self._confirm(probe, probe.control or self._probes.plain, failure)
        return self._name_the_wait(found) if found and found.mechanism == "fixed-sleep" else found

    def _confirm(self, probe: Probe, control: Probe, failure: Failure) -> Lead | None:
        contrast = self._experiment.confirm(probe, control, location_of(failure))
        if contrast is None:
            return None
        return Lead(
            mechanism=probe.mechanism,
            probe=probe,
            control=control,
            conditions=probe.conditions,
            count=contrast.failed,
            failure=failure,
            evidence=(_compared(probe, control, contrast),),
        )

    def _find_polluter(self, others: tuple[str, ...], failure: Failure) -> Lead | None:
        experiment, probes, location = self._experiment, self._probes, location_of(failure)
        if not probes.allows(probes.after(others)):
            return None
        culprits = find_culprits(
            others, lambda tests: experiment.fails(probes.after(tests), location)
        )
        if not culprits:
            return None
        probe = replace(probes.after(culprits), name=f"after {' and '.join(culprits)}")
        found = self._confirm(probe, probes.plain, failure)
        return found and replace(found, others=culprits)

    def _name_the_wait(self, found: Lead) -> Lead:
        if self._experiment.run(self._probes.waiting_longer).outcome == "passed":
            note = "It passed again once its own sleeps and time-outs were longer too."
            return replace(found, evidence=(*found.evidence, note))
        note = "Longer sleeps and time-outs did not help: nothing waits for that work."
        return replace(found, mechanism="unawaited-async", evidence=(*found.evidence, note))

    def _heal(self) -> Iterator[Lead | None]:
        """Looks for what makes the test pass.

        A test that fails every time by itself may rely on another test, or on a time zone.
        """
        experiment, probes, failure = self._experiment, self._probes, self._experiment.plain_failure
        assert failure
        for order in probes.orders(quick=False) if probes.allows(probes.after(())) else ():
            seen = experiment.run(order)
            culprits = seen.outcome == "passed" and find_culprits(
                seen.others, lambda tests: experiment.run(probes.after(tests)).outcome == "passed"
            )
            if culprits:
                control = replace(probes.after(culprits), name=f"after {' and '.join(culprits)}")
                found = self._confirm(
                    replace(probes.plain, mechanism=order.mechanism), control, failure
                )
                yield found and replace(found, others=culprits)
        for zone in probes.zones():
            if experiment.run(zone).outcome == "passed":
                yield self._confirm(replace(probes.plain, mechanism="clock"), zone, failure)

    def _try_seed(self) -> Lead | None:
        """Runs the test with new seeds, and compares a failing pair with a passing one.

        A run with new seeds is as good as a plain one, and can be repeated.
        """
        self._seeds += 1
        seen = self._experiment.run(self._probes.seeded(self._seeds, self._seeds), is_plain=True)
        if seen.failures:
            self._failing_seed = self._seeds, seen.failures[0]
        elif seen.outcome == "passed":
            self._passing_seed = self._seeds
        if not (self._failing_seed and self._passing_seed) or self._seed_pairs == _SEED_PAIRS:
            return None
        (failing, failure), self._failing_seed = self._failing_seed, None
        self._seed_pairs += 1
        return self._compare_seeds(failing, self._passing_seed, failure)

    def _compare_seeds(self, failing: int, passing: int, failure: Failure) -> Lead | None:
        experiment, probes = self._experiment, self._probes
        if Ability.SEED_HASHES in probes.abilities and experiment.fails(
            probes.seeded(failing, passing), location_of(failure)
        ):
            probe, control = (
                replace(probes.seeded(seed, None), name=f"with PYTHONHASHSEED={seed}")
                for seed in (failing, passing)
            )
            return self._confirm(probe, control, failure)
        if Ability.PRELOAD not in probes.abilities:
            return None
        probe, control = (
            replace(probes.seeded(seed, seed), name=f"with its generators on seed {seed}")
            for seed in (failing, passing)
        )
        if not (found := self._confirm(probe, control, failure)):
            return None
        with suppress(Stopped):
            while (
                experiment.plain.runs < self._runs
                and experiment.plain.failed < _FAILURES_FOR_A_RATE
            ):
                if experiment.run(probes.plain).outcome not in ("passed", "failed"):
                    break
        note = (
            f"To debug it, preload {probe.conditions.preload}. A fix is reproduced with no seed, "
            "since any change to the draws would get past one seed."
        )
        return replace(
            found, conditions=probes.base, count=experiment.plain, evidence=(*found.evidence, note)
        )


def _compared(probe: Probe, control: Probe, contrast: Contrast) -> str:
    own, other = contrast.failed, contrast.control
    return (
        f"It failed {own.failed} of {own.runs} runs {probe.name}, and {other.failed} of "
        f"{other.runs} {control.name} (probability by chance: {float(contrast.chance):.2g})."
    )
