"""The runs that a patch must pass to be chosen, cheapest first. They spend no look."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.errors import SetUpFailed
from flakewarden.bot.runner.harness.observation import Observation
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.harness.target import find_target
from flakewarden.bot.runner.harness.trial import Trial, shim_bytes
from flakewarden.bot.runner.jobs.fix.bench import Bench
from flakewarden.bot.runner.jobs.fix.proposal import NotEnough, Pollutes, Proposal, Refused
from flakewarden.bot.runner.jobs.fix.suites import OtherSuites, SuiteUnknown, WholeSuite
from flakewarden.bot.runner.jobs.reproduce.pair import Stand, judged_against
from flakewarden.bot.runner.jobs.reproduce.teeth import examine
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.attempts import SideRun
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.model import OF_STATE
from flakewarden.checks.diagnosis.probes import SET_BY_A_SEARCH
from flakewarden.checks.identity.ids import TestId, containers_of, is_outside, outside
from flakewarden.checks.repairs.regressions import forerunners
from flakewarden.checks.repairs.repair import SuiteShown
from flakewarden.checks.repairs.wording import HAPPENED, typable
from flakewarden.checks.runs.abilities import Ability
from flakewarden.checks.signatures import sign
from flakewarden.checks.teeth.examination import repeats_for

_LEAST_RUNS = 2


def provoking(asked: Conditions, found: Conditions) -> Conditions:
    """A diagnosis's conditions, with the surroundings as they were before they were redacted."""
    own = {name: found.env[name] for name in found.env.keys() & SET_BY_A_SEARCH}
    return replace(
        found,
        env=found.env | asked.env | own,
        setup=asked.setup,
        alongside=asked.alongside,
        command=asked.command,
    )


