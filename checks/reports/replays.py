"""Which JUnit files may have come out of a build cache."""

from collections.abc import Sequence
from datetime import UTC, datetime

from flakewarden.checks.reports.model import Report


def passes_of_old_reports(reports: Sequence[Report], began: int | None) -> dict[str, set[str]]:
    """By its digest, the tests that pass in each report that dates itself before the command.

    Its date also makes a report's bytes those of one execution. Only the App can tell whether that
    execution is on record: clocks and time zones are too often wrong to go by the date alone.
    """
    old: list[Report] = []
    fresh: list[Report] = []
    for report in reports:
        date = _date(report)
        (old if date is not None and (began is None or date < began) else fresh).append(report)
    if not old:
        return {}
    ran = {test for report in fresh for test in report.ids()}
    return {report.digest: _passed(report) - ran for report in old}


def _passed(report: Report) -> set[str]:
    return {test for entry in report.entries if entry.outcome == "passed" for test in entry.ids}


def _date(report: Report) -> float | None:
    """With no zone, the earlier of its readings in UTC and here."""
    stamps = (element.get("timestamp") for element in (report.root, *report.suites[:1]))
    try:
        date = datetime.fromisoformat(next(filter(None, stamps), ""))
        return min(date.timestamp(), date.replace(tzinfo=date.tzinfo or UTC).timestamp())
    except (ValueError, OverflowError, OSError):
        return None
