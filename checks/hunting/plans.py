"""The sweeps of a hunt and of a screening, cheapest and likeliest first."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from flakewarden.checks.attempts.shims import for_each_test
from flakewarden.checks.diagnosis.probes import Probe, Probes
from flakewarden.checks.hunting.orders import groups_of, other_orders
from flakewarden.checks.hunting.sweeps import Sweep
from flakewarden.checks.identity.ids import TestId, containers_of, without_parameters
from flakewarden.checks.runs.abilities import Ability

OWN_ORDER = "in the suite's own order"
UNPATCHED = "without the files of the patch"
_ORDERS, _EARLY_ORDERS = 12, 3
_POLLUTERS = 3  # that a hunt runs every other test after
_PLAIN_RUNS = 20  # of a screening
_READINGS = 4  # of the clock, in a process, of which one may be the test's first
_MOST_CHAINS = 1_500
_CASES_PAIRED = 2  # of a test with parameters


@dataclass(frozen=True)
class Sweeps:
    """The sweeps of some tests. Each list holds only those that their framework can do."""

    probes: Probes
    tests: tuple[str, ...]  # in their own order
    files: tuple[str, ...]  # to load; with none, the whole suite

    def _can(self, ability: Ability) -> bool:
        return ability in self.probes.abilities

    def _sweep(self, name: str, tests: Iterable[str]) -> Sweep:
        after = tuple(tests) if self._can(Ability.RUN_AFTER) else ()
        return Sweep(name=name, conditions=replace(self.probes.base, after=after), files=self.files)

    def in_orders(self, name: str, orders: Iterable[Sequence[str]]) -> Iterator[Sweep]:
        new = (one for one in map(tuple, orders) if one != self.tests)
        return (self._sweep(name, one) for one in new if self._can(Ability.RUN_AFTER))

    def in_chains(
        self, name: str, chains: Iterable[Sequence[str]], first: tuple[str, ...] = ()
    ) -> Iterator[Sweep]:
        if self._can(Ability.FORK) and (each := tuple(map(tuple, chains))):
            tests = dict.fromkeys(chain(first, *each))
            yield replace(self._sweep(name, tests), first=first, chains=each)

    def in_other_orders(self) -> Iterator[Sweep]:
        """With forks, most of them run one test of every group before each whole group.

        A group's set-up often hides what its own tests leave behind, from all but other groups.
        """
        name, orders = "in another order", islice(other_orders(self.tests), _ORDERS)
        for turn, order in enumerate(dict.fromkeys(orders)):
            groups = groups_of(order)
            if not self._can(Ability.FORK) or len(groups) == 1:
                yield from self.in_orders(name, [order])
                continue
            first, rest = tuple(one[0] for one in groups), (one[1:] for one in groups if one[1:])
            primed = self.in_chains(name, rest, first)
            yield from [*primed] or self.in_orders(name, [order])
            if turn == _EARLY_ORDERS:
                yield from self.in_orders(name, [order])

    def under(self, first: Probe, *others: Probe, name: str = "") -> Iterator[Sweep]:
        """All the tests under the first probe. The others may be what shows it for one test."""
        if not self.probes.allows(first):
            return
        sweep, asked = self._sweep(name or first.name, self.tests), first.conditions
        preload = asked.preload and for_each_test(asked.preload)
        conditions = replace(asked, after=sweep.conditions.after, preload=preload)
        is_rough = bool(preload or first.chancy)
        yield replace(sweep, conditions=conditions, probes=(first, *others), is_rough=is_rough)

    def plain(self, times: int) -> Iterator[Sweep]:
        return iter([replace(self._sweep("in a plain run", self.tests), is_plain=True)] * times)

    def opening(self) -> Iterator[Sweep]:
        yield from self.in_orders("in reverse order", [self.tests[::-1]])
        yield from self.under(self.probes.twice())

    def alone(self) -> Iterator[Sweep]:
        # Backwards, so that a test does not find the files of those that usually precede it.
        backwards = self.tests[::-1] if self.tests[1:] else ()
        return self.in_chains("alone", ((test,) for test in backwards))

    def after(self, polluters: tuple[str, ...]) -> Iterator[Sweep]:
        """Every other test after a polluter, since most orders hide some of its victims."""
        name, rest = (
            "after a test that breaks others",
            [t for t in self.tests if t not in polluters],
        )
        if self._can(Ability.FORK):
            return self.in_chains(name, ((test,) for test in rest), polluters)
        return self.in_orders(name, [(*polluters, *rest)])

    def with_clocks(self, reading: int) -> Iterator[Sweep]:
        """At this reading of the clock in each test."""
        readings = range(reading, reading + _READINGS)
        two = "two readings" if reading == 1 else "two later readings"
        name = f"when the year ends between {two} of the clock"
        yield from self.under(*map(self.probes.new_year, readings), name=name)
        name = f"when the process stalls between {two} of a clock"
        yield from self.under(*map(self.probes.stall, readings), name=name)

    def with_timing(self) -> Iterator[Sweep]:
        yield from self.with_clocks(1)
        for probe in (*self.probes.far_zones(), self.probes.late_work()):
            yield from self.under(probe)

    def less_likely(self) -> Iterator[Sweep]:
        for probe in (self.probes.copies(), *self.probes.odd_days(), self.probes.busy()):
            yield from self.under(probe)

    def each_file(self) -> Iterator[Sweep]:
        """Only where one process loads every file: an import may set up, or spoil, another's."""
        files = containers_of(self.tests) if self._can(Ability.FORK) else ()
        for file in files if files[1:] else ():
            own = [test for test in self.tests if TestId.parse(test).container == file]
            yield replace(self._sweep("in its file alone", own), files=(file,))


