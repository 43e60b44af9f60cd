"""Replays a property with one seed in two clean worktrees, and then with the seed list."""

import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.frameworks.base import PROPERTIES_FOLDER
from flakewarden.bot.runner.harness.harness import Harness, redactor
from flakewarden.bot.runner.harness.naming import whole_name
from flakewarden.bot.runner.harness.observation import Observation
from flakewarden.bot.runner.harness.processes import Cancelled
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.harness.target import find_target
from flakewarden.bot.runner.harness.trial import Trial
from flakewarden.bot.runner.harness.worktree import Worktree
from flakewarden.bot.runner.jobs.endings import EARLY_ENDS, Ending, ending_of
from flakewarden.bot.runner.properties.records import read_properties
from flakewarden.bot.runner.report_files import ReportFiles
from flakewarden.checks.attempts.conditions import Conditions, check_conditions
from flakewarden.checks.diagnosis.experiment import Stopped
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.gate.policy.model import Properties
from flakewarden.checks.identity.names import names_test
from flakewarden.checks.properties.records import merge
from flakewarden.checks.properties.replay import Replay, ReplayEnd, SeedRun
from flakewarden.checks.properties.seeds import read_seed, read_seed_list
from flakewarden.checks.reports.clipping import clip_inputs
from flakewarden.checks.repository.git import read_file
from flakewarden.checks.runs.upload import MAX_INPUT_CHARS, PropertyRun
from flakewarden.checks.signatures import headline, sign
from flakewarden.checks.text.documents import shown

_SEED = "FLAKEWARDEN_SEED"


@dataclass(frozen=True, kw_only=True)
class ReplayRequest:
    test: str  # its identity, or a part of it
    suite: str = ""  # one of the policy's suites gives the command, set-up and directory
    commit: str  # a full id
    seed: str
    policy: Policy
    # Only the surroundings count: variables, set-up, command alongside, timeout and command.
    conditions: Conditions = field(default_factory=Conditions)


def replay(request: ReplayRequest, checkout: Checkout, progress: Progress) -> Replay:
    """Replays a property with one seed.

    Writes nothing in the checkout. Raises BadInput only for a seed that is no number.
    """
    session = _Session(request, checkout, progress)
    ending = Ending()
    try:
        session.run()
    except EARLY_ENDS as error:
        ending = ending_of(error, progress)
    detail, output = session.redact(ending.detail), ending.output or session.seen.output
    return replace(session.seen, ended=ending.ended, detail=detail, output=output)


class _Session:
    """The runs of one replay. `seen` has what they have shown so far."""

    def __init__(self, request: ReplayRequest, checkout: Checkout, progress: Progress) -> None:
        self._request, self._checkout, self._progress = request, checkout, progress
        self._conditions = request.conditions.surroundings()
        self.redact = redactor(checkout, self._conditions).redact
        seed = read_seed(request.seed)
        self.seen = Replay(test=request.test, suite=request.suite, commit=request.commit, seed=seed)

    def run(self) -> None:
        request, conditions, seed = self._request, self._conditions, self.seen.seed
        check_conditions(conditions)
        others = [other for other in self._seed_list() if other != seed]
        self._target = find_target(
            self._checkout,
            [request.commit],
            request.test,
            request.suite,
            request.policy,
            conditions,
        )
        with Harness(self._checkout, self._target, conditions, self._progress) as self._harness:
            trees = [self._harness.prepare(request.commit) for _ in range(2)]
            for done, tree in enumerate(trees):
                self._progress.show(done, 2, f"worktree {done + 1} of 2")
                run = self._try(tree, seed)
                self.seen = replace(self.seen, runs=(*self.seen.runs, run))
            if not any(run.falsified for run in self.seen.runs):
                return
            for done, other in enumerate(others):
                self._progress.show(2 + done, 2 + len(others), f"seed {other}")
                run = self._try(trees[done % 2], other)
                self.seen = replace(self.seen, others=(*self.seen.others, run))
                if run.falsified:
                    return

    def _seed_list(self) -> tuple[str, ...]:
        table = self._request.policy.properties or Properties()
        data = read_file(self._checkout, self._request.commit, table.seed_list)
        if data is None and table.seeds:
            raise BadInput(f"the policy's seed list {table.seeds} is not in this commit")
        return read_seed_list(table.seed_list, data)

    def _try(self, tree: Worktree, seed: str) -> SeedRun:
        seen, found = self._observe(tree, seed)
        if seen.outcome == "absent" and (whole := whole_name(self.seen.test, seen.reported)):
            self._progress.say(f"The test's whole name is {whole}")
            self.seen = replace(self.seen, test=whole)
            # The search may have run the property, and warmed this worktree's caches.
            seen, found = self._observe(self._harness.prepare(tree.commit), seed)
        name = shown(self.seen.test)
        if seen.outcome == "timed-out":
            limit = self._conditions.timeout
            raise self._stopped(
                "out-of-time", f"{name} ran for over {limit} s with seed {seed}", seen
            )
        if not found or seen.outcome == "absent":
            raise self._stopped("bad-request", f"{name} {_why_unrecorded(seen)}", seen)
        run = merge(found)
        self.seen = replace(self.seen, framework=run.framework, version=run.version)
        failure = next(iter(seen.evidence.failures), None)
        return SeedRun(
            seed=seed,
            failed=seen.outcome == "failed",
            examples=run.examples,
            counterexample=clip_inputs(run.counterexample, MAX_INPUT_CHARS),
            said=headline(failure) if failure else "",
            signature=sign(failure).digest if failure else "",
        )

    def _stopped(self, ending: ReplayEnd, detail: str, seen: Observation) -> Stopped:
        self.seen = replace(self.seen, output=seen.evidence.output)
        return Stopped(ending, detail)

    def _observe(self, tree: Worktree, seed: str) -> tuple[Observation, list[PropertyRun]]:
        def scrub(text: str) -> str:
            return self.redact(text.replace(str(tree.root), str(self._checkout.root)))

        test = self.seen.test
        with tempfile.TemporaryDirectory(dir=self._harness.folder) as folder:
            env = self._conditions.env | {PROPERTIES_FOLDER: folder, _SEED: seed}
            conditions = replace(self._conditions, env=env)
            trial = Trial(test=test, files=self._target.files, conditions=conditions)
            seen = self._harness.run(tree, trial)
            if seen.outcome == "cancelled":
                raise Cancelled
            if seen.outcome in ("absent", "timed-out"):
                return seen, []
            files = ReportFiles(Checkout(tree.root), tree.root / self._target.directory)
            failed = {name for name, outcome in seen.reported.items() if outcome == "failed"}
            found = read_properties(Path(folder), files, seen.reported, failed, scrub)
        return seen, [run for run in found if names_test(test, "", run.test)]


def _why_unrecorded(seen: Observation) -> str:
    if seen.outcome in ("absent", "skipped"):
        return f"was {seen.outcome} in a run: check its name, and what it needs to run"
    return (
        f"{seen.outcome} without checking a property: neither Hypothesis nor fast-check ran in it, "
        "and no counterexample file names it"
    )
