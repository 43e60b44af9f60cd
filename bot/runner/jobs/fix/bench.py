"""One suite's harness, with the diagnosed commit set up once for every patch."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.harness import Harness
from flakewarden.bot.runner.harness.observation import Observation
from flakewarden.bot.runner.harness.processes import Cancelled
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.harness.target import Target
from flakewarden.bot.runner.harness.trial import Trial
from flakewarden.bot.runner.harness.worktree import Worktree
from flakewarden.checks.attempts.conditions import Conditions


class UndoingHarness(Harness):
    """A harness whose worktrees serve on after the probes have rewritten them."""

    _saved: dict[Worktree, dict[str, bytes | None]]

    @contextmanager
    def undoing(self) -> Iterator[None]:
        self._saved = {}
        yield
        for tree, saved in self._saved.items():
            self._await_restoring(tree)
            for path in saved:
                if saved[path] is None:
                    (tree.root / path).unlink()
            super().rewrite(tree, {path: data for path, data in saved.items() if data is not None})

    def rewrite(self, tree: Worktree, files: Mapping[str, bytes]) -> Worktree:
        self._await_restoring(tree)
        for path in files:
            self._saved.setdefault(tree, {}).setdefault(
                path, Checkout(tree.root).working_file(path)
            )
        return super().rewrite(tree, files)


class Bench:
    """A harness that opens when a run needs it, and holds the host's lock until it is closed."""

    def __init__(
        self,
        checkout: Checkout,
        target: Target,
        conditions: Conditions,
        progress: Progress,
        parent: str,
    ) -> None:
        self.target, self.conditions, self.parent = target, conditions, parent
        self._checkout, self._progress = checkout, progress
        self._stack = ExitStack()
        self._harness: UndoingHarness | None = None
        self._trees: dict[str, Worktree] = {}

    @property
    def harness(self) -> UndoingHarness:
        if self._harness is None:
            harness = UndoingHarness(self._checkout, self.target, self.conditions, self._progress)
            self._stack.enter_context(harness)
            self._harness = harness
        return self._harness

    def tree(self, commit: str) -> Worktree:
        """The commit's worktree. Each patch has one, as a set-up may compile what it changes."""
        for needed in (self.parent, commit):  # the harness takes its first for the parent's
            if needed not in self._trees:
                self._trees[needed] = self.harness.prepare(needed)
        return self._trees[commit]

    def run(self, commit: str, trial: Trial) -> Observation:
        seen = self.harness.run(self.tree(commit), trial)
        if seen.outcome == "cancelled":
            raise Cancelled
        return seen

    def close(self) -> None:
        self._harness, self._trees = None, {}
        self._stack.close()
