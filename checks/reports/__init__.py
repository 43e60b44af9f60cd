"""Test reports: reading them, naming their tests, and telling whether a run was complete."""

from checks.reports.identity import identify
from checks.reports.junit import read_junit
from checks.reports.model import Case, Fault, Report
from checks.reports.paths import Paths
from checks.reports.results import Results, failures_of, summarise

__all__ = [
    "Case",
    "Fault",
    "Paths",
    "Report",
    "Results",
    "failures_of",
    "identify",
    "read_junit",
    "summarise",
]
