"""The job that counts how often tests fail, alone and in their suite."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from flakewarden.checks.diagnosis import Measurement
from flakewarden.checks.jobs.model import CommitTask, Job, Result
from flakewarden.checks.jobs.settling import seen_passing
from flakewarden.checks.runs.history import FailingRow, Identity
from flakewarden.checks.signatures import has_text, sign

_SYSTEMS = {"linux": "linux|ubuntu", "macos": "macos|darwin", "windows": "windows"}


@dataclass(frozen=True, kw_only=True)
class MeasureTask(CommitTask):
    kind: Literal["measure"] = "measure"
    runs: int | None = None


@dataclass(frozen=True, kw_only=True)
class MeasureResult(Result):
    measurements: tuple[Measurement, ...] = ()  # in the order of the task's tests


@dataclass(frozen=True, kw_only=True)
class MeasureJob(Job):
    task: MeasureTask
    result: MeasureResult = MeasureResult()

    @property
    def is_telling(self) -> bool:
        return self.dispatch.is_open or bool(self.about)

    @property
    def on_base(self) -> bool:
        """Whether it runs a branch's tip, to look for a flake that a pull request saw."""
        return self.purpose == "base"

    def saw_flake(self, row: FailingRow) -> bool:
        """Whether the test both passed and failed at this location, under the same conditions."""
        for found in self.result.measurements[:1]:
            places = {sign(failure).location for failure in found.failures if has_text(failure)}
            if not (places and row.has_text) or row.location in places:
                return any(0 < one.failed < one.runs for one in (found.alone, found.in_suite))
        return False

    def measured(self) -> Iterator[tuple[Identity, Measurement]]:
        return zip(self.task.tests, self.result.measurements, strict=False)

    def settle(self, row: FailingRow) -> FailingRow | None:
        """A pass on an unconfirmed failure's commit indicts it, and steady failure dismisses it."""
        if self.on_base or not self.result.measurements:
            return None
        # Failing on one system and passing on another is no flake.
        variant = row.run.variant
        named = {name for name, words in _SYSTEMS.items() if re.search(words, variant, re.I)}
        if not row.went_away or (named and self.result.system not in named):
            return row
        found = self.result.measurements[0]
        runs = found.alone.runs + found.in_suite.runs
        if found.alone.failed + found.in_suite.failed < runs:
            return seen_passing(row, self)
        return replace(row, went_away=None) if runs and found.ended == "finished" else row