class Trials:
    """Tries patches for one diagnosis. Whoever made it closes it."""

    def __init__(
        self, request: JobRequest, checkout: Checkout, progress: Progress, diagnosis: Diagnosis
    ) -> None:
        self._request, self._checkout, self._diagnosis = request, checkout, diagnosis
        self._progress = progress
        self._conditions = conditions = provoking(request.conditions, diagnosis.conditions)
        target = find_target(
            checkout, [request.commit], diagnosis.test, request.suite, request.policy, conditions
        )
        calm = request.conditions.surroundings()
        self._bench = Bench(checkout, target, calm, progress, request.commit)
        self.suite = WholeSuite(request.suite, self._bench, diagnosis.test)
        self._own_file: WholeSuite | None = None
        self._others = OtherSuites(request, checkout, progress, target)
        shim = shim_bytes(conditions.preload, None)
        self._trial = Trial(test=target.test, files=target.files, conditions=conditions, shim=shim)
        self._runs = max(repeats_for(diagnosis.failed, diagnosis.runs), _LEAST_RUNS)
        self._parent: list[Observation] = []

    def close(self) -> None:
        """Gives up the host's lock. A later trial takes it again."""
        self._bench.close()

    def run(self, proposal: Proposal) -> tuple[SuiteShown, ...]:
        """What the suites showed of the patch. Raises Refused, or SuiteUnknown."""
        commit = proposal.commit
        self._run_parent()
        try:
            self._bench.tree(commit)
        except SetUpFailed as error:
            raise Refused("cannot-run", f"With it: {error}", error.output) from error
        self._show("under the conditions that made it fail")
        runs = self._provoke(commit)
        calm = replace(self._trial, conditions=self._bench.conditions, shim=None)
        if calm.conditions != replace(self._conditions, runs=None):
            self._show("alone")
            _passes(self._bench.run(commit, calm), "alone")
        self._show("whether the test can still fail")
        self._probe_teeth(commit, runs)
        return self._among_others(commit, calm), *self._other_suites(proposal)

    def fails_twice(self, proposal: Proposal) -> bool:
        """Whether the test's second execution still fails, as it did in the diagnosis."""
        self._run_parent()
        self._show("twice in one process")
        twice = replace(self._bench.conditions, twice=True)
        trial = replace(self._trial, conditions=twice, shim=None)
        return self._bench.run(proposal.commit, trial).outcome == "failed"

    def _among_others(self, commit: str, calm: Trial) -> SuiteShown:
        """Where the suite is slow, it is left until the trials of its parts have passed."""
        self._show("the whole suite")
        self.suite.without()
        calm = replace(calm, conditions=self.suite.with_patience(), without=self.suite.left_out)
        can_pick = Ability.RUN_AFTER in self._bench.target.abilities
        is_of_state = can_pick and self._diagnosis.mechanism in OF_STATE
        if can_pick and self.suite.is_slow:
            self._in_own_file(commit, calm)
        else:
            self.suite.try_patch(commit)
        for where, tests in self._predecessors() if is_of_state else ():
            conditions = replace(calm.conditions, after=tests)
            self._reorder(commit, replace(calm, conditions=conditions), where)
        if is_of_state:
            self._after_the_polluters_siblings(commit, calm)
        self._show("the whole suite")
        shown = self.suite.try_patch(commit)
        if is_of_state:
            self._reorder(commit, replace(calm, scope="last"), "after every other test")
            self._before_its_setters(commit, calm)
            self._with_its_failing_polluters(commit, calm)
        return shown

    def _after_the_polluters_siblings(self, commit: str, calm: Trial) -> None:
        """They often leak in the same way, and the polluter's new clean-up may cover for them."""
        others = (one for one in self._diagnosis.polluters if one != calm.test)
        mended = [one for one in others if TestId.parse(one).path and not is_outside(one)]
        if files := containers_of(mended):
            conditions = replace(calm.conditions, after=files)
            trial = replace(calm, conditions=conditions, without=(*calm.without, *mended))
            self._reorder(commit, trial, f"after the other tests of {_listed(files)}")

    def _before_its_setters(self, commit: str, calm: Trial) -> None:
        """A set-up that the test has borrowed must not make a polluter of it."""
        bench, conditions = self._bench, replace(calm.conditions, after=(calm.test,))
        for setter in self._diagnosis.leans_on:
            if is_outside(setter) or setter == calm.test:
                continue
            self._show(f"before {typable(setter)}")
            trial = self._of_another(setter, commit, replace(calm, conditions=conditions))
            seen = bench.run(commit, trial)
            if seen.outcome == "failed" and bench.run(bench.parent, trial).outcome == "passed":
                raise Pollutes(commit, setter, _said(seen))

    def _with_its_failing_polluters(self, commit: str, calm: Trial) -> None:
        """The suite does not show that one which fails anyway now crashes before it pollutes."""
        bench, usual = self._bench, self.suite.without()
        for polluter in self._diagnosis.polluters:
            if usual.get(polluter) != "failed" or is_outside(polluter) or polluter == calm.test:
                continue
            self._show(f"how {typable(polluter)} fails")
            trial = self._of_another(polluter, commit, calm)
            was, now = (bench.run(one, trial) for one in (bench.parent, commit))
            old, new = ({sign(f).location for f in one.evidence.failures} for one in (was, now))
            if not new <= old:
                said = f"With it, {typable(polluter)} fails in another way than it did."
                raise Refused("breaks-others", said, _said(now))

    def _of_another(self, test: str, commit: str, trial: Trial) -> Trial:
        request = self._request
        target = find_target(
            self._checkout, [commit], test, request.suite, request.policy, trial.conditions
        )
        return replace(trial, test=test, files=target.files)

    def _in_own_file(self, commit: str, calm: Trial) -> None:
        name = TestId.parse(calm.test)
        if not (name.notation and name.container):
            return
        trial = replace(calm, test=outside(name.container, name.notation))
        test = self._diagnosis.test
        self._own_file = self._own_file or WholeSuite(self.suite.name, self._bench, test, trial)
        self._show("its own file")
        with suppress(SuiteUnknown):  # the whole suite is still to judge it
            self._own_file.try_patch(commit)

    def _predecessors(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        found = self._diagnosis
        # A class's or a module's set-up does not last until the end of the suite.
        yield "after the rest of its file", (TestId.parse(self._trial.test).container,)
        for tests in (found.polluters, found.other_polluters, found.leans_on):
            if tests and tests != self._conditions.after:
                yield f"after {_listed(tests)}", tests
        # To take away what the polluter made is not enough once an earlier test has made it.
        if earlier := forerunners(found.polluters, found.test, self.suite.without()):
            where = f"after {_listed(found.polluters)} and the earlier tests of that file"
            yield where, (*earlier, *found.polluters)

    def _show(self, what: str) -> None:
        self._progress.show(0, 1, f"trying the patch, {what}")

    def _run_parent(self) -> None:
        """Runs the commit until the test fails: the harness and the probes go by what it does."""
        if self._parent and self._bench.harness.usual_order(self._trial):
            return
        self._parent = []
        for number in range(self._runs):
            self._parent.append(
                self._bench.run(self._request.commit, replace(self._trial, number=number))
            )
            if self._parent[-1].outcome == "failed":
                return

    def _provoke(self, commit: str) -> list[SideRun]:
        usual, runs = self._parent[0], []
        for number in range(self._runs):
            seen = self._bench.run(commit, replace(self._trial, number=number))
            if seen.unmet:
                raise Refused("breaks-others", seen.unmet)
            if self._has_moved_on(seen):
                raise NotEnough(commit, "alone, though in another way", _said(seen))
            _passes(judged_against(usual, seen), "under the conditions that made it fail")
            runs.append(
                SideRun(side="fix", outcome="passed", evidence="", milliseconds=seen.milliseconds)
            )
        return runs

    def _has_moved_on(self, seen: Observation) -> bool:
        """Whether a test that leans on others now misses something else than it did."""
        old, new = ({*map(sign, one.evidence.failures)} for one in (self._parent[-1], seen))
        return bool(self._diagnosis.leans_on and old and new and old.isdisjoint(new))

    def _probe_teeth(self, commit: str, runs: list[SideRun]) -> None:
        bench, found = self._bench, self._diagnosis
        parent, fix = (Stand(bench.tree(one), self._trial) for one in (bench.parent, commit))
        outcomes = [seen.outcome for seen in self._parent]
        if self._conditions.order_seed is None:  # else a run's number is its order
            # The probes repeat by the rate, which the diagnosis knows better.
            outcomes = ["failed" if n < found.failed else "passed" for n in range(found.runs)]
        before = [SideRun(side="parent", outcome=outcome, evidence="") for outcome in outcomes]
        failures = self._parent[-1].evidence.failures or [*filter(None, [found.failure])]
        with bench.harness.undoing():
            teeth = examine(
                bench.harness, self._checkout, parent, fix, failures, lambda _: "", before + runs
            )
        if teeth.refuses(accepted=False):
            raise Refused(
                "still-fails" if teeth.fault == "fix-failed" else "no-teeth", teeth.detail
            )

    def _reorder(self, commit: str, trial: Trial, where: str) -> None:
        """Runs the test after others, among which there may be more polluters."""
        bench = self._bench
        self._show(where)
        seen = bench.run(commit, trial)
        if seen.outcome == "failed":
            raise NotEnough(commit, where, _said(seen))
        # Another test may end or hang the run in this order, with or without the patch.
        if seen.outcome != "passed" and seen.outcome != bench.run(bench.parent, trial).outcome:
            _passes(seen, where)

    def _other_suites(self, proposal: Proposal) -> Iterator[SuiteShown]:
        for whole in self._others.touched_by(proposal.patch.files):
            self.close()
            self._show(f"the suite {whole.name}")
            with closing(whole.bench):
                yield whole.try_patch(proposal.commit)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(typable, names))


def _passes(seen: Observation, where: str) -> None:
    if seen.outcome != "passed":
        raise Refused(
            "still-fails", f"With it, the test {HAPPENED[seen.outcome]} {where}.", _said(seen)
        )


def _said(seen: Observation) -> str:
    return next((one.text or one.message for one in seen.evidence.failures), seen.evidence.output)
