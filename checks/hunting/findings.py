"""Follows up the tests that sweeps saw both fail and pass, and keeps what comes of each."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.experiment import Experiment
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.tracing import trace
from flakewarden.checks.hunting.ground import Find, Ground
from flakewarden.checks.hunting.model import Flake
from flakewarden.checks.hunting.plans import OWN_ORDER
from flakewarden.checks.hunting.pursuit import Depth, Pursuit, needs_a_service
from flakewarden.checks.hunting.sweeps import Sighting, Sightings
from flakewarden.checks.identity.ids import without_parameters

_SHARE, _LEAST_SECONDS = 0.4, 60  # of the budget, for one test
_QUICK_SHARE = 0.05  # a lead that took longer to confirm is traced at the end
_TRACING_SHARE = 0.15  # for the tests that share another's lead
_SECONDS_TO_BEGIN = 2
_LEADS_SHARED = 3  # that are tried on one test
# What a slow or busy service does to any test that needs it.
_BY_A_SERVICE = (None, "resource-collision", "load-dependence")


class Findings:
    """What has come of each test that was followed up.

    `concerns` says whether a test, with the others that are at fault, is to be reported.
    """

    def __init__(
        self, ground: Ground, seen: Sightings, concerns: Callable[[str, tuple[str, ...]], bool]
    ) -> None:
        self._ground, self._seen, self._concerns = ground, seen, concerns
        self.flakes: dict[str, Flake] = {}
        self.need_services: set[str] = set()
        self.settled: set[str] = set()  # those above, and the flakes that are not its concern
        self.cut_short: set[str] = set()  # the time ran out while they were followed up
        self._spent = 0.0
        self._followed: dict[str, int] = {}  # how many of each test's failures
        self._depths: dict[str, Depth] = {}
        self._leads: dict[str, Lead] = {}
        self._confirmed: dict[str, Lead] = {}  # in full, so that other tests may share them
        self._untraced: list[str] = []
        self._cases = Counter[str]()  # settled, of each test with parameters

    def is_waiting(self, test: str) -> bool:
        """Whether it has a failure that has not been looked into."""
        new = self._seen.failed[test][self._followed.get(test, 0) :]
        if test in self.settled or test in self.cut_short:
            return False
        return any(one.sweep.probes or self._depths.get(test) != Depth.SEEDS for one in new)

    def is_unexplained(self, test: str) -> bool:
        is_real = any(not one.sweep.is_rough for one in self._seen.failed[test])
        return is_real and test not in self.settled

    def polluters(self) -> list[tuple[str, ...]]:
        """Those with the most victims first."""
        victims = Counter(
            lead.others for lead in self._leads.values() if lead.others and not lead.leans
        )
        return [tests for tests, _ in victims.most_common()]

    def follow_up(self, tests: list[str], until: float) -> None:
        """Until it has spent so many seconds in all. One case of each test goes before the rest."""
        waiting = list(filter(self.is_waiting, tests))
        while waiting and self._spent < until and self._has_time:
            waiting.remove(test := min(waiting, key=lambda t: self._cases[without_parameters(t)]))
            new = self._seen.failed[test][self._followed.get(test, 0) :]
            is_again = test in self._followed and any(not one.sweep.is_rough for one in new)
            self._pursue(test, Depth.SEEDS if is_again else Depth.HINTED)

    def finish(self, tests: list[str]) -> None:
        """Spends the time that is left: on new failures, on causes, and on whole searches."""
        self.follow_up(tests, self._ground.budget)
        self._trace_the_rest()
        for test in tests:
            has_no_cause = test in self.flakes and not self.flakes[test].mechanism
            is_open = self.is_unexplained(test) or has_no_cause
            if (is_open or test in self.cut_short) and self._has_time:
                self._pursue(test, Depth.ALL if is_open else Depth.HINTED)
        self._trace_the_rest()

    @property
    def _has_time(self) -> bool:
        return self._ground.left > _SECONDS_TO_BEGIN

    def _failures(self, test: str) -> list[Sighting]:
        """Its failures, less those under a condition if it fails in that order without it."""
        failed = self._seen.failed[test]
        fails_anyway = failed[0].sweep.name == OWN_ORDER
        return [one for one in failed if not (fails_anyway and one.sweep.probes)]

    def _diagnose(self, test: str, find: Find) -> Diagnosis:
        ground, left = self._ground, self._ground.left
        found = ground.diagnose(test, find, min(left, max(_LEAST_SECONDS, _SHARE * ground.budget)))
        self._spent += left - ground.left
        return found

    def _pursue(self, test: str, depth: Depth) -> None:
        found = self._diagnose(test, partial(self._find, test, depth))
        self._followed[test] = len(self._seen.failed[test])
        self._depths[test] = max(depth, self._depths.get(test, depth))
        flake = None if test in self.need_services else self._as_flake(test, found)
        self.cut_short.discard(test)
        if flake or test in self.need_services:
            self.settled.add(test)
            self._cases[without_parameters(test)] += 1
        elif found.ended in ("out-of-time", "cancelled"):
            self.cut_short.add(test)
        lead = self._leads.get(test)
        if flake and self._concerns(test, lead.others if lead else ()):
            if test not in self.flakes:
                self._ground.announce(flake)
            self.flakes[test] = flake

    def _find(self, test: str, depth: Depth, experiment: Experiment) -> Iterator[Lead | None]:
        ground, probes, left = self._ground, self._ground.probes, self._ground.left
        pursuit = Pursuit(experiment, probes, self._failures(test), self._seen.passed[test])
        shared = next(filter(None, map(pursuit.shared, self._likely(test, pursuit))), None)
        if lead := shared or pursuit.find(depth):
            self._leads[test] = lead = self._noting_twice(test, lead)
            yield lead
        plain = experiment.plain
        is_flaky = lead or all(self._seen.plain_count(test)) or 0 < plain.failed < plain.runs
        may_need_one = is_flaky and (lead and lead.mechanism) in _BY_A_SERVICE
        if may_need_one and test not in self.flakes and needs_a_service(experiment, probes):
            self.need_services.add(test)
        elif lead:
            self._confirmed |= {} if shared else {test: lead}
            if shared or left - ground.left > _QUICK_SHARE * ground.budget:
                self._untraced.append(test)
            elif self._concerns(test, lead.others):
                yield from self._traced(lead, experiment)

    def _likely(self, test: str, pursuit: Pursuit) -> list[Lead]:
        """Other tests' leads that may hold for this one, the latest first."""
        function = without_parameters(test)
        fitting = [
            lead
            for other, lead in self._confirmed.items()
            if lead.count.failed == lead.count.runs and test not in lead.others
            if without_parameters(other) == function or pursuit.may_share(lead)
        ]
        return fitting[::-1][:_LEADS_SHARED]

    def _noting_twice(self, test: str, lead: Lead) -> Lead:
        """A victim that also fails on its second execution is best served by a patch for both."""
        twice = any(one.sweep.conditions.twice for one in self._failures(test))
        return replace(lead, fails_twice=True) if twice and lead.others and not lead.leans else lead

    def _as_flake(self, test: str, found: Diagnosis) -> Flake | None:
        failed, passed = self._seen.plain_count(test)
        by_chance = not found.mechanism and 0 < found.failed < found.runs
        if found.mechanism or by_chance:
            by_itself = by_chance or found.mechanism == "randomness" or bool(failed and passed)
            by_itself |= test in self.flakes  # it was found with no cause, and so by its plain runs
            return Flake(**dict(found), by_itself=by_itself)
        if not (failed and passed):
            return None
        said = (one.failure for one in self._seen.failed[test] if one.sweep.is_plain)
        runs = failed + passed
        own = {
            "runs": runs,
            "failed": failed,
            "failure": next(said),
            "evidence": (f"It failed {failed} of {runs} plain runs, and no cause was confirmed.",),
        }
        return Flake(**dict(found) | own, by_itself=True)

    def _traced(self, lead: Lead, experiment: Experiment) -> Iterator[Lead]:
        yield lead
        with experiment.holding(lead):
            yield trace(experiment, self._ground.probes, lead)

    def _trace_the_rest(self) -> None:
        """A test that shares another's lead is grouped with it anyway, and so goes last."""
        tests, self._untraced = [test for test in self._untraced if test in self.flakes], []
        until = self._spent + _TRACING_SHARE * self._ground.budget
        for test in sorted(tests, key=lambda test: test not in self._confirmed):
            flake, found = self.flakes[test], self._traced_case(test)
            if not found and self._has_time and (test in self._confirmed or self._spent < until):
                found = self._diagnose(test, partial(self._traced, self._leads[test]))
                flake = flake.model_copy(update={"evidence": found.evidence})
            if found:
                traced = {"culprits": found.culprits, "causes": found.causes}
                self.flakes[test] = flake.model_copy(update=traced)

    def _traced_case(self, test: str) -> Diagnosis | None:
        """Another case of the test that fails in the same way. They have one cause."""
        flake, function = self.flakes[test], without_parameters(test)
        alike = (
            one
            for other, one in self.flakes.items()
            if without_parameters(other) == function and one.culprits
            if (one.conditions, one.leans_on) == (flake.conditions, flake.leans_on)
        )
        return next(alike, None)
