"""`measure` in a terminal, and what `diagnose` and `fix` share with it."""

import sys
import textwrap
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from flakewarden.bot.cli.output import command_line, print_json
from flakewarden.bot.cli.run_progress import RunProgress, commit_to_run, last_lines
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.naming import only_suite, suite_and_test
from flakewarden.bot.runner.harness.processes import stop_on_signals
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.measure import check_suite, measure
from flakewarden.bot.runner.jobs.reproduce.local import local_conditions
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis import (
    Measurement,
    SuiteCheck,
    describe_rate,
    interval,
)
from flakewarden.checks.diagnosis.model import SeriesResult
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import POLICY_PATH, read_policy
from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.signatures import headline, sign

_Answer = TypeVar("_Answer", bound=SeriesResult)
_LISTED = 20


def local_job(
    test: str | None, suite: str, rev: str, typed: Conditions
) -> tuple[JobRequest, Checkout]:
    checkout = Checkout.around(Path.cwd())
    conditions, shim = local_conditions(checkout, typed)
    policy = read_policy(checkout.working_file(POLICY_PATH))
    if test is None:
        suite, test = only_suite(suite, policy), ""
    else:
        suite, test = suite_and_test(checkout, test, suite, policy)
    commit = commit_to_run(checkout, rev)
    request = JobRequest(
        test=test, suite=suite, commit=commit, conditions=conditions, policy=policy, shim=shim
    )
    return request, checkout


def follow(progress: RunProgress, work: Callable[[Progress], _Answer]) -> _Answer:
    with stop_on_signals() as stop, progress:
        answer = work(Progress(stop, progress.say, progress.show))
    raise_unless_it_ran(answer)
    return answer


def raise_unless_it_ran(answer: SeriesResult) -> None:
    if answer.output:
        print(textwrap.indent(last_lines(answer.output), "    "), file=sys.stderr)
    if answer.ended in ("bad-request", "set-up-failed", "wrong-code"):
        raise BadInput(answer.detail)


def print_answer(answer: SeriesResult, lines: Iterator[str], as_json: bool, **more: object) -> None:
    if as_json:
        print_json(answer.model_dump(mode="json") | more)
    else:
        print("\n".join([*lines, *filter(None, [answer.detail])]))


def command_for(name: str, answer: SeriesResult, test: str, *words: str) -> str:
    suite = ["--suite", answer.suite] if answer.suite else []
    return command_line(["flakewarden", name, "--test", test, *suite, *words])


def _diagnose(answer: SeriesResult, test: str) -> str:
    needed = answer.conditions.surroundings().flags()
    return command_for("diagnose", answer, test, "--rev", answer.commit[:12], *needed)


def said_by(failure: Failure) -> str:
    return f"\n  {sign(failure).location}\n{textwrap.indent(headline(failure), '    ')}"


def measure_here(request: JobRequest, checkout: Checkout, alone: bool, as_json: bool) -> int:
    answer = follow(RunProgress("Measuring"), partial(measure, request, checkout, only_alone=alone))
    intervals = {"alone": interval(answer.alone), "in_suite": interval(answer.in_suite)}
    print_answer(answer, _rates(answer, alone), as_json, intervals=intervals)
    return 0 if answer.ended == "finished" and answer.alone.runs + answer.in_suite.runs else 1


def _rates(answer: Measurement, only_alone: bool) -> Iterator[str]:
    yield f"{answer.test} at {answer.commit[:12]}"
    if only_alone:
        yield f"  It {describe_rate(answer.alone)}."
    else:
        yield f"  alone         {describe_rate(answer.alone)}"
        yield f"  in its suite  {describe_rate(answer.in_suite)}"
    if answer.uncounted:
        yield f"  not counted   {answer.uncounted} runs: skipped, absent or timed out"
    yield from map(said_by, answer.failures)
    if answer.failures:
        yield f"\nNext: {_diagnose(answer, answer.test)}"


def check_suite_here(
    request: JobRequest, checkout: Checkout, shuffled: bool, each_alone: bool, as_json: bool
) -> int:
    work = partial(check_suite, request, checkout, shuffled=shuffled, each_alone=each_alone)
    answer = follow(RunProgress("Checking the suite"), work)
    print_answer(answer, _suite_lines(answer), as_json, passed=answer.passed)
    return 0 if answer.passed else 1


def _suite_lines(answer: SuiteCheck) -> Iterator[str]:
    yield f"{answer.tests} tests at {answer.commit[:12]}"
    shuffled = [f"{test} ({count})" for test, count in answer.failed_shuffled.items()]
    for title, runs, failed, tests in (
        (
            "In their own order, tests",
            answer.tests,
            len(answer.failed_in_order),
            answer.failed_in_order,
        ),
        ("Shuffled, runs", answer.shuffled.runs, answer.shuffled.failed, shuffled),
        ("Each alone, tests", answer.alone.runs, answer.alone.failed, answer.failed_alone),
    ):
        if runs:
            yield f"{title} that did not pass: {failed} of {runs}"
            yield from (f"  {test}" for test in tests[:_LISTED])
            yield from [f"  and {len(tests) - _LISTED} more"] * (len(tests) > _LISTED)
    unsteady = [*answer.failed_shuffled, *answer.failed_alone]
    if test := next((test for test in unsteady if test not in answer.failed_in_order), None):
        yield f"Next: {_diagnose(answer, test)}"
