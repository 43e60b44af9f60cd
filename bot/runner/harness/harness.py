"""Runs one test on any commit, under given conditions, in a fresh world. It judges nothing."""

import os
import tempfile
import time
from collections import deque
from collections.abc import Generator, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness import effects
from flakewarden.bot.runner.harness.errors import SetUpFailed
from flakewarden.bot.runner.harness.forks import Forks
from flakewarden.bot.runner.harness.launch import Launcher, files_to_load
from flakewarden.bot.runner.harness.observation import (
    Observation,
    clip_output,
    read_output,
)
from flakewarden.bot.runner.harness.packages import provided
from flakewarden.bot.runner.harness.processes import Cancelled
from flakewarden.bot.runner.harness.progress import UNCONFINED, Progress
from flakewarden.bot.runner.harness.run_dirs import RunDirs, host_lock, temp_root
from flakewarden.bot.runner.harness.runs import Runs
from flakewarden.bot.runner.harness.scratch import scratch_folder
from flakewarden.bot.runner.harness.target import Target
from flakewarden.bot.runner.harness.trial import Trial
from flakewarden.bot.runner.harness.worktree import Worktree
from flakewarden.bot.runner.secrets import named_in, redactor_for
from flakewarden.checks.attempts.conditions import Conditions, check_conditions
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import is_outside
from flakewarden.checks.redaction import Redactor
from flakewarden.checks.runs.abilities import Ability
from flakewarden.checks.text.documents import shown

_SET_UP_SECONDS = 3600


def redactor(checkout: Checkout, conditions: Conditions) -> Redactor:
    """The redactor for a series of runs.

    Knows the caller's secrets and those passed to the runs, even where one hides another.
    """
    commands = (conditions.setup, conditions.alongside, conditions.command)
    words = (word.strip("'\"") for command in commands for word in (command or "").split())
    return redactor_for(checkout.root, os.environ, [*conditions.env.items(), *named_in(words)])


