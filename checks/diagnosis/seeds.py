"""The search for seeds, of hashes and of generators, that decide a test's outcome."""

import re
from contextlib import suppress
from dataclasses import replace

from flakewarden.checks.diagnosis.confirmation import confirm, unconfirmed
from flakewarden.checks.diagnosis.experiment import Experiment, Stopped, location_of
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.probes import Probe, Probes
from flakewarden.checks.diagnosis.rates import chance_of_lead
from flakewarden.checks.runs.abilities import Ability
from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.signatures import headline

_PAIRS = 3  # of seeds, that may fail to repeat before seeds are ruled out
_FAILURES_FOR_A_RATE = 10
_REPEATS = 6  # of two seeds' messages
_IN_BRACES = re.compile(r"\{[^{}]*\}")


class Seeds:
    """The seeds that have been tried on one test, and what came of them."""

    def __init__(self, experiment: Experiment, probes: Probes, runs: int) -> None:
        self._experiment, self._probes, self._runs = experiment, probes, runs
        self.tried = self._pairs = 0
        self._failing: tuple[int, Failure] | None = None
        self._passing: int | None = None
        self._said: dict[str, tuple[int, Failure]] = {}  # the first seed for each message

    @property
    def are_ruled_out(self) -> bool:
        return self._pairs == _PAIRS

    @property
    def messages_vary(self) -> bool:
        return len(self._said) > 1

    def try_next(self) -> Lead | None:
        """Runs the test with new seeds, and compares a failing pair with a passing one.

        A run with new seeds is as good as a plain one, and can be repeated.
        """
        self.tried += 1
        seen = self._experiment.run(self._probes.seeded(self.tried, self.tried), is_plain=True)
        if seen.failures:
            self._failing = self.tried, seen.failures[0]
            self._said.setdefault(_message(seen.failures[0]), self._failing)
        elif seen.outcome == "passed":
            self._passing = self.tried
        if not (self._failing and self._passing) or self.are_ruled_out:
            return None
        (failing, failure), self._failing = self._failing, None
        self._pairs += 1
        return self._compare(failing, self._passing, failure)

    def hashed(self, seed: int) -> Probe:
        return replace(self._probes.seeded(seed, None), name=f"with PYTHONHASHSEED={seed}")

    def _compare(self, failing: int, passing: int, failure: Failure) -> Lead | None:
        experiment, probes = self._experiment, self._probes
        if Ability.SEED_HASHES in probes.abilities and experiment.fails(
            probes.seeded(failing, passing), location_of(failure)
        ):
            lead = unconfirmed(self.hashed(failing), self.hashed(passing), failure)
            return confirm(experiment, lead)
        if Ability.PRELOAD not in probes.abilities:
            return None
        probe, control = (
            replace(probes.seeded(seed, seed), name=f"with its generators on seed {seed}")
            for seed in (failing, passing)
        )
        if not (found := confirm(experiment, unconfirmed(probe, control, failure))):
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

    def compare_messages(self) -> Lead | None:
        """For a test that passed under no seed: whether the hash seed decides what it observes.

        A set of ten has millions of orders, so the one that the test expects is never drawn.
        """
        experiment, probes = self._experiment, self._probes
        if not self.messages_vary or Ability.SEED_HASHES not in probes.abilities:
            return None
        (first, failure), (second, _), *_ = self._said.values()
        lead = unconfirmed(self.hashed(first), self.hashed(second), failure)
        said: list[tuple[str, ...]] = []
        with experiment.holding(lead):
            for _ in range(_REPEATS):
                runs = map(experiment.run, (lead.probe, lead.control))
                said.append(tuple(_message(s.failures[0]) if s.failures else "" for s in runs))
                if said[-1] != said[0] or len({"", *said[0]}) < 3:
                    return None
        evidence = (
            f"It failed under every hash seed, and the seed decides what it observes: {_REPEATS} "
            f"runs {lead.probe.name} gave one message, and {_REPEATS} {lead.control.name} another "
            f"(probability by chance: {float(2 * chance_of_lead(_REPEATS, _REPEATS, 0)):.2g})."
        )
        return replace(lead, conditions=probes.base, count=experiment.plain, evidence=(evidence,))


def _message(failure: Failure) -> str:
    """What a failure observed, apart from the order in which it prints a set.

    Any broken test may print one. Below the first line, frameworks list a set's items bare.
    """
    first = (failure.message or headline(failure)).partition("\n")[0]
    return _IN_BRACES.sub(lambda items: "".join(sorted(items[0])), first)