def of_a_hunt(sweeps: Sweeps, polluters: Callable[[], list[tuple[str, ...]]]) -> Iterator[Sweep]:
    """A hunt's sweeps. `polluters` gives those confirmed so far, as tests that act together."""
    orders = sweeps.in_other_orders()
    yield from sweeps.opening()
    yield from islice(orders, _EARLY_ORDERS)
    yield from sweeps.alone()
    yield from sweeps.with_timing()
    yield from orders
    known = set(sweeps.tests)
    for tests in islice(filter(known.issuperset, polluters()), _POLLUTERS):
        yield from sweeps.after(tests)
    yield from sweeps.less_likely()
    yield from sweeps.each_file()


def of_a_screening(
    new: Sweeps,
    near: Sweeps,
    whole_suite: Callable[[], tuple[str, ...]],
    never_passed: Callable[[], Sequence[str]],
) -> Iterator[Sweep]:
    """A screening's sweeps. `near` has all the tests of the new ones' files.

    The last two give the tests of the latest sweep, which has listed them all, and some of those.
    """
    yield from new.opening()
    yield from new.alone()
    yield from _among(near, new.tests, "of its file")
    yield from new.with_timing()
    yield from new.plain(_PLAIN_RUNS // 2)
    yield from _in_pairs(near, new.tests, near.tests, "of its file")
    if Ability.FORK not in new.probes.abilities:
        yield from near.in_other_orders()
    yield Sweep(name="among all the tests of the suite", conditions=new.probes.base)
    suite = replace(new, tests=whole_suite(), files=())
    known = set(near.tests)
    failing = tuple(test for test in never_passed() if test not in known)
    if failing and Ability.FORK in new.probes.abilities:  # importing a new file may be enough
        yield from replace(new, files=containers_of(failing)).in_orders(UNPATCHED, [failing])
    if far := [test for test in suite.tests if test not in known]:
        yield from _among(suite, new.tests, "of the suite")
    yield from new.plain(_PLAIN_RUNS // 2)
    yield from new.with_clocks(2)
    yield from new.less_likely()
    yield from _in_pairs(suite, new.tests, far, "of the suite")


def _among(every: Sweeps, new: Sequence[str], where: str) -> Iterator[Sweep]:
    """The new tests before the older ones, and after them. Both ways, so none hides another."""
    own = set(new)
    if older := [test for test in every.tests if test not in own]:
        orders = (*older, *new), (*new, *older), (*older[::-1], *new), (*new[::-1], *older[::-1])
        yield from every.in_orders(f"among the other tests {where}", dict.fromkeys(orders))


def _in_pairs(
    every: Sweeps, new: Sequence[str], others: Sequence[str], where: str
) -> Iterator[Sweep]:
    pairs = (
        pair
        for one in _few_cases(new)
        for other in _few_cases(others)
        if other != one
        for pair in ((one, other), (other, one))
    )
    chains = dict.fromkeys(islice(pairs, _MOST_CHAINS))
    return every.in_chains(f"right after one other test {where}", chains)


def _few_cases(tests: Sequence[str]) -> list[str]:
    cases: dict[str, list[str]] = {}
    for test in tests:
        cases.setdefault(without_parameters(test), []).append(test)
    return [test for own in cases.values() for test in own[:_CASES_PAIRED]]