class Harness:
    """A block that holds the host's lock, and at its end removes all that it made or started.

    Its conditions give the set-up, the command alongside and the credentials, for every trial.
    """

    def __init__(
        self, checkout: Checkout, target: Target, conditions: Conditions, progress: Progress
    ) -> None:
        check_conditions(Conditions(setup=target.setup, command=target.command))
        self._checkout = Checkout(checkout.root.resolve())
        self._target, self._conditions = target, conditions
        self._stop, self._say, self._say_once = progress.stop, progress.say, progress.say_once
        self._redactor = redactor(checkout, conditions)
        self._redact = self._redactor.redact
        self._restoring: dict[Worktree, Future[None]] = {}
        self._worlds: dict[Worktree, RunDirs] = {}
        self._forks: Forks | None = None
        self.has_set_up = bool(target.setup or conditions.setup)
        self._orders: dict[tuple[tuple[str, ...], bool], effects.Order] = {}

    def __enter__(self) -> "Harness":
        root = temp_root(self._checkout.root)
        with ExitStack() as stack:
            stack.enter_context(host_lock(self._stop, self._say))
            self._scratch = stack.enter_context(scratch_folder(root, self._checkout))
            self.folder = self._scratch.folder
            self._launcher = Launcher(
                self.folder, self._checkout.root, self._target, self._conditions.env
            )
            self._runs = Runs(
                self._scratch,
                self._launcher,
                self._checkout,
                self._target,
                self._conditions,
                self._redactor,
                self._stop,
            )
            self._owned = stack.enter_context(ExitStack())
            self._restorer = stack.enter_context(ThreadPoolExecutor(1))
            stack.callback(self.end_forks)
            self._stack = stack.pop_all()
        self._say_once(UNCONFINED)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def prepare(
        self, commit: str, added: Mapping[str, bytes] | None = None, *, pointers_do: bool = False
    ) -> Worktree:
        """A worktree of the commit with these files added, and set up."""
        return self.prepare_all([(commit, added or {})], pointers_do=pointers_do)[0]

    def prepare_all(
        self, wanted: Sequence[tuple[str, Mapping[str, bytes]]], *, pointers_do: bool = False
    ) -> list[Worktree]:
        """Such a worktree for each. They are checked out side by side, and set up in turn."""

        def check_out(commit: str) -> Worktree:
            folder = Path(tempfile.mkdtemp(prefix="", dir=self.folder))
            tree = Worktree(self._checkout, commit, folder, pointers_do=pointers_do)
            return self._owned.enter_context(tree)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            trees = list(pool.map(check_out, (commit for commit, _ in wanted)))
        for tree, (_, added) in zip(trees, wanted, strict=True):
            tree.add(added)
            self._make_ready(tree)
        return trees

    def _make_ready(self, tree: Worktree) -> None:
        # What the set-up installs may point into its HOME, so that world lasts.
        dirs = self._worlds[tree] = self._owned.enter_context(RunDirs(self.folder))
        set_ups = [*filter(None, (self._target.setup, self._conditions.setup))]
        with provided(tree, self._target, set_ups, self._launcher.environment(tree, dirs)):
            for command in set_ups:
                self._say(f"Setting up {tree.commit[:12]}: {self._redact(command)}")
                self._set_up(command, tree, dirs)
        self._build(tree)
        self._runs.admit(tree)

    def rewrite(self, tree: Worktree, files: Mapping[str, bytes]) -> Worktree:
        """The same worktree with these files from now on, built again and not set up again."""
        self._await_restoring(tree)
        tree.add(files)
        self._build(tree)
        return tree

    def _build(self, tree: Worktree) -> None:
        if build := self._launcher.build(tree):
            self._say(f"Building {tree.commit[:12]}.")
            self._set_up(build, tree, self._worlds[tree], "build")
        tree.keep()

    def end_forks(self) -> None:
        if forks := self._forks:
            self._forks = None
            forks.close()
            self._restoring[forks.tree] = self._restorer.submit(forks.tree.restore)

    def _await_restoring(self, tree: Worktree) -> None:
        # What a loaded framework holds, such as a port or a lock, would be in the next run's way.
        self.end_forks()
        if tree in self._restoring:
            self._restoring.pop(tree).result()

    def _set_up(self, command: str, tree: Worktree, dirs: RunDirs, what: str = "set-up") -> None:
        log = dirs.output / f"{what}.log"
        env = self._launcher.environment(tree, dirs)
        # Not ended here: it may have started a service for the runs.
        process = self._owned.enter_context(self._runs.start(command, tree, env, log))
        ended = process.wait(time.monotonic() + _SET_UP_SECONDS, self._stop)
        if process.exit_code != 0:
            how = f"exited with {process.exit_code}" if ended else "ran for over an hour"
            output = clip_output(self._redact(read_output(log)))
            raise SetUpFailed(f"The {what} {how} on {tree.commit[:12]}.", output)

    def run_all(self, runs: Iterable[tuple[Worktree, Trial]]) -> Generator[Observation, None, None]:
        """Makes the runs, and gives what each showed.

        In order, `jobs` at a time, so no worktree may come up twice among that many in a row. The
        first goes alone, as it may show that the test cannot run. Close this inside the block.
        """
        jobs, begun = self._conditions.jobs, deque[Future[Observation]]()
        with ThreadPoolExecutor(jobs) as pool:
            for number, run in enumerate(runs):
                begun.append(pool.submit(self.run, *run))
                if number == 0 or len(begun) == jobs:
                    yield begun.popleft().result()
            yield from (run.result() for run in begun)

    def run(self, tree: Worktree, trial: Trial) -> Observation:
        is_first, seen = not self._runs.started, self._run(tree, trial)
        is_missed = is_first and trial.test and seen.outcome == "absent"
        if is_missed and trial.files and trial.plain != trial:
            # It may be only a part of a name, and a plain run shows the whole ones in its files.
            seen = replace(seen, reported=self._run(tree, trial.plain).reported)
        return seen

    def _run(self, tree: Worktree, trial: Trial) -> Observation:
        if self._stop.is_set():
            raise Cancelled
        if trial.shortcut and self._can_fork(trial):
            forks = self._forks_for(tree, trial)
            return self._checked(tree, trial, self._runs.in_fork(forks, trial))
        self._await_restoring(tree)
        with RunDirs(self.folder) as dirs:
            seen = self._checked(tree, trial, self._runs.afresh(tree, dirs, trial))
        # To put much back takes a while, so that overlaps the other side's run.
        self._restoring[tree] = self._restorer.submit(tree.restore)
        return seen

    def _can_fork(self, trial: Trial) -> bool:
        has_company = trial.conditions.copies > 1 or trial.conditions.load
        is_simple = not (has_company or self._conditions.alongside or self._conditions.jobs > 1)
        return is_simple and Ability.FORK in self._target.abilities

    def _forks_for(self, tree: Worktree, trial: Trial) -> Forks:
        loading = (tree, set(files_to_load(tree, trial)), trial.loading)
        if not (self._forks and self._forks.loading == loading and self._forks.put_back()):
            self._await_restoring(tree)
            self._forks = Forks(self.folder, tree, loading, self._stop)
        return self._forks

    def _checked(self, tree: Worktree, trial: Trial, seen: Observation) -> Observation:
        """Says which condition took no effect. A fork is only a hint, and is not held to that."""
        if seen.executed and not trial.shortcut:
            return replace(seen, unmet=self._unmet(tree, trial, seen) or seen.unmet)
        return replace(seen, unmet="")

    def usual_order(self, trial: Trial) -> effects.Order | None:
        """What the first worktree made of this trial's order, the first time that it ran."""
        return self._orders.get((trial.conditions.after, trial.conditions.twice))

    def _unmet(self, tree: Worktree, trial: Trial, seen: Observation) -> str:
        after = trial.conditions.after
        if tree is next(iter(self._worlds)) and not self.usual_order(trial):
            # Later orders are a search's own, and it weighs them itself.
            for name in after if self._conditions.after and not self._orders else ():
                if not (is_outside(name) or any(effects.is_named(t, name) for t in seen.reported)):
                    raise BadInput(f"the framework found no test {shown(name)} to run first")
            self._orders[after, trial.conditions.twice] = effects.order_of(trial, seen)
        return effects.unmet(trial, seen, self.usual_order(trial))
