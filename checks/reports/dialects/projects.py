"""For producers that write a suite for each file and project, and do not name the project."""

from itertools import islice

from flakewarden.checks.reports.model import Report, number_in


def tell_projects_apart(report: Report) -> None:
    """Makes a file's test in two suites one test, run twice. In one suite it is two tests."""
    counts = [number_in(suite.get("tests", "")) for suite in report.suites]
    if None in counts or sum(filter(None, counts)) != len(report.cases):
        return
    cases = iter(report.cases)
    for number, count in enumerate(counts):
        project = str(number)
        for case in islice(cases, count):
            if case.file:
                case.project = project
