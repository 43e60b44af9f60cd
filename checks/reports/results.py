"""What the reports of one command say about each test."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice, pairwise

from flakewarden.checks.reports.dialects import DIALECTS, dialect_of
from flakewarden.checks.reports.model import Report, ReportedOutcome, ReportedTest
from flakewarden.checks.runs.upload import Failure

_STARTS_A_NAME = re.compile(r"(?<![\w.-])")
_LINE = re.compile(r'(?::|", line )(\d{1,9})')


@dataclass(frozen=True, kw_only=True)
class Summary:
    """The results of one command.

    The fields mean what they do in `Upload`, but the failures are not redacted yet.
    """

    passed: tuple[str, ...]
    skipped: tuple[str, ...]
    failures: tuple[Failure, ...]
    ambiguous: tuple[str, ...]
    possible_retries: tuple[str, ...]
    problems: tuple[str, ...]

    @property
    def failed(self) -> set[str]:
        """The tests that ended in failure."""
        return {failure.test for failure in self.failures if not failure.retried}


def summarise(reports: Sequence[Report]) -> Summary:
    """Merges identified reports into one result for each test."""
    repeats = [(report, entries) for report in reports for entries in _repeated(report)]
    tests: dict[ReportedOutcome, list[str]] = {"passed": [], "failed": [], "skipped": []}
    faulty = []
    for case in chain.from_iterable(report.cases for report in reports):
        tests[case.outcome].append(case.id)
        if case.faults or case.earlier:
            faulty.append(case)
    failed = set(tests["failed"])
    # Sorted and not put in a set, which would take a sixth more memory for a large report.
    tests["passed"].sort()
    passed = tuple(test for test, _ in groupby(tests.pop("passed")) if test not in failed)
    skipped = {test for test in tests["skipped"] if test not in failed and not _has(passed, test)}
    hiding = {same[0].id for at, same in repeats if _may_hide_tries(at, same)}
    failures = (
        failure for case in faulty for failure in failures_of(case, retried=_has(passed, case.id))
    )
    return Summary(
        passed=passed,
        skipped=tuple(sorted(skipped)),
        failures=tuple(dict.fromkeys(failures)),
        ambiguous=tuple(sorted({same[0].id for at, same in repeats if _different_tests(at, same)})),
        possible_retries=tuple(sorted(hiding - failed)),
        problems=tuple(dict.fromkeys(found for report in reports for found in _problems(report))),
    )


def _has(in_order: Sequence[str], test: str) -> bool:
    at = bisect_left(in_order, test)
    return at < len(in_order) and in_order[at] == test


def failures_of(case: ReportedTest, *, retried: bool) -> list[Failure]:
    """Each thing that went wrong in a case, those of the last try first."""
    return [
        Failure(
            test=case.id,
            file=case.file,
            line=_line(case, fault.text),
            type=fault.type,
            message=fault.message,
            text=fault.text,
            retried=retried,
        )
        for fault in (*case.faults, *case.earlier)
    ]


def _line(case: ReportedTest, text: str) -> int | None:
    """The first line of the test's own file that the stack names, else where the test starts."""
    if not case.file:
        return None
    # A pattern made of the name would be compiled anew for each file.
    name, text = posixpath.basename(case.file), text.replace("#x1B[0m", "")
    at = -1
    while (at := text.find(name, at + 1)) >= 0:
        if _STARTS_A_NAME.match(text, at) and (found := _LINE.match(text, at + len(name))):
            return int(found[1]) or None
    return case.line or None


def _repeated(report: Report) -> list[list[ReportedTest]]:
    tests = [case.id for case in report.cases]
    tests.sort()
    entries: dict[str, list[ReportedTest]] = {
        test: [] for test, after in pairwise(tests) if test == after
    }
    for case in report.cases if entries else ():
        if case.id in entries:
            entries[case.id].append(case)
    return list(entries.values())


def _different_tests(report: Report, same: list[ReportedTest]) -> bool:
    if report.recorded or dialect_of(report).repeats != "tries":
        return True
    # One test is repeated for each retry, and for a teardown error, but never after it ended.
    return same[-1].outcome != "failed" and any(case.outcome == "failed" for case in same)


def _may_hide_tries(report: Report, same: list[ReportedTest]) -> bool:
    passes = sum(case.outcome == "passed" for case in same)
    return passes > 1 and not report.recorded and dialect_of(report).repeats != "tests"


def _problems(report: Report) -> Iterator[str]:
    """Why a report is not the whole story.

    Frameworks write some accidents as if they were failing tests. No lease covers those.
    """
    yield from report.problems
    if report.recorded:
        return
    failed = [case for case in report.cases if case.outcome == "failed"]
    groups = dialect_of(report).groups_among(failed, report)
    for case in failed:
        if case.id == case.file:
            yield f"{case.id} failed outside its tests"
        elif case.id in groups:
            yield f"a hook of {case.id} failed"
        else:
            accidents = (dialect.accident(case) for dialect in DIALECTS.values())
            yield from islice(filter(None, accidents), 1)
