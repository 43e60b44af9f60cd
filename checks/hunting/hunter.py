"""Takes one suite through its sweeps within a budget, and says what was left."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from flakewarden.checks.hunting.findings import Findings
from flakewarden.checks.hunting.ground import Ground
from flakewarden.checks.hunting.model import Failed
from flakewarden.checks.hunting.plans import OWN_ORDER, UNPATCHED, Sweeps, of_a_hunt, of_a_screening
from flakewarden.checks.hunting.sweeps import Sighting, Sightings, Sweep, Swept, tests_of
from flakewarden.checks.identity.ids import TestId, containers_of, is_outside
from flakewarden.checks.runs.abilities import Ability
from flakewarden.checks.signatures import headline

# Shares of the budget: for the first sweep and any other, for following up between sweeps, and
# kept for the end. The first and its reverse find most, so the rest of a slow suite is left out.
_FIRST_SWEEP, _ONE_SWEEP, _BETWEEN, _KEPT = 0.3, 0.2, 0.5, 0.15
_SLOWER = 3  # than the first sweep, which any other may be
_OPENING = 3  # sweeps before any failure is followed up
_MOST_STUCK = 8
_TRIED_ALONE = 10  # of the tests that never passed, where no sweep can run each alone


class Hunter:
    """One hunt, or one screening. Afterwards `answer` has what it found."""

    def __init__(self, ground: Ground) -> None:
        self._ground, self._seen = ground, Sightings()
        self._findings = Findings(ground, self._seen, self._concerns)
        self.tests: tuple[str, ...] = ()  # that it is about
        self._own: set[str] = set()
        self._patched: tuple[str, ...] = ()  # the files of a screening
        self._out_of_time = False
        self._latest: tuple[str, ...] = ()
        self._stuck: list[str] = []
        self._untried: list[str] = []
        self._made = self._executions = 0
        self._first_seconds = 0.0

    def hunt(self, files: tuple[str, ...]) -> None:
        """Hunts the tests of these files, or with none the whole suite."""
        self._be_about(self._list(files))
        if self.tests:
            sweeps = Sweeps(self._ground.probes, self.tests, files)
            self._work_through(of_a_hunt(sweeps, self._findings.polluters))

    def screen(
        self, files: tuple[str, ...], choose: Callable[[Sequence[str]], Iterable[str]]
    ) -> None:
        """Screens those that `choose` picks from the tests of these files."""
        near = Sweeps(self._ground.probes, self._list(files), files)
        self._patched = files
        chosen = choose((*near.tests, *self._stuck))
        self._be_about(tuple(test for test in chosen if test not in self._stuck))
        if self.tests:
            new = replace(near, tests=self.tests)
            self._work_through(of_a_screening(new, near, lambda: self._latest, self._never_passed))

    def _never_passed(self) -> list[str]:
        return [test for test in self._latest if not self._seen.passed.get(test)]

    @property
    def has_run(self) -> bool:
        """Whether the suite works: in a hunt a test passed, and in a screening any ran."""
        seen = self._seen
        if self._patched:
            return bool(seen.passed or self._broken or self._stuck or self._executions)
        return any(seen.passed.values())

    def _be_about(self, tests: tuple[str, ...]) -> None:
        self.tests, self._own = tests, set(tests)

    def _list(self, files: tuple[str, ...]) -> tuple[str, ...]:
        ground = self._ground
        sweep = Sweep(
            name=OWN_ORDER, conditions=ground.probes.base, files=files, only_collected=True
        )
        # It may take all the time to start, but its tests must leave time for the other sweeps.
        for seconds in (_FIRST_SWEEP * ground.budget, (1 - _KEPT - _FIRST_SWEEP) * ground.budget):
            self._untried, self._out_of_time, self._made = [], False, 0
            first = self._sweep(sweep, seconds)
            if self._latest or self._stuck or not first.is_cut:
                break
        self._first_seconds = first.seconds
        return self._latest

    def _work_through(self, plan: Iterable[Sweep]) -> None:
        ground, skipped = self._ground, Counter[str]()
        for sweep in plan:
            if self._is_needless(sweep):
                continue
            spare = ground.left - _KEPT * ground.budget
            if spare < 1:
                skipped[sweep.name] += 1
                self._out_of_time = True
                continue
            usual = max(_ONE_SWEEP * ground.budget, _SLOWER * self._first_seconds)
            self._sweep(sweep, min(spare, usual))
            if self._made >= _OPENING or ground.left < _BETWEEN * ground.budget:
                self._findings.follow_up(self._unsteady, _BETWEEN * ground.budget)
        self._try_the_broken_alone()
        self._findings.finish(self._unsteady)
        self._untried += [
            f"{name}{f' ({runs:,} runs)' * (runs > 1)}" for name, runs in skipped.items()
        ]

    def _is_needless(self, sweep: Sweep) -> bool:
        tests = sweep.conditions.after
        return bool(tests) and self._findings.settled.issuperset(tests) and not sweep.is_plain

    def _sweep(self, sweep: Sweep, seconds: float) -> Swept:
        """Makes the sweep, and the rest of it after a test that hangs or ends its process."""
        ground, ran, self._made = self._ground, list[str](), self._made + 1
        sweep, end = replace(sweep, seed=self._made), ground.left - seconds
        rest = _without(sweep, self._stuck)
        while True:
            swept = ground.sweep(rest, ground.left - end)
            self._seen.add(rest, swept)
            self._executions += len(swept.order)
            ran += tests_of(swept)
            if not self._leave_out(sweep, swept) or ground.left - end < 1:
                break
            rest = _without(sweep, [*ran, *self._stuck])
            if not (rest.conditions.after if sweep.conditions.after else self._can(Ability.FORK)):
                break
        self._latest = tuple(test for test in ran if test not in self._stuck)
        if swept.is_cut or (sweep.chains and not ran):
            self._untried += _left_of(sweep, ran)
        self._out_of_time |= swept.is_cut
        return swept

    def _can(self, ability: Ability) -> bool:
        return ability in self._ground.probes.abilities

    def _leave_out(self, sweep: Sweep, swept: Swept) -> bool:
        stuck = swept.stuck
        if not stuck or sweep.is_rough or len(self._stuck) == _MOST_STUCK:
            return False
        name = TestId.parse(stuck).container if is_outside(stuck) else stuck
        if name in self._stuck or is_outside(name):
            return False
        self._stuck.append(name)
        did = f"ran for over {swept.hung_for} s" if swept.hung_for else "ended its process"
        self._untried.append(f"{name} in further runs, as it {did} {sweep.name}")
        return True

    def _try_the_broken_alone(self) -> None:
        if self._can(Ability.FORK) or not self._can(Ability.RUN_AFTER):
            return
        for test in [one for one in self._broken if one in self._own][:_TRIED_ALONE]:
            alone = replace(self._ground.probes.base, after=(test,))
            if self._ground.left > _KEPT * self._ground.budget:
                sweep = Sweep(name="alone", conditions=alone, files=containers_of([test]))
                self._sweep(sweep, _KEPT * self._ground.budget)

    @property
    def _unsteady(self) -> list[str]:
        return [t for t in self._seen.failed if self._seen.is_unsteady(t) and self._may_concern(t)]

    def _may_concern(self, test: str) -> bool:
        """An older test does if it fails only after new ones, or only beside their files."""
        failed, passed = self._seen.failed[test], self._seen.passed[test]
        return (
            test in self._own
            or all(not self._own.isdisjoint(one.before) for one in failed)
            or all(one.sweep.name == UNPATCHED for one in passed)
        )

    def _concerns(self, test: str, others: tuple[str, ...]) -> bool:
        imports = containers_of(one for one in others if is_outside(one) or one in self._patched)
        is_patched = any(file in self._patched for file in imports)
        return test in self._own or is_patched or not self._own.isdisjoint(others)

    @property
    def _broken(self) -> list[str]:
        seen = self._seen
        return [
            test
            for test, failed in seen.failed.items()
            if not seen.passed.get(test)
            if test in self._own or (is_outside(test) and self._is_first(test, failed[0].sweep))
        ]

    def _is_first(self, group: str, sweep: Sweep) -> bool:
        """Whether this is the first sweep, and the group is among what it was asked for."""
        own = not self._patched or TestId.parse(group).container in self._patched
        return sweep.seed == 1 and (own or Ability.FORK not in self._ground.probes.abilities)

    @property
    def answer(self) -> dict[str, Any]:
        """The fields of a `Hunt`. Only the flakes are redacted yet."""
        findings, failed, unsteady = self._findings, self._seen.failed, self._unsteady
        waiting = [t for t in unsteady if findings.is_waiting(t) or t in findings.cut_short]
        unexplained = [t for t in unsteady if t in self._own and findings.is_unexplained(t)]
        # The forks of one sweep share files and connections, which no run of the suite does.
        unexplained = [t for t in unexplained if not all(s.sweep.chains for s in failed[t])]
        groups = [test for test in failed if is_outside(test) and failed[test][0].sweep.seed > 1]
        groups = [test for test in groups if not all(s.sweep.is_rough for s in failed[test])]
        groups = [t for t in groups if TestId.parse(t).container in containers_of(self.tests)]
        late = [f"following up {len(waiting):,} of the tests that failed"] * bool(waiting)
        return {
            "tests": len(self.tests),
            "flakes": tuple(findings.flakes.values()),
            "broken": _listed(self._broken, failed),
            "unconfirmed": _listed([*unexplained, *groups], failed),
            "need_services": _listed(sorted(findings.need_services), failed),
            "untried": (*dict.fromkeys(self._untried), *late),
            "out_of_time": self._out_of_time or bool(late),
            "executions": self._executions,
        }


def _without(sweep: Sweep, tests: Sequence[str]) -> Sweep:
    gone = set(tests)
    if not sweep.conditions.after:
        return replace(sweep, without=tuple(tests))
    after = tuple(test for test in sweep.conditions.after if test not in gone)
    first, *chains = (
        tuple(t for t in one if t not in gone) for one in (sweep.first, *sweep.chains)
    )
    conditions = replace(sweep.conditions, after=after)
    return replace(sweep, conditions=conditions, first=first, chains=tuple(filter(None, chains)))


def _left_of(sweep: Sweep, ran: Sequence[str]) -> list[str]:
    planned = len(sweep.conditions.after)
    if planned > len(set(ran)):
        return [f"{sweep.name}, for {planned - len(set(ran)):,} of {planned:,} tests"]
    return [f"{sweep.name}, past {ran[-1]}" if ran else sweep.name]


def _listed(tests: Iterable[str], failed: dict[str, list[Sighting]]) -> tuple[Failed, ...]:
    firsts = {test: min(failed[test], key=lambda one: one.sweep.is_rough) for test in tests}
    return tuple(
        Failed(test=test, how=one.sweep.name, said=headline(one.failure) if one.failure else "")
        for test, one in firsts.items()
    )
