"""The XML of mocha's xunit reporter and of mocha-junit-reporter, and our record of a mocha run."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from functools import partial
from pathlib import PureWindowsPath

from flakewarden.checks.identity.ids import OUTSIDE, Notation, as_words
from flakewarden.checks.reports.dialects.base import Dialect, Namer, by_class
from flakewarden.checks.reports.model import Report, ReportedTest, number_in
from flakewarden.checks.reports.paths import Paths

_ROOT_NAME, _ROOT_SUITE = "Mocha Tests", "Root Suite"
_MOST_EXIT = 255
_HOOK = re.compile(r'"(?:before|after) (all|each)" hook(?:: .*?)?(?: (for|in) ".*")?', re.DOTALL)
_UNCAUGHT = "Uncaught error outside test suite"
_NOT_RUN = "Test skipped due to failure in hook"  # written by --fail-hook-affected-tests
_HTTP_DATE = re.compile(r"\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT")
_COVERAGE = {"nyc", "c8"}


class Mocha(Dialect):
    name = "mocha"
    in_policy = True

    def wrote(self, report: Report) -> bool:
        if _is_xunit(report):
            return True
        first = report.suites[0] if report.suites else {}
        # Cypress and Karma use these reporters too. Cypress gives the root suite its file.
        has_root = first.get("name") == _ROOT_SUITE or report.root.get("name") == _ROOT_NAME
        return has_root and first is not report.root and "file" not in first

    def namer(self, report: Report, paths: Paths) -> Namer:
        return partial(_recorded if report.recorded else by_class, paths)

    def notation_of(self, case: ReportedTest) -> Notation:
        return Notation.ARROW if case.file and case.id.startswith(case.file) else Notation.COLONS

    def accident(self, case: ReportedTest) -> None:
        for title in (case.name, case.classname):
            if (hook := _HOOK.fullmatch(title)) or title == _UNCAUGHT:
                # Only then is the class that of the tests, and known to have some of its own.
                is_shared = hook and hook.groups() == ("all", "for") and title == case.name
                is_shared = is_shared and not case.classname.endswith(title)
                case.blame(case.classname.strip() if is_shared else "")
                return

    def interpret(self, report: Report, paths: Paths) -> None:
        for case in report.cases:
            if any((fault.message or fault.text).startswith(_NOT_RUN) for fault in case.faults):
                case.outcome, case.faults = "skipped", ()
        ran = [case for case in report.cases if case.outcome != "skipped"]
        if report.recorded or not any(case.faults for case in ran):
            return
        is_short, went_on = _lacks_tests(report), not ran[-1].faults
        report.whole = went_on and not is_short
        # With --grep a header counts more tests too, so it proves a stop only at a failure.
        if is_short and not went_on:
            report.problems.append("mocha stopped early: its report counts more tests than it has")

    def names_record(self, report: Report, record: Report) -> None:
        if report.framework not in (self.name, ""):
            return
        is_xunit = _is_xunit(report)
        twins: dict[str, deque[ReportedTest]] = defaultdict(deque)
        for case in (case for case in report.cases if not case.outside):
            twins[case.id].append(case)
            twins[_squashed(_full_title(case, is_xunit=is_xunit))].append(case)
        renamed = set()
        for case in (case for case in record.cases if not case.outside):
            is_own = case.id.endswith(Notation.ARROW.join(("", case.name)))
            if found := twins.get(_squashed(case.name) if is_own else case.id):
                twin = next((one for one in found if one.file == case.file), found[0])
                found.remove(twin)
                renamed.add(case.file if is_own else None)
                case.rename(twin.id)
                case.file = twin.file
                case.faults = (case.faults and twin.faults) or case.faults
        # No name of the report's starts with a file.
        for case in record.cases if renamed - {None} else ():
            if case.outside and case.file:
                case.rename(OUTSIDE)

    def exit_code(self, failed: int, command: Sequence[str]) -> int:
        return 1 if "--posix-exit-codes" in command else min(failed, _MOST_EXIT)

    def other_work(self, command: Sequence[str]) -> str | None:
        for tool in _COVERAGE.intersection(PureWindowsPath(word).stem for word in command):
            return f"{tool} may have failed too; run `{tool} check-coverage` in a step of its own"
        return None


def _recorded(paths: Paths, case: ReportedTest, name: str) -> str:
    """A record names a class only where it is written in the style of a reporter."""
    if case.classname != (case.file or ""):
        return by_class(paths, case, name)
    case.file = case.file and paths.file(case.file)
    return Notation.ARROW.join(filter(None, (case.file, name)))


def _is_xunit(report: Report) -> bool:
    """Its one suite counts every failure as an error, and is dated as in HTTP."""
    root = report.root
    is_bare = len(report.suites) == 1 and report.suites[0] is root
    return is_bare and "errors" in root and bool(_HTTP_DATE.fullmatch(root.get("timestamp", "")))


def _lacks_tests(report: Report) -> bool:
    """Whether the header counts tests that are neither listed nor pending."""
    counted, pending = (number_in(report.root.get(key, "")) or 0 for key in ("tests", "skipped"))
    tests = [case.outcome == "skipped" for case in report.cases if not case.outside]
    return counted > len(tests) + max(0, pending - sum(tests))


def _full_title(case: ReportedTest, *, is_xunit: bool) -> str:
    """Its blocks and its title. mocha-junit-reporter has them all in one of the two."""
    shorter, longer = sorted((case.classname, case.name), key=len)
    return longer if longer.endswith(shorter) and not is_xunit else case.classname + case.name


def _squashed(title: str) -> str:
    return re.sub(r"[\s.]", "", as_words(title))
