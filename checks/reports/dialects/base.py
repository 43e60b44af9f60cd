"""What a dialect says about its producer. The defaults suit most JUnit XML."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Literal

from flakewarden.checks.identity.ids import Notation
from flakewarden.checks.reports.model import Report, ReportedTest
from flakewarden.checks.reports.paths import Paths

# From a case and its reported name to its identity. It also sets the case's file.
Namer = Callable[[ReportedTest, str], str]


class Dialect:
    """How one producer's reports are read."""

    name: str  # stored with each upload; a framework's is the same
    in_policy = False  # whether a suite's `runner` may name it, as it may a framework with SELECT
    root_name = ""  # the `name` that it gives the root element, which settles who wrote a report
    # What entries with one name are: tests that share it, or the tries of one test.
    repeats: Literal["tests", "tries", "either"] = "tests"

    def wrote(self, root: Mapping[str, str], first: ReportedTest) -> bool:
        """Whether it wrote a report whose root names no producer, told from the first case."""
        return False

    def namer(self, report: Report, paths: Paths) -> Namer:
        """What gives this report's cases their identities.

        An identity is the id that the framework accepts, with its file from the root.
        """
        return partial(by_class, paths)

    def groups_among(self, failed: Sequence[ReportedTest], report: Report) -> set[str]:
        """The identities of those failing cases that stand for a group whose hook failed."""
        return set()

    def accident(self, case: ReportedTest) -> str | None:
        """What went wrong, if this failing case is not a test's own failure.

        Asked about every producer's reports, since a project can rename what shows who wrote one.
        """
        return None


def by_class(paths: Paths, case: ReportedTest, name: str) -> str:
    """The identity of a case that has only a class and a name."""
    case.file = case.file and paths.file(case.file)
    scope, name = case.classname.strip(), name.strip()
    if scope in ("", "test"):  # node:test calls every class "test"
        scope = Notation.COLONS.join(filter(None, case.suites))
    return Notation.COLONS.join(dict.fromkeys(filter(None, (scope, name)))) or "(unnamed)"
