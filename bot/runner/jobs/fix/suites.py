"""A whole suite with a patch, against the same commit without it."""

from collections.abc import Iterator

from flakewarden.bot.runner.harness.harness import SetUpFailed
from flakewarden.bot.runner.harness.observation import Observation
from flakewarden.bot.runner.harness.trial import Trial
from flakewarden.bot.runner.jobs.fix.bench import Bench
from flakewarden.bot.runner.jobs.fix.proposal import NotEnough, Refused
from flakewarden.checks.gate.policy import POLICY_PATH
from flakewarden.checks.identity.names import names_test
from flakewarden.checks.repairs.regressions import Outcomes, broken
from flakewarden.checks.repairs.repair import SuiteShown
from flakewarden.checks.repairs.wording import describe_broken


class SuiteUnknown(Exception):
    """The suite does not run to its end without the patch, so it can show nothing."""

    def __init__(self, suite: str, why: str, output: str = "") -> None:
        super().__init__(
            f"Without any patch, {f'the suite {suite}' if suite else 'the whole suite'} {why}, "
            "so it cannot show that a patch breaks nothing. Mend or narrow its `command` in "
            f"{POLICY_PATH}; or, on the command line, try --timeout, --env or --setup."
        )
        self.output = output


class WholeSuite:
    """Its runs without a patch are made once, and serve every patch."""

    def __init__(self, name: str, bench: Bench) -> None:
        self.name, self.bench = name, bench
        self._trial = Trial(test="", conditions=bench.conditions, scope="in-suite")
        self._runs: dict[tuple[str, int], Observation] = {}

    def without(self, number: int = 0) -> Outcomes:
        """The outcomes with no patch. Raises SuiteUnknown."""
        try:
            seen = self._run(self.bench.parent, number)
        except SetUpFailed as error:
            raise SuiteUnknown(self.name, "cannot be set up", error.output) from error
        if why := self._unfinished(seen):
            raise SuiteUnknown(self.name, why, seen.evidence.output)
        return seen.reported

    def patched(self, commit: str, number: int = 0) -> Outcomes:
        seen = self._run(commit, number)
        if why := self._unfinished(seen):
            raise Refused("breaks-others", f"With it, the suite {why}.", seen.evidence.output)
        return seen.reported

    def try_patch(self, commit: str, test: str = "") -> SuiteShown:
        """What the suite shows of the patch, which is to mend this test of it. Raises Refused."""
        self.without()
        outcomes = self.patched(commit)
        own = {name for name in _having(outcomes, "failed") if names_test(test, "", name)}

        def others(number: int) -> Outcomes:
            return {**self.patched(commit, number), **dict.fromkeys(own, "passed")}

        if tests := broken(self.without, others):
            raise Refused("breaks-others", describe_broken(tests))
        if own:
            raise NotEnough(commit, "in its suite")
        passed, failing = (len([*_having(outcomes, one)]) for one in ("passed", "failed"))
        return SuiteShown(suite=self.name, passed=passed, failing=failing)

    def _run(self, commit: str, number: int) -> Observation:
        if (commit, number) not in self._runs:
            self._runs[commit, number] = self.bench.run(commit, self._trial)
        return self._runs[commit, number]

    def _unfinished(self, seen: Observation) -> str:
        if seen.outcome == "timed-out":
            return f"runs for over {self._trial.conditions.timeout} s"
        if not seen.executions:
            return "runs no test"
        return "" if seen.finished else "dies before its end"


def _having(outcomes: Outcomes, outcome: str) -> Iterator[str]:
    return (test for test in outcomes if outcomes[test] == outcome)
