"""Playwright's JUnit XML, and our record of a Playwright run."""

from functools import partial

from flakewarden.checks.identity.ids import SCRIPT_FILE, Notation
from flakewarden.checks.reports.dialects.base import Dialect, Namer
from flakewarden.checks.reports.model import Report, ReportedTest
from flakewarden.checks.reports.paths import Paths


class Playwright(Dialect):
    name = "playwright"
    notation = Notation.CHEVRON

    def wrote(self, report: Report) -> bool:
        first = report.cases[0]
        by_file = first.suites == (first.classname,) and SCRIPT_FILE.fullmatch(first.classname)
        return bool(by_file) and "id" in report.root

    def namer(self, report: Report, paths: Paths) -> Namer:
        return partial(_identity, paths)


def _identity(paths: Paths, case: ReportedTest, name: str) -> str:
    case.file = paths.file(case.classname)
    project = f"[{case.project}]" if case.project else ""
    parts = project, case.file, name.removeprefix(f"{project} ")
    return Notation.CHEVRON.join(filter(None, parts))
