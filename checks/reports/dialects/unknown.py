"""JUnit XML whose producer cannot be told."""

from functools import partial

from flakewarden.checks.reports.dialects.base import Dialect, Namer, is_regular_by_class
from flakewarden.checks.reports.dialects.jvm import with_source
from flakewarden.checks.reports.model import Report, ReportedTest
from flakewarden.checks.reports.paths import Paths


class Unknown(Dialect):
    name = ""
    repeats = "either"  # it may be pytest, with a suite of another name

    def namer(self, report: Report, paths: Paths) -> Namer:
        return partial(with_source, paths)

    def is_regular(self, entry: ReportedTest) -> bool:
        return is_regular_by_class(entry)
