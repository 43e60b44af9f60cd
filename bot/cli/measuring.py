"""`measure` and `diagnose` in a terminal."""

import shlex
import sys
import textwrap
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from flakewarden.bot.cli.output import print_json
from flakewarden.bot.cli.run_progress import RunProgress, commit_to_run, last_lines
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.naming import only_suite, suite_and_test
from flakewarden.bot.runner.harness.processes import stop_on_signals
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.diagnose import diagnose
from flakewarden.bot.runner.jobs.measure import check_suite, measure
from flakewarden.bot.runner.jobs.reproduce.local import local_conditions
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis import (
    REMEDIES,
    Diagnosis,
    Measurement,
    SuiteCheck,
    describe_rate,
    interval,
)
from flakewarden.checks.diagnosis.model import SeriesResult
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import POLICY_PATH, read_policy
from flakewarden.checks.identity.trailers import Claim, write_claim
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


def _follow(progress: RunProgress, work: Callable[[Progress], _Answer]) -> _Answer:
    with stop_on_signals() as stop, progress:
        answer = work(Progress(stop, progress.say, progress.show))
    if answer.output:
        print(textwrap.indent(last_lines(answer.output), "    "), file=sys.stderr)
    if answer.ended in ("bad-request", "set-up-failed", "wrong-code"):
        raise BadInput(answer.detail)
    return answer


def _print(answer: SeriesResult, lines: Iterator[str], as_json: bool, **more: object) -> None:
    if as_json:
        print_json(answer.model_dump(mode="json") | more)
    else:
        print("\n".join([*lines, *filter(None, [answer.detail])]))


def _command(name: str, answer: SeriesResult, test: str, *words: str) -> str:
    suite = ["--suite", answer.suite] if answer.suite else []
    return shlex.join(["flakewarden", name, "--test", test, *suite, *words])


def _diagnose(answer: SeriesResult, test: str) -> str:
    needed = answer.conditions.surroundings().flags()
    return _command("diagnose", answer, test, "--rev", answer.commit[:12], *needed)


def _said(failure: Failure) -> str:
    return f"\n  {sign(failure).location}\n{textwrap.indent(headline(failure), '    ')}"


def measure_here(request: JobRequest, checkout: Checkout, as_json: bool) -> int:
    answer = _follow(RunProgress("Measuring"), partial(measure, request, checkout))
    intervals = {"alone": interval(answer.alone), "in_suite": interval(answer.in_suite)}
    _print(answer, _rates(answer), as_json, intervals=intervals)
    return 0 if answer.ended == "finished" and answer.alone.runs + answer.in_suite.runs else 1


def _rates(answer: Measurement) -> Iterator[str]:
    yield f"{answer.test} at {answer.commit[:12]}"
    yield f"  alone         {describe_rate(answer.alone)}"
    yield f"  in its suite  {describe_rate(answer.in_suite)}"
    if answer.uncounted:
        yield f"  not counted   {answer.uncounted} runs: skipped, absent or timed out"
    yield from map(_said, answer.failures)
    if answer.failures:
        yield f"\nNext: {_diagnose(answer, answer.test)}"


def check_suite_here(
    request: JobRequest, checkout: Checkout, shuffled: bool, each_alone: bool, as_json: bool
) -> int:
    work = partial(check_suite, request, checkout, shuffled=shuffled, each_alone=each_alone)
    answer = _follow(RunProgress("Checking the suite"), work)
    _print(answer, _suite_lines(answer), as_json, passed=answer.passed)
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


def diagnose_here(
    request: JobRequest, checkout: Checkout, locations: list[str], budget: int, as_json: bool
) -> int:
    work = partial(diagnose, request, checkout, locations=locations, budget=budget)
    answer = _follow(RunProgress("Diagnosing", in_seconds=True), work)
    flags = answer.conditions.flags()
    lines = _finding(answer) if answer.mechanism else _nothing_found(answer)
    _print(answer, lines, as_json, conditions=flags)
    return 1 if answer.ended == "cancelled" else 0


def _evidence(answer: Diagnosis) -> Iterator[str]:
    yield from (f"  {sentence}" for sentence in answer.evidence)
    if answer.failure:
        yield _said(answer.failure)


def _finding(answer: Diagnosis) -> Iterator[str]:
    mechanism = answer.mechanism or ""
    yield f"{mechanism}: {answer.test} at {answer.commit[:12]}"
    yield from _evidence(answer)
    yield f"\nRemedy: {REMEDIES[mechanism]}"
    yield "\nCommit the fix with these trailers, naming the files that it changes:\n"
    yield write_claim(Claim(answer.test, answer.causes or ("PATH",), None, mechanism))
    yield f"\nThen: {_reproduce(answer)}"


def _nothing_found(answer: Diagnosis) -> Iterator[str]:
    yield f"No mechanism found for {answer.test} at {answer.commit[:12]}"
    yield from _evidence(answer)
    yield "\nTried (failed/runs):"
    yield from (f"  {f'{one.failed}/{one.runs}':>7}  {one.name}" for one in answer.tried)
    if answer.ended == "out-of-time":
        yield "\nNext: run this again with a larger --budget or --timeout."
    elif 0 < answer.failed < answer.runs:
        yield f"\nA fix can still be proven by plain runs: {_reproduce(answer)}"
    elif answer.ended == "finished" and not answer.failed:
        yield "\nNext: raise --runs, or give it what CI has with --env or --setup."


def _reproduce(answer: Diagnosis) -> str:
    return _command("reproduce", answer, answer.test, "--fix", "HEAD", *answer.conditions.flags())
