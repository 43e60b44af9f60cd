"""Gives a hunt its sweeps and its diagnoses, in one harness and within a budget of time."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import replace

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.observation import Observation
from flakewarden.bot.runner.harness.processes import Cancelled
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.harness.trial import Trial, shim_bytes
from flakewarden.bot.runner.jobs.diagnose import answer_of, experiment_on, probes_for
from flakewarden.bot.runner.jobs.series import Series
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.hunting.ground import Find
from flakewarden.checks.hunting.model import Flake
from flakewarden.checks.hunting.sweeps import Sweep, Swept
from flakewarden.checks.identity.ids import containers_of
from flakewarden.checks.runs.abilities import Ability

_PATIENT_SHARE = 0.1  # of the budget, for one test of a sweep


class SuiteGround:
    """The `Ground` of one suite in a real harness. `show` is told what is being done."""

    def __init__(
        self,
        series: Series,
        checkout: Checkout,
        progress: Progress,
        budget: float,
        show: Callable[[str], None],
        announce: Callable[[Flake], None],
    ) -> None:
        self._series, self._checkout, self._progress, self._show = series, checkout, progress, show
        self.budget, self._end, self._announce = budget, time.monotonic() + budget, announce
        probes = replace(probes_for(series), spared=("network",))
        # Where it is pinned, no other seed is ever met.
        if (os.environ | probes.base.env).get("PYTHONHASHSEED", "").strip().isdecimal():
            probes = replace(probes, abilities=probes.abilities & ~Ability.SEED_HASHES)
        self.probes = probes
        self.first: Observation | None = None

    @property
    def left(self) -> float:
        return 0 if self._progress.stop.is_set() else max(self._end - time.monotonic(), 0)

    def announce(self, flake: Flake) -> None:
        self._announce(flake)

    def sweep(self, sweep: Sweep, seconds: float) -> Swept:
        self._show(f"the tests {sweep.name}")
        trial = self._trial(sweep, seconds)
        try:
            seen = self._series.run(trial)
        except Cancelled:
            return Swept(is_cut=True)
        finally:
            self._series.end_forks()  # the next sweep is to draw anew
        self.first = self.first or seen
        is_late, limit = seen.outcome == "timed-out", trial.conditions.timeout
        # Where the whole sweep had so little time, the test that it ended in has not hung.
        is_short = seen.milliseconds >= 1000 * limit and limit < 2 * self._patience
        cut = seen.stuck if is_late and is_short else ""
        return Swept(
            order=[test for test in seen.executions if test != cut],
            results=[result for result in seen.results if result[0] != cut],
            said=seen.said,
            stuck="" if cut else seen.stuck,
            hung_for=self._patience if is_late else 0,
            is_cut=is_late and (bool(cut) or not seen.stuck),
            seconds=seen.milliseconds / 1000,
        )

    @property
    def _patience(self) -> int:
        return math.ceil(_PATIENT_SHARE * self.budget)

    def _trial(self, sweep: Sweep, seconds: float) -> Trial:
        asked, forks = sweep.conditions, Ability.FORK in self.probes.abilities
        env = self.probes.seeded(sweep.seed, None).conditions.env | asked.env
        timeout = max(min(math.ceil(seconds), asked.timeout), 1)
        # Named on its command line, a file would run even if the project leaves it out.
        by_name = forks and sweep.only_collected and bool(sweep.files)
        after = sweep.files if by_name else asked.after
        return Trial(
            test="",
            files=sweep.files or containers_of(after),
            conditions=replace(asked, env=env, timeout=timeout, after=after),
            shim=shim_bytes(asked.preload, None),
            scope="alone" if after or sweep.files else "in-suite",
            trace={"sweep": {"first": sweep.first, "chains": sweep.chains}},
            shortcut=True,  # where a test that hangs is noticed
            loads_suite=forks and (by_name or not sweep.files),
            without=sweep.without,
            patience=self._patience,
        )

    def diagnose(self, test: str, find: Find, seconds: float) -> Diagnosis:
        series, found = self._series.about(test), None
        note = f"looking into {series.redactor.redact_name(test)}"
        quiet = Progress(self._progress.stop, show=lambda *_: self._show(note))
        experiment = experiment_on(series, quiet, math.floor(seconds))
        with series.guarded():
            for lead in find(experiment):
                found = lead
        return answer_of(series, self._checkout, experiment, self.probes, found)
