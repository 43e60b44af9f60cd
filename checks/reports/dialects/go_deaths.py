"""Whose failure it is when the process of a Go package's tests dies.

Go fails a panicking test's parents too, and prints the trace under the outermost. After a panic in
a goroutine, -timeout or os.Exit it gives no result for any test that had begun, and the reports
fail them all.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from flakewarden.checks.reports.model import Fault, ReportedTest

TIMED_OUT = "panic: test timed out"

_NO_RESULT = "No test result found"  # go-junit-report's
_TRACE = re.compile(r"^(?:panic: |fatal error: |runtime: goroutine stack|SIG[A-Z]+: )", re.M)
_AFTER_NAME = re.compile(r" \(|(?:-\d+)?$", re.MULTILINE)
_GOROUTINE = re.compile(r"^goroutine \d+ .*(?:\n.+)*", re.MULTILINE)
_RUNNING_FOR = re.compile(r"^\t+(\S+) \((?:(\d+)h)?(?:(\d+)m)?(\d+)s\)$", re.MULTILINE)


def settle_death(
    tests: Sequence[ReportedTest], own: Sequence[ReportedTest], output: str
) -> tuple[list[ReportedTest], Fault | None]:
    """Leaves the death with the tests that caused it, and gives those.

    `own` are the failures of the package itself, and `output` is what it printed outside its tests.
    Where no test can be blamed, also gives the fault that is the package's.
    """
    failing = [case for case in tests if case.faults]
    unended = [case for case in failing if _never_ended(case)]
    traces = ((case, _trace_in(case)) for case in (*failing, *own))
    holder, trace = next((pair for pair in traces if pair[1]), (None, _trace(output)))
    if not unended and not (trace and failing):
        return [], None
    culprits = _culprits(tests, unended, holder, trace)
    for case in failing:
        text = case.faults[0].text
        before = text[: text.find(trace)].rstrip() if trace and trace in text else text
        if any(case is culprit for culprit in culprits):
            text = text if trace in text else f"{text}\n{trace}".lstrip("\n")
            case.faults = (replace(case.faults[0], text=text),)
        elif case in unended:
            case.only_list()
        else:
            case.faults = (replace(case.faults[0], text=before),)
    for case in own:
        if culprits and (not trace or trace in case.faults[0].text):
            case.only_list()
            case.outside = False
            case.rename(culprits[0].id)
    if culprits or own:
        return culprits, None
    return [], Fault(message="Failed", text=trace or "its process ended while several tests ran")


def parents_of(cases: Sequence[ReportedTest]) -> set[str]:
    """The names of the tests that these are subtests of."""
    return {case.name[:at] for case in cases for at, mark in enumerate(case.name) if mark == "/"}


def _is_below(case: ReportedTest, parent: ReportedTest) -> bool:
    return case.name.startswith(f"{parent.name}/")


def _never_ended(case: ReportedTest) -> bool:
    fault = case.faults[0]
    began = fault.text.startswith(f"=== RUN   {case.name}")
    return fault.message == _NO_RESULT or (began and not _has_result(case.name, fault.text))


def _has_result(name: str, text: str) -> bool:
    """A test's is followed by its time, and a benchmark's at most by its number of processors."""
    return any(map(_AFTER_NAME.match, text.split(f"--- FAIL: {name}")[1:]))


def _trace_in(case: ReportedTest) -> str:
    """A test may print a trace and go on, so only one that follows its result counts."""
    _, result, after = case.faults[0].text.rpartition(f"--- FAIL: {case.name} (")
    return _trace(after, needs_stack=not result)


def _trace(text: str, *, needs_stack: bool = True) -> str:
    found = _TRACE.search(text)
    is_one = found and (not needs_stack or _GOROUTINE.search(text, found.end()))
    return text[found.start() :].rstrip() if found and is_one else ""


def _culprits(
    tests: Sequence[ReportedTest],
    unended: list[ReportedTest],
    holder: ReportedTest | None,
    trace: str,
) -> list[ReportedTest]:
    running = _innermost([case for case in unended if not _is_paused(case)])
    if trace.startswith(TIMED_OUT):
        return _longest_running(running, trace)
    stack = found[0] if (found := _GOROUTINE.search(trace)) else ""
    named = {*re.findall(r"\.(\w+)", stack)} & {p for case in tests for p in case.name.split("/")}
    ended = [case for case in tests if case.faults and case not in unended]
    if "testing.tRunner.func1" in stack or "[recovered" in trace.partition("\n")[0]:
        # The test's own goroutine, so Go has failed it and its parents, and nothing since.
        root = next((case for case in ended if case is holder), None)
        family = [case for case in ended if not root or case is root or _is_below(case, root)]
        itself = [case for case in ended if f".{case.name}(" in stack]
        return itself[-1:] or _innermost(family)[-1:]
    # The goroutine may be one that a test left behind, and then the running test is a bystander.
    suspects = [case for case in running if not named or named & {*case.name.split("/")}]
    return suspects if len(suspects) == 1 else []


def _is_paused(case: ReportedTest) -> bool:
    text = f"{case.faults[0].text}\n"
    return f"=== PAUSE {case.name}\n" in text and f"=== CONT  {case.name}\n" not in text


def _innermost(cases: list[ReportedTest]) -> list[ReportedTest]:
    parents = parents_of(cases)
    return [case for case in cases if case.name not in parents]


def _longest_running(running: list[ReportedTest], trace: str) -> list[ReportedTest]:
    """Since Go 1.20 the trace says for how long each had been running."""
    seconds = {
        name: 3600 * int(hours or 0) + 60 * int(minutes or 0) + int(rest)
        for name, hours, minutes, rest in _RUNNING_FOR.findall(trace)
    }
    if not seconds:
        return running
    listed = [case for case in running if case.name in seconds]
    longest = max((seconds[case.name] for case in listed), default=0)
    return [case for case in listed if 2 * seconds[case.name] >= longest]
