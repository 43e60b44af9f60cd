"""Two commits against each other: one that fails, and one with the fix."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import cycle

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.harness import Harness
from flakewarden.bot.runner.harness.observation import Observation
from flakewarden.bot.runner.harness.processes import Cancelled
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.harness.target import Target, find_target
from flakewarden.bot.runner.harness.trial import Trial
from flakewarden.bot.runner.harness.worktree import Worktree
from flakewarden.bot.runner.jobs.reproduce.request import Request
from flakewarden.bot.runner.jobs.reproduce.schedule import EarlyRefusal, schedule, worktrees_a_side
from flakewarden.checks.attempts import Evidence, SideRun
from flakewarden.checks.attempts.model import AttemptEnd, Mode, Side, count_runs
from flakewarden.checks.attempts.renames import all_names, oldest_name
from flakewarden.checks.errors import BadInput
from flakewarden.checks.repository.git import read_file
from flakewarden.checks.text.documents import shown


@dataclass(frozen=True)
class Stand:
    """One side of a pair: a worktree of its commit, and the test as it is called there."""

    tree: Worktree
    trial: Trial


@dataclass(frozen=True, kw_only=True)
class Terms:
    """What every pair of one look has in common."""

    request: Request
    checkout: Checkout
    progress: Progress
    shim: bytes | None
    mode: Mode
    planned: int
    keep: Callable[[Evidence], str]  # stores evidence, and gives its digest


class Pair:
    """The interleaved runs of two commits. `names` are what the first may call the test."""

    def __init__(self, terms: Terms, parent: str, fix: str, names: Sequence[str]) -> None:
        self._terms, self._names = terms, names
        self._commits: dict[Side, str] = {"parent": parent, "fix": fix}
        self._targets: dict[str, Target] = {}
        self._trees: dict[Side, list[Worktree]] = {}
        self.stands: dict[Side, Stand] = {}
        self.runs: list[SideRun] = []
        self.last: Observation | None = None
        self.file: str | None = None  # the test's, on the parent
        self.commands: tuple[str, ...] = ()

    @contextmanager
    def opened(self) -> Iterator[Harness]:
        """The harness, with both sides set up."""
        terms, conditions = self._terms, self._terms.request.conditions
        target = self._find_target()
        self.file, self.commands = target.file, tuple(filter(None, (target.setup, target.command)))
        added = self._added()
        with Harness(terms.checkout, target, conditions, terms.progress) as harness:
            (parent, fix), a_side = self._commits.values(), worktrees_a_side(conditions.jobs)
            trees = harness.prepare_all([(parent, added)] * a_side + [(fix, {})] * a_side)
            self._trees = {"parent": trees[:a_side], "fix": trees[a_side:]}
            self._take_stands(harness)
            yield harness

    def interleave(self, harness: Harness) -> tuple[AttemptEnd, str]:
        terms, first = self._terms, None
        early = EarlyRefusal(terms.planned, terms.request.look, terms.mode)
        trees = {side: cycle(own) for side, own in self._trees.items()}
        turns = list(schedule(terms.planned))
        runs = ((next(trees[s]), replace(self.stands[s].trial, number=n)) for n, s in turns)
        self._show_progress()
        with closing(harness.run_all(runs)) as observed:
            for (_, side), seen in zip(turns, observed, strict=True):
                first = first or seen
                judged = judged_against(first, seen) if side == "fix" else _as_parent(seen)
                self._note(side, judged)
                if judged.outcome == "cancelled":
                    raise Cancelled
                if judged.unmet and judged.outcome in ("passed", "failed"):
                    return "no-effect", f"On the {side}, a condition took no effect. {judged.unmet}"
                if early.is_certain_after(side, judged):
                    break
        return "finished" if len(self.runs) == 2 * terms.planned else "refused-early", ""

    def _find_target(self) -> Target:
        """The target of the test under its first name, with the files of all of its names."""
        request, checkout, errors = self._terms.request, self._terms.checkout, []
        commits = [self._commits["fix"], self._commits["parent"]]
        for name in dict.fromkeys([*self._names, *all_names(request.test, request.plan.moves)]):
            try:
                self._targets[name] = find_target(
                    checkout,
                    commits,
                    name,
                    request.suite,
                    request.policy,
                    request.conditions,
                    request.causes,
                )
            except BadInput as error:  # neither commit may have a name that others gave it
                errors.append(error)
        if not self._targets:
            raise errors[0]
        targets = [*self._targets.values()]
        files = dict.fromkeys(file for target in targets for file in target.files)
        return replace(targets[0], files=tuple(files))

    def _added(self) -> dict[str, bytes]:
        """The test's files where the fix adds them, for the parent to run a copy."""
        checkout, (parent, fix) = self._terms.checkout, self._commits.values()
        target, *renamed = self._targets.values()
        # With only a part of a name there is no one file yet, but those that may hold the test.
        files = [target.file] if target.file else target.files if target.test else []
        new = (path for path in files if not renamed and not checkout.blob_id(parent, path))
        added = {p: content for p in new if (content := read_file(checkout, fix, p)) is not None}
        if target.file in added:
            self._terms.progress.say(
                f"The fix adds {target.file}, so the parent runs a copy of it."
            )
        return added

    def _take_stands(self, harness: Harness) -> None:
        """Finds what each side calls the test, by running it where there is a choice."""
        request = self._terms.request
        moves, after = request.plan.moves, request.conditions.after
        old_first = tuple(oldest_name(name, moves) for name in after)
        new_first = tuple(all_names(name, moves)[-1] for name in after)

        def stand(side: Side, names: Sequence[str], firsts: list[tuple[str, ...]]) -> Stand:
            tree = self._trees[side][0]
            choices = [
                Stand(tree, self._trial(name, first))
                for name in names
                for first in dict.fromkeys(firsts)
                if name in self._targets
            ]
            found = (one for one in choices if len(choices) == 1 or _runs(harness, one))
            return next(found, choices[0])

        parent = stand("parent", [*self._targets], [old_first])
        test = parent.trial.test
        fix = stand("fix", [test, *(n for n in self._targets if n != test)], [old_first, new_first])
        if fix.trial.test != test and _runs(harness, Stand(parent.tree, fix.trial), unmet=True):
            raise BadInput(
                f"{shown(fix.trial.test)} is no new name of {shown(test)}: the parent has both"
            )
        self.stands = {"parent": parent, "fix": fix}
        self.file = self._targets[test].file

    def _trial(self, test: str, after: tuple[str, ...]) -> Trial:
        conditions = replace(self._terms.request.conditions, after=after)
        files = self._targets[test].files
        return Trial(test=test, files=files, conditions=conditions, shim=self._terms.shim)

    def _note(self, side: Side, seen: Observation) -> None:
        self.last = seen
        self.file = self.file or seen.file
        self.runs.append(
            SideRun(
                side=side,
                outcome=seen.outcome,
                evidence=self._terms.keep(seen.evidence),
                milliseconds=seen.milliseconds,
                order_seed=seen.order_seed,
            )
        )
        self._show_progress()

    def _show_progress(self) -> None:
        done, total = len(self.runs), 2 * self._terms.planned
        failed = count_runs(self.runs)["parent"].failed
        self._terms.progress.show(done, total, f"{done}/{total} runs, parent failed {failed}")


def _runs(harness: Harness, stand: Stand, *, unmet: bool = False) -> bool:
    """Whether the side has a test of this name. With `unmet`, whatever became of the conditions."""
    files = stand.trial.files
    if files and not any((stand.tree.root / file).exists() for file in files):
        return False
    seen = harness.run(stand.tree, stand.trial)
    if seen.outcome == "cancelled":
        raise Cancelled
    return seen.outcome != "absent" and (unmet or not seen.unmet)


def judged_against(parent: Observation, fix: Observation) -> Observation:
    """The fix's run, judged beside the parent's.

    A fix that skips or drops some parameter cases has not passed them.
    """
    if fix.outcome == "passed" and parent.outcome != "timed-out":
        if fix.skipped > parent.skipped:
            return replace(fix, outcome="skipped")
        if fix.executed < parent.executed:
            return replace(fix, outcome="absent")
    return fix


def _as_parent(seen: Observation) -> Observation:
    """A hang in the test itself is its failure. Any other time-out says nothing of the test."""
    return replace(seen, outcome="failed") if seen.hung and seen.outcome == "timed-out" else seen
