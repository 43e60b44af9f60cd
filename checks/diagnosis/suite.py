"""The orders in which to run a test's suite, and what their runs have shown of that suite."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from flakewarden.checks.attempts.model import RunOutcome
from flakewarden.checks.diagnosis.experiment import Experiment, Seen
from flakewarden.checks.diagnosis.probes import IN_SUITE, Probe, Probes
from flakewarden.checks.identity.ids import (
    Notation,
    TestId,
    is_outside,
    outside,
    without_parameters,
)
from flakewarden.checks.runs.abilities import Ability

_LAST = "after every other test"
_MOST_STUCK = 8
_MOST_PAIRS = 2000
_BETWEEN_SECONDS, _PATIENT_SECONDS = 20, 120


class Suite:
    """One test's suite, and its orders. Those may run in forks, which have the hash seed `seed`."""

    def __init__(self, experiment: Experiment, probes: Probes) -> None:
        self._experiment, self._probes = experiment, probes
        self.seed = 1
        self.is_slow = False  # a run of all of it was not over in the time of a quick probe
        self.usual: set[str] = set()  # the tests that run before the test
        self.stuck: tuple[str, ...] = ()  # tests and files that hang, or end their process
        self._tests: dict[str, None] = {}
        self._files: dict[str, None] = {}
        self._is_listed = False
        self._has_the_test = True  # a run that names no file finds it

    @property
    def _own_file(self) -> str:
        return _file(self._experiment.test)

    def _order(self, name: str, tests: Sequence[str] = (), quick: bool = False) -> Probe:
        probe, abilities = self._probes.after(tests), self._probes.abilities
        env = self._probes.seeded(self.seed, None).conditions.env
        return replace(
            probe,
            name=name,
            conditions=replace(probe.conditions, env=env),
            quick=quick,
            shortcut=True,
            loads_suite=self._has_the_test and Ability.FORK in abilities,
        )

    def as_seen(self, name: str, tests: Sequence[str], *, loads_suite: bool) -> Probe:
        """An order that some other run had."""
        order = self._order(name, tests)
        return replace(order, loads_suite=order.loads_suite and loads_suite)

    def in_suite(self, quick: bool) -> Iterator[Probe]:
        order = replace(self._order(IN_SUITE, (), quick), scope="in-suite", needs=Ability.SELECT)
        return filter(self._probes.allows, [order] * self._is_worth_a_run(quick))

    def own_file(self, quick: bool) -> Iterator[Probe]:
        order = self._order("after the rest of its file", [self._own_file], quick)
        # Loading a slow suite may be what takes the time.
        order = replace(order, loads_suite=order.loads_suite and not self.is_slow)
        is_alone = self._is_listed and self._own_file not in map(_file, self._tests)
        return filter(self._probes.allows, [order] * (not is_alone))

    def rearranged(self, quick: bool) -> Iterator[Probe]:
        """Orders that the suite does not have by itself. Each is made once the last has run."""
        if not self._probes.allows(self._probes.after(())):
            return
        yield from self.own_file(quick)
        if self.usual and Ability.FORK in self._probes.abilities and self._is_worth_a_run(quick):
            order = self._order("after the tests that follow it", (), quick)
            yield replace(order, scope="last", without=tuple(self.usual))
        if self._is_worth_a_run(quick):
            yield replace(self._order(_LAST, (), quick), scope="last")
        # The next test then runs right before it, with their class and module still set up.
        later = [test for test in reversed(self._tests) if test not in self.usual]
        if len(later) > 1 and self._is_worth_a_run(quick):
            yield self._order("in its suite reversed", later, quick)

    def _is_worth_a_run(self, quick: bool) -> bool:
        return self._has_the_test and not (quick and self.is_slow)

    def between(self, until: RunOutcome, patient: bool) -> Iterator[Probe]:
        """The test after each other one in a single run, which ends once it has that outcome."""
        order = self._order("between the other tests", (), quick=self.is_slow and not patient)
        seconds = _PATIENT_SECONDS if patient else _BETWEEN_SECONDS
        if order.loads_suite and self._probes.allows(order):
            yield replace(
                order, scope="last", trace={"between": {"until": until, "seconds": seconds}}
            )

    def pairs(self) -> Iterator[Probe]:
        """Each other test by itself, the likelier first. With forks, also each other file."""
        own, cases = TestId.parse(self._experiment.test), Counter[str]()
        ranks = {}
        for test in self._tests:
            name, function = TestId.parse(test), without_parameters(test)
            cases[function] += 1
            is_far = name.container != own.container
            if not is_far or Ability.FORK in self._probes.abilities:
                ranks[test] = (cases[function] > 2, 2 * is_far, name.path[:-1] != own.path[:-1])
                ranks |= {name.container: (False, 1, False)} if is_far else {}
        for test in sorted(ranks, key=ranks.__getitem__)[:_MOST_PAIRS]:
            order = self._order("right after one other test or file", [test], quick=True)
            # As in a run of its file alone: other imports, or no arguments, may hide a fault.
            loads_suite = order.loads_suite and _file(test) != own.container
            order = replace(order, without=self.stuck, loads_suite=loads_suite)
            yield from filter(self._probes.allows, [order])

    def part_of(self, order: Probe, tests: Sequence[str]) -> Probe:
        """Some of an order's tests, run in the way that it was."""
        name = "after a part of its suite" if tests else "with its whole suite imported"
        conditions = replace(order.conditions, after=tuple(tests), order_seed=None)
        order = replace(order, name=name, conditions=conditions, scope="alone", trace=None)
        return replace(order, quick=False, without=self.stuck)

    def imports(self) -> tuple[str, ...]:
        """For each other file, the name by which it is imported with none of its tests run."""
        if not self._is_listed and self._has_the_test:
            self.run(replace(self._order(_LAST), scope="last"))
        notation = TestId.parse(self._experiment.test).notation or Notation.COLONS
        return tuple(outside(file, notation) for file in self._files if file != self._own_file)

    def run(self, order: Probe) -> Seen:
        """Runs the order, and again without each other test that keeps it from ending."""
        seen = self._experiment.run(replace(order, without=(*order.without, *self.stuck)))
        while seen.outcome in ("absent", "timed-out") and self._leave_out(seen.stuck):
            self._experiment.too_slow.discard(order.name)
            seen = self._experiment.run(replace(order, without=(*order.without, *self.stuck)))
        has_ended = seen.outcome != "timed-out"
        if order.scope == "last" and has_ended and not order.trace:
            self._tests, self._is_listed = dict.fromkeys(seen.others) | self._tests, True
        self._tests |= dict.fromkeys(test for test in seen.others if test != seen.stuck)
        self._files |= dict.fromkeys(seen.files)
        if order.scope == "in-suite":
            self.usual = set(seen.others) - set(seen.later)
            self._has_the_test = not has_ended or seen.is_reported
        self.is_slow |= order.quick and not has_ended
        return seen

    def _leave_out(self, stuck: str) -> bool:
        if not stuck or len(self.stuck) == _MOST_STUCK:
            return False
        file = _file(stuck)
        # Tests that hang are seldom alone in their file.
        is_whole = is_outside(stuck) or file in map(_file, self.stuck)
        name = file if is_whole and file != self._own_file else stuck
        if name in self.stuck or is_outside(name):
            return False
        self.stuck += (name,)
        return True


def _file(test: str) -> str:
    return TestId.parse(test).container
