"""A series of runs on one commit."""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import Any

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.harness import Harness, redactor
from flakewarden.bot.runner.harness.naming import (
    refuse_later_file,
    refuse_later_test,
    refuse_misspelt,
    whole_name,
)
from flakewarden.bot.runner.harness.observation import Observation
from flakewarden.bot.runner.harness.processes import Cancelled
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.harness.suites import files_of
from flakewarden.bot.runner.harness.target import Target, find_target
from flakewarden.bot.runner.harness.trial import Trial, shim_bytes
from flakewarden.bot.runner.harness.worktree import Worktree
from flakewarden.bot.runner.jobs.endings import EARLY_ENDS, Ending, ending_of
from flakewarden.checks.attempts.conditions import Conditions, Selection, check_conditions
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import POLICY_PATH, Policy
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.text.documents import shown

USUAL_RUNS = 50


@dataclass(frozen=True, kw_only=True)
class JobRequest:
    """What `measure`, `check_suite` or `diagnose` is asked to run."""

    test: str  # its identity or a part of it; may be empty for a check of the whole suite
    suite: str = ""  # one of the policy's suites gives the command, set-up and directory
    commit: str  # a full id
    conditions: Conditions = field(default_factory=Conditions)
    policy: Policy
    shim: bytes | None = None  # the content of `conditions.preload`, unless that is built in


class Series:
    """The runs of one request. What goes wrong in a `guarded` block ends up in `heading`.

    One that is `lenient` proves no fix, so it runs whatever can run: a test whose file loads only
    with the rest of its suite, and a commit whose LFS content is missing, which `lacks` then says.
    """

    def __init__(
        self, request: JobRequest, checkout: Checkout, progress: Progress, *, lenient: bool = False
    ) -> None:
        self._lenient, self.loads_only_in_suite = lenient, False
        self.request, self.test = request, request.test
        self.redactor = redactor(checkout, request.conditions)
        self._checkout, self._progress = checkout, progress
        self._ending = Ending()
        self._output = ""
        self._runs, self.lacks = 0, ""

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except EARLY_ENDS as error:
            self._ending = ending_of(error, self._progress)

    @contextmanager
    def in_harness(self, target: Target | None = None) -> Iterator[None]:
        request, checkout = self.request, self._checkout
        check_conditions(request.conditions, request.shim)
        refuse_later_file(checkout, request.test, request.commit)
        self.target = target or find_target(
            checkout,
            [request.commit],
            request.test,
            request.suite,
            request.policy,
            request.conditions,
        )
        with Harness(checkout, self.target, request.conditions, self._progress) as self._harness:
            started = time.monotonic()
            trees = [self._prepare() for _ in range(request.conditions.jobs)]
            self._trees, self._two_trees = cycle(trees), trees[:1]
            self.seconds_to_prepare = time.monotonic() - started
            yield

    def about(self, test: str) -> "Series":
        """A series for one test of this one's suite, in the same worktrees."""
        one, request = copy(self), self.request
        one.request, one.test, one._runs = replace(request, test=test), test, 0
        files = files_of(self._checkout, request.commit, test, self.target)
        one.target = replace(self.target, files=files)
        return one

    def end_forks(self) -> None:
        self._harness.end_forks()

    def _prepare(self) -> Worktree:
        tree = self._harness.prepare(self.request.commit, pointers_do=self._lenient)
        self.lacks = tree.lacks
        return tree

    def trial(self, conditions: Conditions, scope: Selection = "alone", **how: Any) -> Trial:
        """`how` has any further fields of the trial."""
        own = TestId.parse(self.test).container  # once its whole name is known
        return Trial(
            test=self.test,
            files=(own,) if own in self.target.files else self.target.files,
            conditions=conditions,
            shim=shim_bytes(conditions.preload, self.request.shim),
            scope=scope,
            **how,
        )

    def run(self, trial: Trial) -> Observation:
        return _unless_cancelled(self._harness.run(*self._placed(trial)))

    @contextmanager
    def running(self, trials: Iterable[Trial]) -> Iterator[Iterator[Observation]]:
        """Makes the runs, as many at a time as the conditions ask for."""
        with closing(self._harness.run_all(map(self._placed, trials))) as observed:
            yield map(_unless_cancelled, observed)

    def run_together(self, first: Trial, second: Trial) -> list[Observation] | None:
        """Makes two runs at once. None where a set-up or a service would have to be there twice."""
        if self._harness.has_set_up or self.request.conditions.alongside:
            return None
        self._harness.end_forks()
        if len(self._two_trees) == 1:
            self._two_trees.append(self._prepare())
        self._two_trees.reverse()  # so that neither trial has a worktree of its own
        with ThreadPoolExecutor(2) as pool:
            observed = pool.map(self._harness.run, self._two_trees, (first, second))
            return list(map(_unless_cancelled, observed))

    def _placed(self, trial: Trial) -> tuple[Worktree, Trial]:
        """The trial with a worktree and a number, so that each shuffled run has its own order."""
        self._runs += 1
        return next(self._trees), replace(trial, number=self._runs)

    def run_test(
        self, conditions: Conditions, scope: Selection = "alone", **how: Any
    ) -> Observation:
        """Runs the test once.

        The first run also settles the test's whole name, and that it can run here.
        """
        is_first, seen = not self._runs, self.run(self.trial(conditions, scope, **how))
        if not is_first:
            return seen
        if self._lenient and seen.load_failures:
            in_suite = self.trial(conditions, shortcut=True, loads_suite=True)
            self.loads_only_in_suite = bool(self.run(in_suite).executed)
            if self.loads_only_in_suite:
                return seen
        if seen.outcome == "absent" and (whole := whole_name(self.test, seen.reported)):
            self._progress.say(f"The test's whole name is {whole}")
            self.test = whole
            seen = self.run(self.trial(conditions, scope))
        if seen.outcome == "absent":
            refuse_later_test(self._checkout, self.test, self.request.commit)
            refuse_misspelt(self._checkout, self.test, self.request.commit, seen.reported)
        if seen.outcome in ("absent", "skipped"):
            advice = (
                "check its name, and give it what it needs in the suite's `setup` or `command` in "
                f"{POLICY_PATH}; or, on the command line, with --env, --setup or --alongside"
            )
            raise self.cannot_run(f"{shown(self.test)} was {seen.outcome} in a run: {advice}", seen)
        return seen

    def cannot_run(self, cause: str, seen: Observation) -> BadInput:
        self._output = seen.evidence.output
        return BadInput(f"{cause}. {self.lacks}" if self.lacks else cause)

    @property
    def heading(self) -> dict[str, Any]:
        """The fields that every answer has."""
        return {
            "test": self.redactor.redact_name(self.test),
            "suite": self.request.suite,
            "commit": self.request.commit,
            "conditions": self.request.conditions.redacted(self.redactor),
            "ended": self._ending.ended,
            "detail": self.redactor.redact(self._ending.detail),
            "output": self._ending.output or self._output,
        }


def _unless_cancelled(seen: Observation) -> Observation:
    if seen.outcome == "cancelled":
        raise Cancelled
    return seen
