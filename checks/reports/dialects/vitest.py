"""vitest's JUnit XML, and our record of a vitest run."""

from collections.abc import Mapping
from functools import partial

from flakewarden.checks.identity.ids import SCRIPT_FILE, Notation
from flakewarden.checks.reports.dialects.base import Dialect, Namer
from flakewarden.checks.reports.model import Report, ReportedTest
from flakewarden.checks.reports.paths import Paths

_join = Notation.ARROW.join


class Vitest(Dialect):
    name = "vitest"
    root_name = "vitest tests"
    fails_groups = True

    def wrote(self, root: Mapping[str, str], first: ReportedTest) -> bool:
        by_file = first.suites == (first.classname,) and SCRIPT_FILE.fullmatch(first.classname)
        return bool(by_file) and "id" not in root

    def namer(self, report: Report, paths: Paths) -> Namer:
        return partial(_identity, paths)


def _identity(paths: Paths, case: ReportedTest, name: str) -> str:
    reported = case.file or (case.suites[0] if case.suites else case.classname)
    case.file = paths.file(reported)
    return case.file if name in ("", reported) else _join((case.file, name))
