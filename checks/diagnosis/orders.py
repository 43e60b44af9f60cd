"""The search for other tests that make a test fail, or without which it does."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from flakewarden.checks.attempts.model import RunOutcome
from flakewarden.checks.diagnosis.bisection import MOST_ACTING, find_acting
from flakewarden.checks.diagnosis.confirmation import confirm, unconfirmed
from flakewarden.checks.diagnosis.experiment import FALSE_LEADS, Experiment, Seen, location_of
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.probes import Probe, Probes
from flakewarden.checks.diagnosis.suite import Suite
from flakewarden.checks.identity.ids import containers_of
from flakewarden.checks.runs.abilities import Ability
from flakewarden.checks.runs.upload import Failure

_TRIES = 6  # of each part of an order that fails only at times
_PAIR_SECONDS = 15  # at a time, so that other probes get their turn


@dataclass(frozen=True)
class Finding:
    """Tests that changed the outcome in the search's own runs, which may have been forks."""

    others: tuple[str, ...]
    order: Probe  # in which they were found
    ran: tuple[str, ...]  # all the tests before it in that order
    failure: Failure
    at_import: bool = False


class Orders:
    """The search among orders for the tests that change one test's outcome.

    Given the failure of a test that always fails alone, it looks for an order that passes.
    """

    def __init__(
        self, experiment: Experiment, probes: Probes, suite: Suite, alone: Failure | None = None
    ) -> None:
        self._experiment, self._probes, self._suite, self._alone = experiment, probes, suite, alone
        self._leads: Counter[str] = Counter()
        self._paired: set[tuple[str, ...]] = set()
        self._put_off: list[Finding] | None = None
        self._is_cut_short = True  # no run between the other tests has had time for them all

    def find(self, order: Probe) -> Finding | None:
        """Runs the order, and narrows it down if it changes the outcome."""
        if order.name in self._experiment.too_slow or self._leads[order.name] == FALSE_LEADS:
            return None
        return self.narrow(order, self._suite.run(order))

    def find_between(self, patient: bool) -> Finding | None:
        """Finds a test whose effect a later one undoes, in one run and not in one for each."""
        until: RunOutcome = "passed" if self._alone else "failed"
        for order in self._suite.between(until, patient) if self._is_cut_short else ():
            seen = self._suite.run(order)
            self._is_cut_short = self._suite.is_slow or seen.seconds > _PAIR_SECONDS
            # A test that fails alone fails in such a run too, whatever it did last.
            if seen.others and (self._alone or seen.failures):
                for tests in dict.fromkeys((seen.others[-1:], seen.others)):
                    part = self._suite.part_of(order, tests)
                    if found := self.narrow(part, self._experiment.run(part)):
                        return found
        return None

    def find_pair(self) -> Finding | None:
        """Runs further tests right before the test, where no other can undo what they did."""
        spent = 0.0
        for order in self._suite.pairs():
            if spent > _PAIR_SECONDS or self._leads[order.name] == FALSE_LEADS:
                break
            if order.conditions.after not in self._paired:
                self._paired.add(order.conditions.after)
                seen = self._experiment.run(order)
                spent += seen.seconds
                if found := self.narrow(order, seen):
                    return found
        return None

    @property
    def unpaired(self) -> int:
        return sum(order.conditions.after not in self._paired for order in self._suite.pairs())

    def narrow(self, order: Probe, seen: Seen) -> Finding | None:
        if not (seen.outcome == "passed" if self._alone else seen.failures):
            return None
        self._leads[order.name] += 1
        whole = Finding(seen.others, order, seen.others, self._alone or seen.failures[0])
        if not self._probes.allows(self._probes.after(())):
            return None
        with self._experiment.holding(self.as_lead(whole)):
            if order.loads_suite and self._acts(whole, ()):
                return self._among_imports(whole)
            # What runs before it in a suite that passes is less likely to be at fault.
            unusual = tuple(test for test in whole.ran if test not in self._suite.usual)
            for tests in dict.fromkeys((unusual, whole.ran)):
                if others := find_acting(tests, partial(self._acts, whole)):
                    found = replace(whole, others=others)
                    # One test that acts only at times looks like several that act together.
                    if len(others) == 1 or all(self._acts(whole, others) for _ in range(_TRIES)):
                        return found
                    return self._among_chancy(replace(found, ran=others))
            return self._by_files(whole) or self._among_chancy(whole)

    def _by_files(self, whole: Finding) -> Finding | None:
        """A test may lean on more tests than are worth listing."""
        is_many = self._alone and len(whole.ran) > MOST_ACTING
        files = containers_of(whole.ran) if is_many else ()
        others = find_acting(files, partial(self._acts, whole))
        return replace(whole, others=others) if others else None

    def _acts(self, whole: Finding, tests: Sequence[str]) -> bool:
        """Whether these tests change the outcome, when they are run as the whole order was."""
        seen = self._experiment.run(self._suite.part_of(whole.order, tests))
        acts = seen.outcome == "passed" if self._alone else seen.has(location_of(whole.failure))
        if acts and tests:
            self._experiment.pending = self.as_lead(replace(whole, others=tuple(tests)))
        return acts

    @contextmanager
    def putting_off(self) -> Iterator[list[Finding]]:
        """In this block, an order that fails only at times is listed, and not narrowed down."""
        self._put_off = []
        yield self._put_off
        self._put_off = None

    def take_up(self, whole: Finding) -> Finding | None:
        with self._experiment.holding(self.as_lead(whole)):
            return self._among_chancy(whole)

    def _among_chancy(self, whole: Finding) -> Finding | None:
        if self._put_off is not None:
            self._put_off.append(whole)
            return None

        def acts(tests: Sequence[str]) -> bool:
            return any(self._acts(whole, tests) for _ in range(_TRIES))

        if self._experiment.plain.failed or not acts(whole.ran):
            return None
        others = find_acting(whole.ran, acts)
        return replace(whole, others=others) if others else None

    def _among_imports(self, whole: Finding) -> Finding | None:
        """No other test has to run. So it is an import, unless it is the order's seed or chance."""
        with_its_seed = replace(self._probes.base, env=whole.order.conditions.env)
        seen = self._experiment.run(replace(self._probes.plain, conditions=with_its_seed))
        if seen.outcome != ("failed" if self._alone else "passed"):
            return None
        found = self._in_fresh_worlds(replace(whole, others=(), ran=()))
        if not found:
            return None
        files = containers_of(found.others)
        return replace(found, others=files if self._acts(found, files) else found.others)

    def _in_fresh_worlds(self, found: Finding) -> Finding | None:
        """Narrows it down again where a run imports only the files of its own tests."""
        fresh = replace(found, order=replace(found.order, shortcut=False, loads_suite=False))
        for tests in dict.fromkeys((found.ran, (*self._suite.imports(), *found.others))):
            acts = partial(self._acts, fresh)
            if tests and acts(tests) and (others := find_acting(tests, acts)):
                return replace(fresh, others=others, at_import=not found.others)
        return None

    def as_lead(self, found: Finding) -> Lead:
        """What the finding claims, before any run has confirmed it."""
        probes, others = self._probes, found.others
        after = replace(probes.after(others), name=f"after {' and '.join(others)}")
        if not 0 < len(others) <= MOST_ACTING:
            after, others = replace(probes.after(()), name=found.order.name), ()
        alone = replace(probes.plain, mechanism=after.mechanism)
        probe, control = (alone, after) if self._alone else (after, probes.plain)
        notes = ("Importing that file is enough: none of its tests has to run.",) * found.at_import
        lead = unconfirmed(probe, control, found.failure)
        return replace(lead, others=others, at_import=found.at_import, evidence=notes)

    def confirm(self, found: Finding | None) -> Lead | None:
        """The lead, if runs in fresh worlds bear the finding out."""
        if not found:
            return None
        experiment, lead = self._experiment, self.as_lead(found)
        is_forked = found.order.shortcut and Ability.FORK in self._probes.abilities
        with experiment.holding(lead):
            if confirmed := confirm(experiment, lead, always=True, at_once=is_forked):
                return confirmed
            # For a test that fails by itself, each further try would be one more for chance.
            for other in () if experiment.plain.failed else self._less_steady(found, lead):
                if confirmed := confirm(experiment, other, always=not other.probe.chancy):
                    return confirmed
            again = self._in_fresh_worlds(found) if is_forked else None
        return self.confirm(again) if again and again.others != found.others else None

    def _less_steady(self, found: Finding, lead: Lead) -> Iterator[Lead]:
        """It may take the order's hash seed as well, or fail only at times."""
        env = found.order.conditions.env
        for name, value in env.items() - lead.conditions.env.items():
            probe, control = (
                replace(
                    one,
                    name=f"{one.name}, with {name}={value}",
                    conditions=replace(one.conditions, env=env),
                )
                for one in (lead.probe, lead.control)
            )
            yield replace(lead, probe=probe, control=control, conditions=probe.conditions)
        yield replace(lead, probe=replace(lead.probe, chancy=True))
