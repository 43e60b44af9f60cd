"""vitest's JUnit XML, and our record of a vitest run."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import partial

from flakewarden.checks.identity.ids import SCRIPT_FILE, Notation
from flakewarden.checks.reports.dialects.base import Dialect, Namer
from flakewarden.checks.reports.model import Report, ReportedTest
from flakewarden.checks.reports.paths import Paths

_join = Notation.ARROW.join


class Vitest(Dialect):
    name = "vitest"
    in_policy = True
    root_name = "vitest tests"

    def wrote(self, root: Mapping[str, str], first: ReportedTest) -> bool:
        by_file = first.suites == (first.classname,) and SCRIPT_FILE.fullmatch(first.classname)
        return bool(by_file) and "id" not in root

    def namer(self, report: Report, paths: Paths) -> Namer:
        return partial(_identity, paths)

    def groups_among(self, failed: Sequence[ReportedTest], report: Report) -> set[str]:
        tests = sorted(case.id for case in report.cases) if failed else []

        def holds_tests(name: str) -> bool:
            at = bisect_left(tests, start := _join((name, "")))
            return at < len(tests) and tests[at].startswith(start)

        return {case.id for case in failed if holds_tests(case.id)}


def _identity(paths: Paths, case: ReportedTest, name: str) -> str:
    reported = case.file or (case.suites[0] if case.suites else case.classname)
    case.file = paths.file(reported)
    return case.file if name in ("", reported) else _join((case.file, name))
