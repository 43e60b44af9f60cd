"""jest-junit's XML, and our record of a jest run."""

import re
from dataclasses import replace
from functools import partial

from flakewarden.checks.identity.ids import SCRIPT_FILE, Notation
from flakewarden.checks.reports.dialects.base import Dialect, Namer, by_class
from flakewarden.checks.reports.dialects.projects import tell_projects_apart
from flakewarden.checks.reports.model import Report, ReportedTest
from flakewarden.checks.reports.paths import Paths

_LOAD_ERROR = "Test suite failed to run"
_AFTER_ALL = "Test execution failure: could be caused by test hooks like 'afterAll'."
# A block calls its beforeAll itself. After an `await`, the stack no longer shows who called.
_BEFORE_ALL = re.compile(
    r"at _callCircusHook .*\n(?: +at processTicks.*\n)? +at (?:async )?_runTestsForDescribeBlock"
)
_join = Notation.ARROW.join


class Jest(Dialect):
    name = "jest"
    in_policy = True
    root_name = "jest tests"
    notation = Notation.ARROW

    def namer(self, report: Report, paths: Paths) -> Namer:
        return partial(_identity, paths)

    def interpret(self, report: Report, paths: Paths) -> None:
        if report.recorded:
            return
        tell_projects_apart(report)
        hooks = {}
        for case in report.cases:
            if case.faults and not case.outside and _BEFORE_ALL.search(case.faults[0].text):
                hook = replace(case, faults=case.faults[:1])
                hook.blame(_file_in_name(case))
                hooks[hook.id, hook.faults] = hook
                case.outcome, case.faults = "skipped", ()
        report.cases += hooks.values()
        # With jest-junit's default templates, only a load error is named after its file.
        tests = [case for case in report.cases if not case.outside]
        if tests and not any(case.file for case in tests):
            for case in report.cases:
                if case.outside:
                    case.blame("")

    def accident(self, case: ReportedTest) -> None:
        if case.classname == _LOAD_ERROR:
            case.blame(case.id)
        elif case.name.endswith(_AFTER_ALL):
            case.blame(_file_in_name(case))


def _file_in_name(case: ReportedTest) -> str:
    """The nearest group that a case is known to be in: its describe blocks may be run together."""
    return case.file if case.file and case.id.startswith(case.file) else ""


def _identity(paths: Paths, case: ReportedTest, name: str) -> str:
    """A case's file, describe blocks and title.

    jest-junit's templates may put the file, the describe blocks or everything in classname.
    """
    reported = case.file or next(
        filter(SCRIPT_FILE.fullmatch, (*case.suites, case.classname)), None
    )
    if reported is None:
        return by_class(paths, case, name)
    case.file = paths.file(reported)
    scope, title = case.classname.strip(), name.strip().removeprefix("> ")
    if scope == _LOAD_ERROR or not title:
        return case.file
    if scope in ("", reported, name.strip()) or title.startswith(_join((scope, ""))):
        return _join((case.file, title))
    # A template may join the describe blocks as jest prints them.
    return _join((case.file, *scope.split(Notation.CHEVRON), title))
