"""What the reports of one command say about each test."""

import posixpath
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import chain, compress, groupby, islice
from operator import eq

from flakewarden.checks.identity.ids import group_of
from flakewarden.checks.identity.noise import is_masked
from flakewarden.checks.reports.dialects import dialect_of
from flakewarden.checks.reports.model import (
    CRASH,
    HANG,
    Report,
    ReportedOutcome,
    ReportedTest,
    grouped,
)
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
    listed: tuple[str, ...]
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
    tests: dict[ReportedOutcome, list[str]] = defaultdict(list)
    faulty = []
    for entry in chain.from_iterable(report.entries for report in reports):
        tests[entry.outcome] += entry.ids
        if entry.faults or entry.earlier:
            faulty.append(entry)
    failed = set(tests["failed"])
    # Sorted and not put in a set, which would take a quarter more memory for a large report.
    passed = tuple(sorted(tests.pop("passed", ())))
    if repeated := _repeated(passed, chain.from_iterable(tests.values())):
        passed = tuple(test for test, _ in groupby(passed) if test not in failed)
    repeats = [(report, same) for report in reports for same in _repeats(report, repeated)]
    skipped = {test for test in tests["skipped"] if test not in failed and not _has(passed, test)}
    listed = {test for test in tests["listed"] if test not in failed and not _has(passed, test)}
    shared = {same[0].id for at, same in repeats if _different_tests(at, same)}
    hiding = {same[0].id for at, same in repeats if _may_hide_tries(at, same)}
    failures = (
        failure for case in faulty for failure in failures_of(case, retried=_has(passed, case.id))
    )
    return Summary(
        passed=passed,
        skipped=tuple(sorted(skipped - listed)),
        listed=tuple(sorted(listed)),
        failures=tuple(dict.fromkeys(failures)),
        ambiguous=tuple(sorted(shared | _in_several_reports(reports, failed & repeated))),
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


def _repeated(in_order: Sequence[str], others: Iterable[str]) -> set[str]:
    """The names that are there more than once, in the two together."""
    twice = compress(in_order, map(eq, in_order, islice(in_order, 1, None)))
    counted = Counter(others).items()
    return {*twice, *(test for test, times in counted if times > 1 or _has(in_order, test))}


def _repeats(report: Report, repeated: Set[str]) -> list[list[ReportedTest]]:
    """The cases of each name that has several in this report.

    One test in two projects is no repeat, nor are cases that differ in what is masked.
    """
    cases = (c for c in report.cases_of(repeated) if not c.outside and c.outcome != "listed")
    groups = grouped(cases, lambda c: (c.id, c.project, c.name if is_masked(c.id) else ""))
    return [same for same in groups if len(same) > 1]


def _in_several_reports(reports: Sequence[Report], failed: set[str]) -> set[str]:
    """The failed names that two JUnit files have, with no file to show that it is one test."""
    found: dict[str, dict[int, str | None]] = defaultdict(dict)
    for number, report in enumerate(reports):
        for case in () if report.recorded else report.cases_of(failed):
            if not case.outside:
                found[case.id][number] = case.file
    return {
        test
        for test, files in found.items()
        if len(files) > 1 and (None in files.values() or len(set(files.values())) > 1)
    }


def _different_tests(report: Report, same: list[ReportedTest]) -> bool:
    if report.recorded or dialect_of(report).repeats != "tries":
        return True
    # One test is repeated for each retry, and for a teardown error, but never after it ended.
    return same[-1].outcome != "failed" and any(case.outcome == "failed" for case in same)


def _may_hide_tries(report: Report, same: list[ReportedTest]) -> bool:
    passes = sum(case.outcome == "passed" for case in same)
    return passes > 1 and not report.recorded and dialect_of(report).repeats != "tests"


def _problems(report: Report) -> Iterator[str]:
    """Why a report is not the whole story. What is not a test's own failure, no lease covers."""
    for case in report.failing:
        if case.outside:
            yield f"{group_of(case.id) or 'the suite'} failed outside its tests"
        elif CRASH in case.faults:
            yield f"the process died while running {case.id}"
        elif HANG in case.faults:
            yield f"{case.id} never ended"
    yield from report.problems
