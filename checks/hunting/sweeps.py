"""A sweep, which is one run of many tests under one condition, and what it shows of each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.attempts.model import RunOutcome
from flakewarden.checks.diagnosis.probes import Probe
from flakewarden.checks.identity.ids import is_outside
from flakewarden.checks.runs.upload import Failure


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """What one sweep is to run, and how."""

    name: str  # completes "the test failed ..."
    conditions: Conditions  # `after` has the tests, in their order; with none, all of the files run
    files: tuple[str, ...] = ()  # those to load; with none, the whole suite
    only_collected: bool = False  # of those files, only what the suite itself takes in
    chains: tuple[tuple[str, ...], ...] = ()  # each runs in a fork of its own
    first: tuple[str, ...] = ()  # they run before those forks are made
    without: tuple[str, ...] = ()
    seed: int = 0  # of hashes
    probes: tuple[Probe, ...] = ()  # the same condition for one test, unless it is the order
    # It only stands for its probes, so a failure that none of them repeats means nothing.
    is_rough: bool = False
    is_plain: bool = False  # all such sweeps run the same tests in the same way


@dataclass(frozen=True, kw_only=True)
class Swept:
    """What one sweep showed."""

    order: Sequence[str] = ()  # the tests that ran, as they started
    results: Sequence[tuple[str, RunOutcome]] = ()
    said: Mapping[str, Failure] = field(default_factory=dict)
    stuck: str = ""  # the test that hung, or ended the process
    hung_for: int = 0  # seconds, at least, if it hung
    is_cut: bool = False  # its time ran out
    seconds: float = 0


@dataclass(frozen=True, slots=True)
class Sighting:
    """One test in one sweep."""

    sweep: Sweep
    order: Sequence[str]
    place: int
    failure: Failure | None = None

    @property
    def before(self) -> Sequence[str]:
        return self.order[: self.place]


class Sightings:
    """Where each test has failed, and where it has passed."""

    def __init__(self) -> None:
        self.failed: dict[str, list[Sighting]] = defaultdict(list)
        self.passed: dict[str, list[Sighting]] = defaultdict(list)

    def add(self, sweep: Sweep, swept: Swept) -> None:
        for test, outcome, order, place in _placed(sweep, swept):
            if outcome == "failed":
                self.failed[test].append(Sighting(sweep, order, place, swept.said.get(test)))
            elif outcome == "passed":
                self.passed[test].append(Sighting(sweep, order, place))

    def is_unsteady(self, test: str) -> bool:
        return bool(self.failed.get(test) and self.passed.get(test))

    def plain_count(self, test: str) -> tuple[int, int]:
        """Its failures and its passes in the plain sweeps."""
        failed, passed = (
            sum(one.sweep.is_plain for one in side.get(test, ()))
            for side in (self.failed, self.passed)
        )
        return failed, passed


def tests_of(swept: Swept) -> tuple[str, ...]:
    return tuple(test for test in dict.fromkeys(swept.order) if not is_outside(test))


def _placed(sweep: Sweep, swept: Swept) -> Iterator[tuple[str, RunOutcome, Sequence[str], int]]:
    if sweep.chains:
        known = set(sweep.conditions.after)
        results = [result for result in reversed(swept.results) if result[0] in known]
        for number, chain in enumerate((sweep.first, *sweep.chains)):
            before = sweep.first if number else ()
            whole = (*before, *chain)
            for place, test in enumerate(chain, len(before)):
                if results and results[-1][0] == test:
                    yield *results.pop(), whole, place
        return
    failed = {test for test, outcome in swept.results if outcome == "failed"}
    order = tests_of(swept)
    for place, test in enumerate(order):
        yield test, "failed" if test in failed else "passed", order, place
    yield from ((group, "failed", (), 0) for group in sorted(filter(is_outside, failed)))
