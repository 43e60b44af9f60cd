"""JUnit XML whose producer cannot be told."""

from functools import partial

from flakewarden.checks.reports.dialects.base import Dialect, Namer
from flakewarden.checks.reports.dialects.jvm import with_source
from flakewarden.checks.reports.model import Report
from flakewarden.checks.reports.paths import Paths


class Unknown(Dialect):
    name = ""
    repeats = "either"  # it may be pytest, with a suite of another name

    def namer(self, report: Report, paths: Paths) -> Namer:
        return partial(with_source, paths)
