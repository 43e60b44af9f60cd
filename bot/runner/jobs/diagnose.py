"""Gives the search its runs, within a budget of time."""

import math
import os
import time
from collections.abc import Collection
from dataclasses import replace

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.observation import Observation
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.series import USUAL_RUNS, JobRequest, Series
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.conclusion import conclude
from flakewarden.checks.diagnosis.experiment import Experiment, Seen, Stopped
from flakewarden.checks.diagnosis.probes import Probe, Probes
from flakewarden.checks.diagnosis.search import Search
from flakewarden.checks.diagnosis.tracing import trace
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import TestId, is_outside
from flakewarden.checks.identity.names import names_test

DEFAULT_BUDGET = 600  # seconds
_QUICK_SECONDS = 10
_QUICK_RUNS = 5  # times as long as the test's first run


def diagnose(
    request: JobRequest,
    checkout: Checkout,
    progress: Progress | None = None,
    *,
    locations: Collection[str] = (),
    budget: int = DEFAULT_BUDGET,
) -> Diagnosis:
    """Searches for the condition that makes a test fail.

    With locations, only a failure at one of them counts. The budget starts after the set-up. The
    answer says how it ended. Only a commit that the checkout lacks raises UnknownCommit.
    """
    progress = progress or Progress()
    series, asked = Series(request, checkout, progress), request.conditions
    base = asked.surroundings()
    experiment, found = Experiment(_Runs(series, progress, budget), frozenset(locations)), None
    untried: tuple[str, ...] = ()
    with series.guarded(), series.in_harness():
        if replace(asked, runs=None) != base:
            raise BadInput(
                "a diagnosis takes only runs, env, setup, alongside, timeout and command"
            )
        target = series.target
        language = target.framework.toolchain.builtin_shims if target.framework else None
        probes = Probes(base, target.abilities, language, os.cpu_count() or 1)
        untried = probes.untried
        starts_services = bool(asked.alongside or asked.setup or target.setup)
        found = Search(experiment, probes, asked.runs or USUAL_RUNS, starts_services).find()
        found = found and trace(experiment, probes, found)
    start = Diagnosis(**series.heading | {"conditions": base}, untried=untried)
    answer = conclude(start, experiment, found, request.policy.reproduce.min_runs)
    redact = series.redactor.redact
    return answer.model_copy(
        update={
            "conditions": answer.conditions.redacted(series.redactor),
            "evidence": tuple(map(redact, answer.evidence)),
            "culprits": tuple(
                one.model_copy(
                    update={
                        "name": redact(one.name),
                        "test": one.test and series.redactor.redact_name(one.test),
                    }
                )
                for one in answer.culprits
            ),
            "tried": tuple(t.model_copy(update={"name": redact(t.name)}) for t in answer.tried),
        }
    )


class _Runs:
    def __init__(self, series: Series, progress: Progress, budget: int) -> None:
        self._series, self._progress, self._budget = series, progress, budget
        self._started: float | None = None
        self._quick = 0.0
        self._made = 0

    def __call__(self, probe: Probe) -> Seen:
        self._started = self._started or time.monotonic()
        spent = time.monotonic() - self._started
        if spent >= self._budget:
            raise Stopped("out-of-time")
        note = f"run {self._made + 1}, {self._series.redactor.redact(probe.name)}"
        self._progress.show(math.ceil(spent) if self._made else 0, self._budget, note)
        # No one run may use up the time that would confirm what it shows.
        limit = min(self._budget - spent, self._budget / 3, probe.conditions.timeout)
        limit = min(limit, self._quick) if probe.quick else limit
        conditions = replace(probe.conditions, timeout=math.ceil(limit))
        seen = self._series.run_test(conditions, probe.scope, probe.trace)
        self._made += 1
        if self._made == 1:
            if seen.outcome == "timed-out":
                raise Stopped("out-of-time")
            self._quick = max(_QUICK_SECONDS, _QUICK_RUNS * seen.milliseconds / 1000)
        others = _others(self._series.test, seen)
        return Seen(seen.outcome, seen.evidence.failures, others, seen.traced)


def _others(test: str, seen: Observation) -> tuple[str, ...]:
    """The other tests that ran.

    Even those that are reported after the test: vitest reports a file in its written order.
    """
    return tuple(
        name
        for name, outcome in seen.reported.items()
        if outcome != "skipped" and TestId.parse(name).path and not is_outside(name)
        if not names_test(test, "", name) and not names_test(name, "", test)
    )
