"""The JUnit XML of `node --test`.

It is never whole: where a test fails and its file's process then dies, the rest of the file's tests
are left out with no sign.
"""

import re
from collections import Counter
from dataclasses import replace

from flakewarden.checks.identity.ids import SCRIPT_FILE, Notation
from flakewarden.checks.reports.dialects.base import Dialect
from flakewarden.checks.reports.model import Fault, Report, ReportedTest
from flakewarden.checks.reports.paths import Paths

_NO_CLASS = "test"
_TOTAL = re.compile(r"(tests|fail|cancelled) (\d{1,9})")
_LATE_ERROR = re.compile(r"Error: .* generated asynchronous activity after the test ended")
_LOW_COVERAGE = re.compile(r"Error: (.* coverage does not meet threshold.*)")
_IN_DESCRIBE = re.compile(r"^\s*+at (?:Suite\.runInAsyncScope|SuiteContext\.)", re.MULTILINE)
_FRAME = re.compile(r"^\s*+at (?:[^(\n]*+\()?(?:file://)?(.+?):\d++:\d++\)?(?: \{)?$", re.MULTILINE)
# Signatures take such a file for the test's own even unasked, so naming it moves no location.
_TEST_FILE = re.compile(r"[._](?:test|spec)\.[^/\\]*+$")
# One at the start of a line is the file's own, and the report shows when that fails.
_INNER_AFTER = re.compile(r"[^\w.\n](?:test\.)?after\(")
_AFTER_SUBTESTS = Fault(message="a test failed after its subtests passed; the report omits how")


class NodeTest(Dialect):
    name = "node-test"

    def wrote(self, report: Report) -> bool:
        return not report.root and any(one.startswith("duration_ms ") for one in report.comments)

    def interpret(self, report: Report, paths: Paths) -> None:
        for case in report.failing:
            if case.skipped_as == "todo":  # which fails no run
                case.outcome, case.faults = "skipped", ()
        failed = report.failing
        groups, found = _Groups(report), filter(None, map(_TOTAL.fullmatch, report.comments))
        totals = Counter({total[1]: int(total[2]) for total in found})
        # A describe block with no tests is written as one, and not counted as one.
        has_others = totals["tests"] != len(report.cases)
        for case in failed:
            case.file = case.file or _file_in(case.faults[0].text, paths)
            if has_others and _IN_DESCRIBE.search(case.faults[0].text):
                case.blame(groups.name((*case.suites, case.name)))
            else:
                _read_failure(case, groups, paths)
        _add_unwritten(report, groups, totals["fail"] + totals["cancelled"])
        if failed and groups.all and (file := _file_with_inner_after(paths)):
            report.obstacle = (
                f"{file} has an `after` hook in a block, and node --test's XML does not show when"
                " that fails; move it to the top level of the file, or use `afterEach`"
            )


class _Groups:
    """The describe blocks, and the tests that have subtests. Both are written as suites."""

    def __init__(self, report: Report) -> None:
        # Newer versions name a test's class after its groups.
        has_classes = any(case.classname != _NO_CLASS for case in report.cases)
        self.name = ".".join if has_classes else Notation.COLONS.join
        self.all: set[tuple[str, ...]] = set()
        self.failing: set[tuple[str, ...]] = set()
        started: set[tuple[str, ...]] = set()
        for case in report.cases:
            around = {case.suites[: depth + 1] for depth in range(len(case.suites))}
            self.all |= around
            self.failing |= around if case.faults else set()
            started |= set() if _never_started(case) else around
        # Joined by dots, a group's name starts only those of the tests right inside it.
        named = {case.suites for case in report.cases} if has_classes else self.all
        self.unstarted = named - started


def _never_started(case: ReportedTest) -> bool:
    return bool(case.faults) and case.faults[0].type == "cancelledByParent" and not case.seconds


def _read_failure(case: ReportedTest, groups: _Groups, paths: Paths) -> None:
    fault, suites = case.faults[0], case.suites
    if not suites and SCRIPT_FILE.fullmatch(case.name) and _is_the_process(case):
        # No test's name starts with its file, so the suite is the nearest group.
        case.file = paths.file(case.name)
        case.faults = (replace(fault, message=f"{case.file}: {fault.message}"),)
        case.blame("")
    elif _never_started(case):
        around = (suites[: depth + 1] for depth in range(len(suites)))
        case.blame(groups.name(next((one for one in around if one in groups.unstarted), suites)))
    elif fault.message == "failed running before hook":
        case.blame(groups.name(suites))


def _is_the_process(case: ReportedTest) -> bool:
    """Whether an entry that is named like a file stands for that file, and is no test's title."""
    is_absolute = re.match(r"/|[A-Za-z]:[/\\]", case.name)
    return bool(is_absolute) or (case.file or "").endswith(case.name.replace("\\", "/"))


def _file_in(stack: str, paths: Paths) -> str | None:
    files = [file for file in _FRAME.findall(stack) if "node_modules" not in file]
    own = next(filter(_TEST_FILE.search, reversed(files)), None)
    return own and paths.file(own)


def _file_with_inner_after(paths: Paths) -> str | None:
    """The report does not say which files ran, so any that uses node:test may have."""
    texts = ((file, paths.read(file)) for file in filter(SCRIPT_FILE.fullmatch, paths.files()))
    return next(
        (at for at, text in texts if "node:test" in text and _INNER_AFTER.search(text)), None
    )


def _add_unwritten(report: Report, groups: _Groups, failed: int) -> None:
    """Adds the failures that only the comments tell of."""
    unwritten = []
    for comment in report.comments:
        if _LATE_ERROR.match(comment):
            unwritten.append(("", Fault(message=comment)))
        elif low := _LOW_COVERAGE.match(comment):
            report.problems.append(low[1])
    # Its total of failures takes in a parent that failed through a subtest.
    failing_suites = sum(suite.get("failures", "0") != "0" for suite in report.suites)
    written = len(report.failing)
    if failed > written + max(failing_suites, len(groups.failing)):
        possible = groups.all - groups.failing
        group = groups.name(possible.pop()) if len(possible) == 1 else ""
        unwritten.append((group, _AFTER_SUBTESTS))
    report.cases += (
        ReportedTest("", "", "failed", faults=(fault,), id=group, outside=True)
        for group, fault in unwritten
    )
