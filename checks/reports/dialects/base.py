"""What a dialect says about its producer. The defaults suit most JUnit XML."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Literal

from flakewarden.checks.identity.ids import SCRIPT_FILE, Notation
from flakewarden.checks.reports.model import Report, ReportedTest
from flakewarden.checks.reports.paths import Paths

# From a case and its reported name to its identity. It also sets the case's file.
Namer = Callable[[ReportedTest, str], str]


class Dialect:
    """How one producer's reports are read."""

    name: str  # stored with each upload; a framework's is the same
    in_policy = False  # whether a suite's `runner` may name it, as it may each framework
    root_name = ""  # the `name` that it gives the root element, which settles who wrote a report
    notation = Notation.COLONS
    # What entries with one name are: tests that share it, or the tries of one test.
    repeats: Literal["tests", "tries", "either"] = "tests"
    shows_retries = False  # whether its JUnit files always hold each failed try

    def wrote(self, report: Report) -> bool:
        """Whether it wrote a report whose root names no producer. It has a case, not yet named."""
        return False

    def namer(self, report: Report, paths: Paths) -> Namer:
        """What gives this report's cases their identities.

        An identity is the id that the framework accepts, with its file from the root.
        """
        return partial(by_class, paths)

    def is_regular(self, entry: ReportedTest) -> bool:
        """Whether naming an entry names its followers too.

        Each then has its file, and its identity up to a separator, with their own name after that.
        """
        return False

    def notation_of(self, case: ReportedTest) -> Notation:
        """That of the tests in the group which a case is blamed on."""
        return self.notation

    def interpret(self, report: Report, paths: Paths) -> None:
        """Makes a named report say what happened, where the producer writes one thing as another.

        A hook written as a test is blamed on its group, a repeated try becomes an earlier one, an
        early stop is a problem, and proof that there was none makes the report whole. Cases may be
        added at the end, and none is taken out.
        """

    def accident(self, case: ReportedTest) -> None:
        """Reads a failing case in a JUnit file of any producer, if it is in this one's words.

        A project can rename what shows who wrote a report. Blames its group, or makes it a CRASH.
        """

    def names_record(self, report: Report, record: Report) -> None:
        """Gives our record of a run the identities of its JUnit file, where those must stay."""

    def own_command(self, files: Collection[str]) -> str | None:
        """What writes its reports to {junit}, if we do not drive it and these files show it."""
        return None

    def exit_code(self, failed: int, command: Sequence[str]) -> int:
        """What it exits with when so many tests failed, and nothing else did."""
        return 1

    def other_work(self, command: Sequence[str]) -> str | None:
        """What else the command does that a failing test may cut short or hide, and what to do."""
        return None


def has_suite_for_each_script(report: Report) -> bool:
    """Whether its first case has a file of JavaScript both for its class and for its one suite."""
    first = report.entries[0]
    return first.suites == (first.classname,) and bool(SCRIPT_FILE.fullmatch(first.classname))


def by_class(paths: Paths, case: ReportedTest, name: str) -> str:
    """The identity of a case that has only a class and a name."""
    case.file = case.file and paths.file(case.file)
    parts = dict.fromkeys(filter(None, (_scope(case), name.strip())))
    return Notation.COLONS.join(parts) or "(unnamed)"


def is_regular_by_class(entry: ReportedTest) -> bool:
    names = entry.names
    return {"", _scope(entry)}.isdisjoint(names) and names == [*map(str.strip, names)]


def _scope(case: ReportedTest) -> str:
    scope = case.classname.strip()
    # node:test calls every class "test".
    return Notation.COLONS.join(filter(None, case.suites)) if scope in ("", "test") else scope
