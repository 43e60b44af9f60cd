"""Follows up the tests that sweeps saw both fail and pass, and keeps what comes of each."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.experiment import Experiment
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.tracing import trace
from flakewarden.checks.hunting.ground import Ground
from flakewarden.checks.hunting.model import Flake
from flakewarden.checks.hunting.plans import OWN_ORDER
from flakewarden.checks.hunting.pursuit import Pursuit, needs_a_service
from flakewarden.checks.hunting.sweeps import Sighting, Sightings
from flakewarden.checks.identity.ids import without_parameters

_SHARE, _LEAST_SECONDS = 0.25, 45  # of the budget, for one test
_SECONDS_TO_BEGIN = 2
_LEADS_SHARED = 3  # that are tried on one test
# What a slow or busy service does to any test that needs it.
_BY_A_SERVICE = (None, "resource-collision", "load-dependence")


class Findings:
    """`concerns` says whether a test, with the others that are at fault, is to be reported."""

    def __init__(
        self, ground: Ground, seen: Sightings, concerns: Callable[[str, tuple[str, ...]], bool]
    ) -> None:
        self._ground, self._seen, self._concerns = ground, seen, concerns
        self.flakes: dict[str, Flake] = {}
        self.need_services: set[str] = set()
        self.settled: set[str] = set()  # those above, and the flakes that are not its concern
        self.spent = 0.0
        self._followed: dict[str, int] = {}  # how many of each test's failures
        self._searched: set[str] = set()  # thoroughly
        self._leads: dict[str, Lead] = {}  # that were confirmed in full
        self._untraced: dict[str, Lead] = {}
        self._cases = Counter[str]()  # settled, of each test with parameters

    def failures(self, test: str) -> list[Sighting]:
        """A condition is not at fault where the test fails in the same order without it."""
        failed = self._seen.failed[test]
        fails_anyway = failed[0].sweep.name == OWN_ORDER
        return [one for one in failed if not (fails_anyway and one.sweep.probes)]

    def is_waiting(self, test: str) -> bool:
        """Whether it has a failure that has not been looked into."""
        is_open = test not in self.settled and test not in self._searched
        return is_open and len(self._seen.failed[test]) > self._followed.get(test, 0)

    def is_unexplained(self, test: str) -> bool:
        is_real = any(not one.sweep.is_rough for one in self._seen.failed[test])
        return is_real and test not in self.settled

    def follow_up(self, tests: list[str], until: float) -> None:
        """Until it has spent so many seconds in all. One case of each test goes before the rest."""
        waiting = list(filter(self.is_waiting, tests))
        while waiting and self.spent < until and self._has_time:
            waiting.remove(test := min(waiting, key=lambda t: self._cases[without_parameters(t)]))
            again = (
                self._seen.failed[test][self._followed[test] :] if test in self._followed else ()
            )
            self._pursue(test, thoroughly=any(not one.sweep.is_rough for one in again))

    def finish(self, tests: list[str]) -> None:
        """Spends the time that is left: on new failures, on causes, and on whole searches."""
        self.follow_up(tests, self._ground.budget)
        for test, lead in list(self._untraced.items()):
            self._trace(test, lead)
        for test in tests:
            if self.is_unexplained(test) and test not in self._searched and self._has_time:
                self._pursue(test, thoroughly=True)

    @property
    def _has_time(self) -> bool:
        return self._ground.left > _SECONDS_TO_BEGIN

    def _diagnose(
        self, test: str, find: Callable[[Experiment], Iterator[Lead | None]]
    ) -> Diagnosis:
        ground, left = self._ground, self._ground.left
        found = ground.diagnose(test, find, min(left, max(_LEAST_SECONDS, _SHARE * ground.budget)))
        self.spent += left - ground.left
        return found

    def _pursue(self, test: str, *, thoroughly: bool) -> None:
        probes, lead = self._ground.probes, None
        plain = self._seen.plain_count(test)

        def find(experiment: Experiment) -> Iterator[Lead | None]:
            nonlocal lead
            pursuit = Pursuit(experiment, probes, self.failures(test), self._seen.passed[test])
            if lead := next(filter(None, map(pursuit.shared, self._likely(test, pursuit))), None):
                self._untraced[test] = lead = self._noting_twice(test, lead)
                yield lead
                return
            lead = pursuit.find(thoroughly=thoroughly)
            yield (lead := lead and self._noting_twice(test, lead))
            is_flaky = lead or all(plain) or 0 < experiment.plain.failed < experiment.plain.runs
            may_be_a_service = is_flaky and (lead and lead.mechanism) in _BY_A_SERVICE
            if may_be_a_service and needs_a_service(experiment, probes):
                self.need_services.add(test)
            elif lead:
                self._leads[test] = lead
                if self._concerns(test, lead.others):
                    with experiment.holding(lead):
                        yield trace(experiment, probes, lead)

        found = self._diagnose(test, find)
        if found.ended == "finished" or self._has_time:
            self._followed[test] = len(self._seen.failed[test])
            self._searched.update([test] * (thoroughly or found.ended != "finished"))
        flake = None if test in self.need_services else self._as_flake(test, found)
        if flake or test in self.need_services:
            self.settled.add(test)
            self._cases[without_parameters(test)] += 1
        if flake and self._concerns(test, lead.others if lead else ()):
            self.flakes[test] = flake
            self._ground.announce(flake)

    def _likely(self, test: str, pursuit: Pursuit) -> list[Lead]:
        """Other tests' leads that may hold for this one, the latest first."""
        function = without_parameters(test)
        fitting = [
            lead
            for other, lead in self._leads.items()
            if lead.count.failed == lead.count.runs and test not in lead.others
            if without_parameters(other) == function or pursuit.may_share(lead)
        ]
        return fitting[::-1][:_LEADS_SHARED]

    def _noting_twice(self, test: str, lead: Lead) -> Lead:
        """A victim that also fails on its second execution is best served by a patch for both."""
        twice = any(one.sweep.conditions.twice for one in self.failures(test))
        return replace(lead, fails_twice=True) if twice and lead.others and not lead.leans else lead

    def _as_flake(self, test: str, found: Diagnosis) -> Flake | None:
        failed, passed = self._seen.plain_count(test)
        by_chance = not found.mechanism and 0 < found.failed < found.runs
        if found.mechanism or by_chance:
            by_itself = by_chance or found.mechanism == "randomness" or bool(failed and passed)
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

    def _trace(self, test: str, lead: Lead) -> None:
        """A test's cases have one cause, so only the first is traced."""
        if test not in self.flakes:
            return
        flake, function = self.flakes[test], without_parameters(test)
        alike = (
            one
            for other, one in self.flakes.items()
            if without_parameters(other) == function and one.culprits
            if (one.conditions, one.leans_on) == (flake.conditions, flake.leans_on)
        )
        found: Diagnosis | None = next(alike, None)
        if not found and self._has_time:

            def find(experiment: Experiment) -> Iterator[Lead]:
                yield lead
                with experiment.holding(lead):
                    yield trace(experiment, self._ground.probes, lead)

            found = self._diagnose(test, find)
            flake = flake.model_copy(update={"evidence": found.evidence})
        if found:
            traced = {"culprits": found.culprits, "causes": found.causes}
            self.flakes[test] = flake.model_copy(update=traced)
