"""Gives the search its runs, within a budget of time."""

import math
import os
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import takewhile

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.observation import Observation
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.series import USUAL_RUNS, JobRequest, Series
from flakewarden.bot.runner.jobs.starting_points import add_starting_points
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.conclusion import conclude
from flakewarden.checks.diagnosis.experiment import Experiment, Seen, Stopped
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.probes import Probe, Probes
from flakewarden.checks.diagnosis.search import Search
from flakewarden.checks.diagnosis.tracing import trace
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import TestId, is_outside
from flakewarden.checks.identity.names import names_test
from flakewarden.checks.redaction import Redactor

DEFAULT_BUDGET = 600  # seconds
_SEARCH_SHARE = 0.8  # of the budget; the rest is kept for confirming and tracing a lead
_QUICK_SECONDS = 10
_QUICK_RUNS = 5  # times as long as the test's first run
_QUICK_SHARE = 0.05  # of the budget
_WATCHING_SECONDS = 45  # that a hook may add to a run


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
    series, asked = Series(request, checkout, progress, lenient=True), request.conditions
    experiment = experiment_on(series, progress, budget, locations)
    found = probes = None
    with series.guarded(), series.in_harness():
        if replace(asked, runs=None) != asked.surroundings():
            raise BadInput(
                "a diagnosis takes only runs, env, setup, alongside, timeout and command"
            )
        probes = probes_for(series)
        starts_services = bool(asked.alongside or asked.setup or series.target.setup)
        found = Search(experiment, probes, asked.runs or USUAL_RUNS, starts_services).find()
        if found:
            with experiment.holding(found):
                found = trace(experiment, probes, found)
    return answer_of(series, checkout, experiment, probes, found)


def probes_for(series: Series) -> Probes:
    target, base = series.target, series.request.conditions.surroundings()
    language = target.framework.toolchain.builtin_shims if target.framework else None
    return Probes(base, target.abilities, language, os.cpu_count() or 1)


def experiment_on(
    series: Series, progress: Progress, budget: int, locations: Collection[str] = ()
) -> Experiment:
    runs = _Runs(series, progress, budget, has_lead=lambda: experiment.pending is not None)
    experiment: Experiment = Experiment(runs, frozenset(locations), runs.together)
    return experiment


def answer_of(
    series: Series,
    checkout: Checkout,
    experiment: Experiment,
    probes: Probes | None,
    found: Lead | None,
) -> Diagnosis:
    request, language = series.request, probes and probes.language
    heading = series.heading | {"conditions": request.conditions.surroundings()}
    start = Diagnosis(**heading, untried=probes.untried if probes else ())
    answer = conclude(start, experiment, found, request.policy.reproduce.min_runs)
    if series.lacks:
        note = f"It ran with Git LFS pointers in place of large files. {series.lacks}."
        answer = answer.model_copy(update={"evidence": (*answer.evidence, note)})
    return _redacted(
        add_starting_points(answer, request, checkout, bool(language)), series.redactor
    )


def _redacted(answer: Diagnosis, redactor: Redactor) -> Diagnosis:
    redact, lead = redactor.redact, answer.unconfirmed
    if lead:
        conditions = lead.conditions.redacted(redactor)
        lead = lead.model_copy(update={"name": redact(lead.name), "conditions": conditions})
    return answer.model_copy(
        update={
            "conditions": answer.conditions.redacted(redactor),
            "other_polluters": tuple(map(redactor.redact_name, answer.other_polluters)),
            "unconfirmed": lead,
            "polluters": tuple(map(redactor.redact_name, answer.polluters)),
            "leans_on": tuple(map(redactor.redact_name, answer.leans_on)),
            "evidence": tuple(map(redact, answer.evidence)),
            "culprits": tuple(
                one.model_copy(
                    update={
                        "name": redact(one.name),
                        "test": one.test and redactor.redact_name(one.test),
                    }
                )
                for one in answer.culprits
            ),
            "tried": tuple(t.model_copy(update={"name": redact(t.name)}) for t in answer.tried),
        }
    )


def quick_seconds(first: float, budget: int) -> float:
    """The limit for a quick probe, given the time of the test's first run.

    Several may run into it, and a slow test needs most of the budget to confirm a lead.
    """
    return max(_QUICK_SECONDS, 2 * first, min(_QUICK_RUNS * first, budget * _QUICK_SHARE))


