"""Makes one run in a worktree that is ready, and reads what it showed."""

import math
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.frameworks.recording import Recording
from flakewarden.bot.runner.harness import effects
from flakewarden.bot.runner.harness.errors import SetUpFailed, WrongCode
from flakewarden.bot.runner.harness.forks import Forks
from flakewarden.bot.runner.harness.launch import Launcher
from flakewarden.bot.runner.harness.leftovers import remove_leftovers
from flakewarden.bot.runner.harness.observation import (
    Observation,
    clip_output,
    observe,
    read_output,
    read_traced,
)
from flakewarden.bot.runner.harness.processes import Cancelled, Process
from flakewarden.bot.runner.harness.run_dirs import RunDirs
from flakewarden.bot.runner.harness.scratch import Scratch
from flakewarden.bot.runner.harness.target import Target
from flakewarden.bot.runner.harness.trial import Trial
from flakewarden.bot.runner.harness.worktree import Worktree
from flakewarden.bot.runner.report_files import ReportFiles, matching
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.attempts.model import RunOutcome
from flakewarden.checks.errors import BadInput
from flakewarden.checks.redaction import Redactor
from flakewarden.checks.reports import Report
from flakewarden.checks.reports.record import Stop

_NOT_FOUND = 127
_BUSY_LOOP = (sys.executable, "-I", "-S", "-c", "while True: sum(range(100_000))")
_NO_LOG = Path(os.devnull)


class Runs:
    def __init__(
        self,
        scratch: Scratch,
        launcher: Launcher,
        checkout: Checkout,
        target: Target,
        conditions: Conditions,
        redactor: Redactor,
        stop: threading.Event,
    ) -> None:
        self._scratch, self._launcher, self._checkout = scratch, launcher, checkout
        self._target, self._conditions, self._stop = target, conditions, stop
        self._redactor, self._redact = redactor, redactor.redact
        self._readers: dict[Worktree, ReportFiles] = {}
        self.started = False

    def admit(self, tree: Worktree) -> None:
        self._readers[tree] = ReportFiles(tree.own, tree.root / self._target.directory)

    def afresh(self, tree: Worktree, dirs: RunDirs, trial: Trial) -> Observation:
        return self._make(tree, dirs, trial, partial(self._execute, tree, dirs, trial))

    def in_fork(self, forks: Forks, trial: Trial) -> Observation:
        return self._make(forks.tree, forks.dirs, trial, partial(self._fork, forks, trial))

    def start(self, command: str, tree: Worktree, env: dict[str, str], log: Path) -> Process:
        folder = tree.root / self._target.directory
        if not folder.is_dir():
            raise BadInput(f"{tree.commit[:12]} has no folder {self._target.directory}")
        return self._scratch.start(command, folder, env, log)

    def _fork(self, forks: Forks, trial: Trial) -> RunOutcome | None:
        tree, out = forks.tree, forks.dirs.output
        env = self._launcher.hooked_environment(tree, trial, forks.dirs, forks.pipes)
        deadline = time.monotonic() + trial.conditions.timeout
        if not forks.is_ready:
            command = self._launcher.command(tree, trial, out / "junit-0.xml")
            if not forks.load(self.start(command, tree, env, out / "run.log"), deadline):
                return "timed-out"
        return "timed-out" if forks.is_ready and not forks.run(deadline, trial.patience) else None

    def _make(
        self, tree: Worktree, dirs: RunDirs, trial: Trial, execute: Callable[[], RunOutcome | None]
    ) -> Observation:
        started = time.monotonic()
        cut_short = execute()
        milliseconds = round((time.monotonic() - started) * 1000)
        # With no patience for less than that, a test that only runs late has not hung.
        patience = min(trial.conditions.timeout, trial.patience or math.inf) / 2
        seen = self._observe(
            tree, dirs, trial.test, Stop(time.time(), patience) if cut_short else None
        )
        if self._launcher.shim_is_missing(trial, dirs):
            seen = replace(seen, unmet=effects.shim_not_loaded(trial))
        if cut_short == "cancelled" or (cut_short and (seen.outcome != "failed" or seen.hung)):
            seen = replace(seen, outcome=cut_short)
        self.started = True
        return replace(seen, milliseconds=milliseconds, order_seed=trial.order_seed)

    def _execute(self, tree: Worktree, dirs: RunDirs, trial: Trial) -> RunOutcome | None:
        conditions, launcher, out = trial.conditions, self._launcher, dirs.output
        env = launcher.hooked_environment(tree, trial, dirs)
        with ExitStack() as stack:
            stack.callback(remove_leftovers, out)
            for _ in range(conditions.load):
                stack.enter_context(self._scratch.start(_BUSY_LOOP, out, {}, _NO_LOG))
            beside = None
            if self._conditions.alongside:
                plain = launcher.environment(tree, dirs)
                beside = self.start(self._conditions.alongside, tree, plain, out / "alongside.log")
                stack.enter_context(beside)
            copies = []
            for number in range(conditions.copies):
                command = launcher.command(tree, trial, out / f"junit-{number}.xml")
                copies.append(stack.enter_context(self.start(command, tree, env, out / "run.log")))
            deadline = time.monotonic() + conditions.timeout
            try:
                if not all(copy.wait(deadline, self._stop) for copy in copies):
                    return "timed-out"
            except Cancelled:
                return "cancelled"
            if beside and beside.exit_code == _NOT_FOUND and not self.started:
                output = clip_output(self._redact(read_output(out / "alongside.log")))
                raise SetUpFailed("The command alongside could not be started.", output)
        return None

    def _observe(self, tree: Worktree, dirs: RunDirs, test: str, stop: Stop | None) -> Observation:
        out, reader = dirs.output, self._readers[tree]
        if (note := out / "outside.txt").exists():
            raise WrongCode(
                f"The test imported {note.read_text(errors='replace')} from the checkout, "
                "not from its own worktree."
            )
        output = read_output(out / "run.log")
        if self._conditions.alongside:
            output += f"\n[alongside]\n{read_output(out / 'alongside.log')}"
        reports: list[Report] = []
        try:
            reports += Recording(out).reports(reader, stop)
            # Some frameworks write a folder of reports.
            written = (file for path in out.glob("junit-*") for file in matching(str(path)))
            reports += map(reader.read, written)
        except BadInput as error:
            reports, output = [], f"{output}\n[flakewarden] {error}\n"
        seen = observe(test, reports, output, partial(self._as_in_checkout, tree), self._redactor)
        failures = tuple(
            replace(failure, blob=tree.files.get(failure.file or ""))
            for failure in seen.evidence.failures
        )
        return replace(
            seen,
            evidence=replace(seen.evidence, failures=failures),
            file=seen.file if seen.file in tree.files else None,
            traced=read_traced(out),
        )

    def _as_in_checkout(self, tree: Worktree, text: str) -> str:
        # In a temporary folder a file's path would be masked as noise; in CI it is not.
        return text.replace(str(tree.root), str(self._checkout.root))
