"""Test reports: reading them, naming their tests, and telling whether a run was complete."""

from flakewarden.checks.reports.dialects import identify
from flakewarden.checks.reports.junit import read_junit
from flakewarden.checks.reports.model import Fault, Report, ReportedTest
from flakewarden.checks.reports.paths import Paths
from flakewarden.checks.reports.results import Summary, failures_of, summarise

__all__ = [
    "Fault",
    "Paths",
    "Report",
    "ReportedTest",
    "Summary",
    "failures_of",
    "identify",
    "read_junit",
    "summarise",
]
