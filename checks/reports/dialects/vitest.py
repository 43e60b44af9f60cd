"""vitest's JUnit XML, and our record of a vitest run."""

from bisect import bisect_left
from functools import partial

from flakewarden.checks.identity.ids import Notation
from flakewarden.checks.reports.dialects.base import Dialect, Namer, has_suite_for_each_script
from flakewarden.checks.reports.dialects.projects import tell_projects_apart
from flakewarden.checks.reports.model import Report, ReportedTest
from flakewarden.checks.reports.paths import Paths

_join = Notation.ARROW.join


class Vitest(Dialect):
    name = "vitest"
    in_policy = True
    root_name = "vitest tests"
    notation = Notation.ARROW

    def wrote(self, report: Report) -> bool:
        return has_suite_for_each_script(report) and "id" not in report.root

    def namer(self, report: Report, paths: Paths) -> Namer:
        return partial(_identity, paths)

    def is_regular(self, entry: ReportedTest) -> bool:
        return {"", _reported_file(entry)}.isdisjoint(entry.names)

    def interpret(self, report: Report, paths: Paths) -> None:
        """A file or a describe block that failed by itself is written as a test of its name."""
        failed = report.failing
        if report.recorded or not failed:
            return
        tell_projects_apart(report)
        _doubt_unfinished(report)
        tests = sorted(case.id for case in report.cases)

        def holds_tests(name: str) -> bool:
            at = bisect_left(tests, start := _join((name, "")))
            return at < len(tests) and tests[at].startswith(start)

        for case in failed:
            if case.id == case.file or holds_tests(case.id):
                case.blame(case.id)


def _doubt_unfinished(report: Report) -> None:
    """The tests of a file whose worker died are written as passes, and the file takes no time."""
    times = [(suite.get("name", ""), suite.get("time", "")) for suite in report.suites]
    # vitest 1 counts whole milliseconds, so a file that did finish may take none.
    if not any(len(time.partition(".")[2]) > 3 for _, time in times):
        return
    timeless = {name for name, time in times if time == "0"}
    timeless -= {name for name, time in times if time != "0"}
    for case in report.cases if timeless else ():
        if case.outcome == "passed" and not timeless.isdisjoint(case.suites):
            case.outcome = "skipped"
            report.problems.append(f"nothing shows that vitest finished {case.file}")


def _reported_file(case: ReportedTest) -> str:
    return case.file or (case.suites[0] if case.suites else case.classname)


def _identity(paths: Paths, case: ReportedTest, name: str) -> str:
    reported = _reported_file(case)
    case.file = paths.file(reported)
    return case.file if name in ("", reported) else _join((case.file, name))