class _Runs:
    """Makes each run that an experiment asks for, until the budget is spent."""

    def __init__(
        self, series: Series, progress: Progress, budget: int, has_lead: Callable[[], bool]
    ) -> None:
        self._series, self._progress, self._budget = series, progress, budget
        self._has_lead = has_lead
        self._started: float | None = None
        self._first = 0.0  # seconds of its first run
        self._unwatched = 0.0  # and of its latest one after other tests, or twice
        self._made = 0

    def __call__(self, probe: Probe) -> Seen:
        left = self._begin(probe)
        # No one run may use up the time that would confirm what it shows.
        limit = min(self._budget / 3, probe.conditions.timeout)
        limit = min(limit, self._quick) if probe.quick else limit
        if "state" in (probe.trace or {}):  # with some of it undone, the test may wait for ever
            limit = min(limit, _WATCHING_SECONDS + _QUICK_RUNS * self._unwatched)
        seen = self._series.run_test(
            replace(probe.conditions, timeout=math.ceil(min(limit, left))),
            probe.scope,
            trace=probe.trace,
            shortcut=probe.shortcut,
            loads_suite=probe.loads_suite,
            without=probe.without,
            patience=max(2 * self._quick, self._budget / 30) if probe.scope != "alone" else None,
        )
        if seen.outcome == "timed-out" and left < limit:
            raise self._spent()
        if not probe.trace and (probe.conditions.after or probe.conditions.twice):
            self._unwatched = seen.milliseconds / 1000
        if self._made == 1:
            if seen.outcome == "timed-out":
                raise Stopped(
                    "out-of-time",
                    f"The test alone took over {math.ceil(limit)} s, the limit for one run: "
                    "--timeout, or a third of the budget.",
                )
            self._first = seen.milliseconds / 1000
        return _as_seen(self._series, seen)

    def together(self, *probes: Probe) -> list[Seen] | None:
        """Two runs at once, where a second core and a second worktree make that quicker."""
        series = self._series
        if (os.cpu_count() or 1) < 2 or series.seconds_to_prepare > 2 * self._first:
            return None
        limit = math.ceil(
            min(self._budget / 3, probes[0].conditions.timeout, *map(self._begin, probes))
        )
        trials = (series.trial(replace(probe.conditions, timeout=limit)) for probe in probes)
        observed = series.run_together(*trials)
        if observed is None:
            return None
        self._unwatched = max(seen.milliseconds for seen in observed) / 1000
        return [_as_seen(series, seen) for seen in observed]

    @property
    def _quick(self) -> float:
        return quick_seconds(self._first, self._budget)

    def _begin(self, probe: Probe) -> float:
        """Announces a run, and gives the seconds that are left for it."""
        self._started = self._started or time.monotonic()
        spent = time.monotonic() - self._started
        left = self._budget * (1 if self._has_lead() else _SEARCH_SHARE) - spent
        if left <= 0:
            raise self._spent()
        note = f"run {self._made + 1}, {self._series.redactor.redact(probe.name)}"
        self._progress.show(math.ceil(spent) if self._made else 0, self._budget, note)
        self._made += 1
        return left

    def _spent(self) -> Stopped:
        detail = f"The budget of {self._budget} s ended before the diagnosis did."
        return Stopped("out-of-time", detail)


def _as_seen(series: Series, seen: Observation) -> Seen:
    test = series.test
    if series.loads_only_in_suite and seen.load_failures:
        evidence = replace(seen.evidence, failures=seen.load_failures)
        seen = replace(seen, outcome="failed", evidence=evidence)
    files = (TestId.parse(name).file for name in seen.reported)
    later = takewhile(lambda name: not names_test(test, "", name), reversed(seen.executions))
    return Seen(
        seen.outcome,
        seen.evidence.failures,
        _others(test, seen),
        seen.traced,
        test=test,
        files=tuple(dict.fromkeys(filter(None, files))),
        later=tuple(later) if seen.executed else (),
        stuck=seen.stuck,
        is_reported=bool(seen.executed),
        seconds=seen.milliseconds / 1000,
    )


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
