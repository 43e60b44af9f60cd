"""Hunts or screens each suite of a commit in turn, and puts their findings together."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.observation import Observation
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.harness.suites import FoundSuite, is_test_file, suites_of
from flakewarden.bot.runner.jobs.endings import CANCELLED
from flakewarden.bot.runner.jobs.hunt.ground import SuiteGround
from flakewarden.bot.runner.jobs.series import JobRequest, Series
from flakewarden.checks.errors import BadInput
from flakewarden.checks.hunting.hunter import Hunter
from flakewarden.checks.hunting.joining import joined, redacted
from flakewarden.checks.hunting.model import Flake, Hunt
from flakewarden.checks.identity.ids import group_of, is_outside
from flakewarden.checks.screening.matching import Matcher
from flakewarden.checks.screening.touched import touched_tests
from flakewarden.checks.text.documents import shown

DEFAULT_BUDGET = 300  # seconds


@dataclass
class Hunting:
    """A hunt or a screening of one commit, within a budget that omits set-ups.

    If the request names a suite, that is the only one taken.
    """

    request: JobRequest
    checkout: Checkout
    progress: Progress
    budget: int = DEFAULT_BUDGET
    announce: Callable[[Flake], None] = lambda flake: None
    _spent: float = 0

    def hunt(self, paths: Sequence[str] = ()) -> Hunt:
        """Hunts the tests in these files and folders, or with none every suite."""
        every = self.checkout.files(self.request.commit, "")
        files = {file for path in paths for file in _tests_in(path, every)} if paths else None
        suites = self._suites(files)
        if not suites:
            where = f" in {' or '.join(map(shown, paths))}" * bool(paths)
            raise BadInput(
                f"found no suite to hunt{where}. One with `hermetic = false` takes `--suite NAME`"
            )
        return self._each(suites, lambda hunter, suite: hunter.hunt(suite.files * bool(paths)))

    def screen(self, start: str) -> Hunt:
        """Screens the tests that the commit has added or edited since it left its base there."""
        commit = self.request.commit
        touched = touched_tests(self.checkout, start, commit)
        matcher = Matcher(touched)
        suites = self._suites({one.path for one in touched})

        def screen(hunter: Hunter, suite: FoundSuite) -> None:
            hunter.screen(suite.files, partial(matcher.choose, suite.files))

        found = self._each(suites, screen, lists_tests=True)
        return found.model_copy(
            update={
                "flakes": tuple(map(matcher.placed, found.flakes)),
                "untried": (*matcher.left(), *found.untried),
            }
        )

    def _suites(self, files: set[str] | None) -> list[FoundSuite]:
        """A suite that is not hermetic reaches real services, so it runs only when it is named."""
        request, suites = self.request, self.request.policy.suites
        names = [request.suite] if request.suite else [*suites] or [""]
        found = suites_of(
            self.checkout, request.commit, files, names, request.policy, request.conditions
        )
        return [one for one in found if request.suite or not suites or suites[one.name].hermetic]

    def _each(
        self,
        suites: list[FoundSuite],
        work: Callable[[Hunter, FoundSuite], None],
        *,
        lists_tests: bool = False,
    ) -> Hunt:
        parts = []
        for done, suite in enumerate(suites):
            weights = [max(len(one.files), 1) ** 0.5 for one in suites[done:]]
            seconds = (self.budget - self._spent) * weights[0] / sum(weights)
            parts.append((_label(suite), self._one(suite, seconds, work, lists_tests)))
        start = Hunt(commit=self.request.commit, suite=self.request.suite)
        return joined(start, parts).model_copy(update={"seconds": round(self._spent)})

    def _one(
        self,
        suite: FoundSuite,
        seconds: float,
        work: Callable[[Hunter, FoundSuite], None],
        lists_tests: bool,
    ) -> Hunt:
        request = replace(self.request, suite=suite.name)
        series = Series(request, self.checkout, self.progress, lenient=True)
        found = {}
        with series.guarded(), series.in_harness(suite.target):
            started = time.monotonic() - self._spent

            def show(note: str) -> None:
                self.progress.show(max(round(time.monotonic() - started), 1), self.budget, note)

            ground = SuiteGround(series, self.checkout, self.progress, seconds, show, self.announce)
            hunter = Hunter(ground)
            try:
                work(hunter, suite)
            finally:
                self._spent = time.monotonic() - started
                found = hunter.answer | {"unable": ground.probes.untried}
                found |= {"screened": hunter.tests} if lists_tests else {}
            first = ground.first
            # The files that a patch touches may be none of the suite's.
            is_unrelated = lists_tests and first and first.finished and not _stops_all(first)
            if first and not (hunter.has_run or found["out_of_time"] or is_unrelated):
                cause = "no test passed" if hunter.tests else "the suite ran no test"
                raise series.cannot_run(cause, first)
        if self.progress.stop.is_set():
            found |= {"ended": CANCELLED.ended, "detail": CANCELLED.detail}
        return redacted(Hunt(**series.heading | found), series.redactor)


def _tests_in(path: str, files: dict[str, str]) -> list[str]:
    if path in files:
        return [path]
    below = (file for file in files if PurePosixPath(file).is_relative_to(path))
    if not (found := list(filter(is_test_file, below))):
        raise BadInput(f"the commit has no tests in {shown(path)}, and only what is committed runs")
    return found


def _stops_all(seen: Observation) -> bool:
    """Whether a folder or the whole suite failed outside its tests."""
    groups = (group_of(test) for test, _ in seen.results if is_outside(test))
    return any(group[-1:] in ("", "/") for group in groups)


def _label(suite: FoundSuite) -> str:
    target = suite.target
    framework = target.framework.label if target.framework else "the command"
    return suite.name or (framework if target.directory == "." else target.directory)
