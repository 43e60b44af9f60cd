"""jest-junit's XML, and our record of a jest run."""

from functools import partial

from flakewarden.checks.identity.ids import SCRIPT_FILE, Notation
from flakewarden.checks.reports.dialects.base import Dialect, Namer, by_class
from flakewarden.checks.reports.model import Report, ReportedTest
from flakewarden.checks.reports.paths import Paths

_LOAD_ERROR = "Test suite failed to run"
_join = Notation.ARROW.join


class Jest(Dialect):
    name = "jest"
    in_policy = True
    root_name = "jest tests"
    notation = Notation.ARROW

    def namer(self, report: Report, paths: Paths) -> Namer:
        return partial(_identity, paths)

    def accident(self, case: ReportedTest) -> None:
        if case.classname == _LOAD_ERROR:
            case.blame(case.id)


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
