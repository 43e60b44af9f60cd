"""How often a test fails alone and in its suite, and whether a suite minds its order."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.observation import Observation
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.series import USUAL_RUNS, JobRequest, Series
from flakewarden.checks.attempts import Count
from flakewarden.checks.attempts.conditions import Selection
from flakewarden.checks.diagnosis import Measurement, SuiteCheck
from flakewarden.checks.diagnosis.model import NO_RUNS, counted
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import POLICY_PATH
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.identity.names import names_test
from flakewarden.checks.runs.abilities import Ability
from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.signatures import sign

USUAL_ORDERS = 10
_MOST_LOCATIONS = 10


def measure(
    request: JobRequest,
    checkout: Checkout,
    progress: Progress | None = None,
    *,
    only_alone: bool = False,
) -> Measurement:
    """Alternates runs alone and in the suite. The answer says how it ended."""
    progress = progress or Progress()
    series, conditions = Series(request, checkout, progress), request.conditions
    counts: dict[Selection, Count] = {"alone": NO_RUNS, "in-suite": NO_RUNS}
    failures: dict[str, Failure] = {}
    uncounted = 0
    with series.guarded(), series.in_harness(), ExitStack() as stack:
        is_steered = Ability.SELECT in series.target.abilities
        scopes = [*counts][: 2 if is_steered and not only_alone else 1] * (
            conditions.runs or USUAL_RUNS
        )
        alone = replace(conditions, order_seed=None) if is_steered else conditions
        progress.show(0, len(scopes), f"0/{len(scopes)} runs")
        first = series.run_test(alone)
        trials = (series.trial(alone if s == "alone" else conditions, s) for s in scopes[1:])
        observed = chain([first], stack.enter_context(series.running(trials)))
        for done, (scope, seen) in enumerate(zip(scopes, observed, strict=True), 1):
            # Only its report tells what a command that is run as it stands has run.
            if not is_steered and any(not names_test(series.test, "", t) for t in seen.reported):
                scope = "in-suite"
            if seen.outcome in ("passed", "failed"):
                counts[scope] = counted(counts[scope], seen.outcome == "failed")
            else:
                uncounted += 1
            for failure in seen.evidence.failures:
                failures.setdefault(sign(failure).location, failure)
            failed = sum(count.failed for count in counts.values())
            progress.show(done, len(scopes), f"{done}/{len(scopes)} runs, {failed} failed")
    return Measurement(
        **series.heading,
        alone=counts["alone"],
        in_suite=counts["in-suite"],
        uncounted=uncounted,
        failures=tuple(failures.values())[:_MOST_LOCATIONS],
    )


def check_suite(
    request: JobRequest,
    checkout: Checkout,
    progress: Progress | None = None,
    *,
    shuffled: bool = True,
    each_alone: bool = True,
) -> SuiteCheck:
    """Runs the suite in its own order, then shuffled, then each test alone.

    A test in the request only says which suite is meant.
    """
    progress = progress or Progress()
    series = Series(request, checkout, progress)
    tests: list[str] = []
    in_order: list[str] = []
    failed_shuffled: Counter[str] = Counter()
    failed_alone: list[str] = []
    orders = alone = NO_RUNS
    with series.guarded(), series.in_harness(), ExitStack() as stack:
        if Ability.SELECT not in series.target.abilities:
            raise BadInput("a command that is run as it stands cannot run each test of a suite")
        shuffled = shuffled and Ability.SHUFFLE in series.target.abilities
        conditions = replace(request.conditions, order_seed=None)
        whole = replace(series.trial(conditions, "in-suite"), test="", files=())
        seen = series.run(whole)
        tests = [test for test, outcome in seen.reported.items() if outcome != "skipped"]
        if not tests or seen.outcome == "timed-out":
            late = (
                f"ran for over {conditions.timeout} s: narrow its `command` or `directory` in "
                f"{POLICY_PATH}; or, on the command line, raise --timeout"
            )
            how = late if seen.outcome == "timed-out" else "ran no test"
            raise series.cannot_run(f"the suite {how}", seen)
        in_order = _not_passed(tests, seen)
        shuffle = replace(conditions, order_seed=request.conditions.order_seed or 0)
        trials = [replace(whole, conditions=shuffle)] * (conditions.runs or USUAL_ORDERS) * shuffled
        for test in tests if each_alone else ():
            files = (TestId.parse(test).container,)
            trials.append(replace(whole, test=test, files=files, scope="alone"))
        progress.show(0, len(trials), f"0/{len(trials)} runs")
        observed = stack.enter_context(series.running(trials))
        for done, (trial, seen) in enumerate(zip(trials, observed, strict=True), 1):
            failed = _not_passed([trial.test] if trial.test else tests, seen)
            if trial.test:
                failed_alone += failed
                alone = counted(alone, bool(failed))
            else:
                failed_shuffled.update(failed)
                orders = counted(orders, bool(failed))
            progress.show(done, len(trials), f"{done}/{len(trials)} runs")
    hide = series.redactor.redact_name
    return SuiteCheck(
        **series.heading,
        tests=len(tests),
        failed_in_order=tuple(map(hide, in_order)),
        shuffled=orders,
        failed_shuffled={hide(test): n for test, n in failed_shuffled.items()},
        alone=alone,
        failed_alone=tuple(map(hide, failed_alone)),
    )


def _not_passed(tests: list[str], seen: Observation) -> list[str]:
    """Those of the tests that did not pass in this run.

    A test that ran in the suite's own order, and now is skipped or missing, has not passed.
    """
    return [test for test in tests if seen.reported.get(test) != "passed"]
