"""A whole suite with a patch, against the same commit without it."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.errors import SetUpFailed
from flakewarden.bot.runner.harness.finding import toolchain_of
from flakewarden.bot.runner.harness.observation import Observation
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.harness.target import Target, find_target
from flakewarden.bot.runner.harness.trial import Trial
from flakewarden.bot.runner.jobs.fix.bench import Bench
from flakewarden.bot.runner.jobs.fix.proposal import Breaks, NotEnough, Refused
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis.probes import IN_SUITE
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import POLICY_PATH
from flakewarden.checks.identity.names import names_test
from flakewarden.checks.repairs.limits import bears_on
from flakewarden.checks.repairs.regressions import Outcomes, broken, to_leave_out
from flakewarden.checks.repairs.repair import SuiteShown
from flakewarden.checks.review.paths import Kind, kind_of

_SPARE_SECONDS, _SLOWER = 60, 5
_FIRST_WAIT = 90  # seconds. A test that has taken half of them when its run is cut short has hung.
_SLOW_SECONDS = 8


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
    """A suite that judges patches. Its runs without one are made once, and serve them all."""

    def __init__(self, name: str, bench: Bench, test: str = "", trial: Trial | None = None) -> None:
        """The `test` is the one to mend, if it is of this suite. A `trial` runs only a part."""
        self.name, self.bench, self._test = name, bench, test
        self._trial = trial or Trial(test="", conditions=bench.conditions, scope="in-suite")
        self._runs: dict[tuple[str, int], Observation] = {}

    @property
    def left_out(self) -> tuple[str, ...]:
        """The tests and files that hang or end the process with no patch."""
        return self._trial.without

    @property
    def is_slow(self) -> bool:
        return self._usual().milliseconds > 1000 * _SLOW_SECONDS

    def without(self, number: int = 0) -> Outcomes:
        """The outcomes with no patch. Raises SuiteUnknown."""
        try:
            seen = self._run(self.bench.parent, number) if number else self._usual()
        except SetUpFailed as error:
            raise SuiteUnknown(self.name, "cannot be set up", error.output) from error
        if why := self._unfinished(self.bench.parent, seen):
            raise SuiteUnknown(self.name, why, seen.evidence.output)
        return seen.reported

    def patched(self, commit: str, number: int = 0) -> Outcomes:
        try:
            seen = self._run(commit, number)
        except SetUpFailed as error:
            raise Refused("breaks-others", f"With it: {error}", error.output) from error
        if why := self._unfinished(commit, seen):
            raise Refused("breaks-others", f"With it, the suite {why}.", seen.evidence.output)
        return seen.reported

    def try_patch(self, commit: str) -> SuiteShown:
        """What the suite shows of the patch. Raises Refused."""
        self.without()
        outcomes = self.patched(commit)
        own = {name for name in _having(outcomes, "failed") if names_test(self._test, "", name)}

        def others(number: int) -> Outcomes:
            return {**self.patched(commit, number), **dict.fromkeys(own, "passed")}

        if tests := broken(self.without, others, is_part=bool(self._trial.test)):
            raise Breaks(commit, tests)
        if own:
            raise NotEnough(commit, IN_SUITE)
        passed, failing = (len([*_having(outcomes, one)]) for one in ("passed", "failed"))
        return SuiteShown(suite=self.name, passed=passed, failing=failing, left_out=self.left_out)

    def with_patience(self) -> Conditions:
        """The conditions of a run with a patch, which may not take far longer than one without."""
        seconds = self._usual().milliseconds // 1000
        asked = self.bench.conditions
        return replace(asked, timeout=min(asked.timeout, _SPARE_SECONDS + _SLOWER * seconds))

    def _usual(self) -> Observation:
        """The first run with no patch, made again without each test that keeps it from ending."""
        parent, asked = self.bench.parent, self.bench.conditions
        limit = min(asked.timeout, _FIRST_WAIT)
        while (parent, 0) not in self._runs:
            conditions = replace(asked, timeout=limit)
            trial = replace(self._trial, conditions=conditions, patience=_FIRST_WAIT)
            seen = self.bench.run(parent, trial)
            is_cut = seen.outcome == "timed-out" or not seen.finished
            if is_cut and (name := to_leave_out(seen.stuck, self.left_out, self._test)):
                self._trial = replace(self._trial, without=(*self.left_out, name))
            elif seen.outcome == "timed-out" and limit < asked.timeout:
                limit = asked.timeout
            else:
                self._runs[parent, 0] = seen
        return self._runs[parent, 0]

    def _conditions(self, commit: str) -> Conditions:
        return self.bench.conditions if commit == self.bench.parent else self.with_patience()

    def _run(self, commit: str, number: int) -> Observation:
        if (commit, number) not in self._runs:
            trial = replace(self._trial, conditions=self._conditions(commit))
            self._runs[commit, number] = self.bench.run(commit, trial)
        return self._runs[commit, number]

    def _unfinished(self, commit: str, seen: Observation) -> str:
        if seen.outcome == "timed-out":
            return f"runs for over {self._conditions(commit).timeout} s"
        if not seen.executions:
            return "runs no test"
        return "" if seen.finished else "dies before its end"


class OtherSuites:
    """The policy's suites, apart from the test's own."""

    def __init__(
        self, request: JobRequest, checkout: Checkout, progress: Progress, own: Target
    ) -> None:
        self._request, self._checkout, self._progress, self._own = request, checkout, progress, own
        self._found: dict[str, WholeSuite] = {}

    def touched_by(self, paths: Collection[str]) -> Iterator[WholeSuite]:
        """Those that a change to these files bears on. Two that are run alike count as one."""
        done, only_tests = {_how(self._own)}, all(kind_of(path) is Kind.TEST for path in paths)
        for name, suite in self._request.policy.suites.items():
            if name == self._request.suite or not bears_on(paths, suite.directory):
                continue
            try:
                whole = self._found[name] = self._found.get(name) or self._find(name)
            except BadInput as error:
                if only_tests:  # and so of a framework that we can run
                    continue
                raise SuiteUnknown(name, f"cannot be run ({error})") from error
            target = whole.bench.target
            is_foreign = target.framework and target.framework.toolchain not in map(
                toolchain_of, paths
            )
            if _how(target) not in done and not (only_tests and is_foreign):
                done.add(_how(target))
                yield whole

    def _find(self, name: str) -> WholeSuite:
        request, checkout = self._request, self._checkout
        conditions = replace(request.conditions.surroundings(), command=None)
        target = find_target(checkout, [request.commit], "", name, request.policy, conditions)
        return WholeSuite(name, Bench(checkout, target, conditions, self._progress, request.commit))


def _how(target: Target) -> tuple[str | None, ...]:
    return target.command, target.directory, target.setup


def _having(outcomes: Outcomes, outcome: str) -> Iterator[str]:
    return (test for test in outcomes if outcomes[test] == outcome)
