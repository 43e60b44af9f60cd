"""Go's JUnit XML, as gotestsum and go-junit-report write it, and our record of `go test`."""

from flakewarden.checks.reports.dialects.base import Dialect
from flakewarden.checks.reports.model import ReportedTest

# As go-junit-report writes them.
_UNFINISHED_NAMES = ("[build failed]", "[setup failed]")
_UNFINISHED_MESSAGES = ("Build error", "Runtime error")


class Go(Dialect):
    name = "go"

    def accident(self, case: ReportedTest) -> None:
        if case.name in _UNFINISHED_NAMES or case.faults[0].message in _UNFINISHED_MESSAGES:
            case.blame(case.classname)
