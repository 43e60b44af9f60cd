"""JUnit XML whose producer cannot be told."""

from flakewarden.checks.reports.dialects.base import Dialect
from flakewarden.checks.reports.model import ReportedTest

# As go-junit-report writes them.
_UNFINISHED_NAMES = ("[build failed]", "[setup failed]")
_UNFINISHED_MESSAGES = ("Build error", "Runtime error")


class Unknown(Dialect):
    name = ""
    repeats = "either"  # it may be pytest, with a suite of another name

    def accident(self, case: ReportedTest) -> str | None:
        if case.name in _UNFINISHED_NAMES or case.faults[0].message in _UNFINISHED_MESSAGES:
            return f"{case.id} did not run to its end"
        return None
