"""A report as read. Not frozen: that would double the time it takes to read a large one."""

from collections import deque
from dataclasses import dataclass, field
from typing import Literal

# "listed" is in the suite, and has no result of its own in this run: it was replayed from a cache,
# or it is a parent that failed only through a subtest.
ReportedOutcome = Literal["passed", "failed", "skipped", "listed"]


@dataclass(frozen=True, slots=True)
class Fault:
    """What one failing try said."""

    type: str = ""
    message: str = ""
    text: str = ""


# Worded alike for every framework and every way of running it, so that they have one signature.
CRASH = Fault("Crash", "the process died")
HANG = Fault("Hang", "it was still running when it was stopped")


@dataclass(slots=True)
class ReportedTest:
    """One entry of a report."""

    classname: str
    _name: str | int  # or where it starts in `id`: a second copy is a quarter of a large report
    outcome: ReportedOutcome = "passed"
    file: str | None = None  # as reported; after `identify`, from the repository's root
    line: int | None = None
    suites: tuple[str, ...] = ()  # the names of the enclosing suites, outermost first
    project: str = ""  # Playwright's; other producers put a host name there
    faults: tuple[Fault, ...] = ()  # of the last try
    earlier: tuple[Fault, ...] = ()  # of the tries before it
    id: str = ""  # set by `identify`
    # It stands for the group that it names: `identify` adds OUTSIDE to its identity.
    outside: bool = False
    seconds: float = 0  # how long it ran; read only for a failure in a JUnit file
    skipped_as: str = ""  # the type of its <skipped>, which a failure may have too

    @property
    def name(self) -> str:
        return self._name if isinstance(self._name, str) else self.id[self._name :]

    def identify_as(self, identity: str, name: str) -> None:
        self.id = identity
        self._name = len(identity) - len(name) if identity.endswith(name) else name

    def rename(self, identity: str) -> None:
        self.identify_as(identity, self.name)

    def blame(self, group: str) -> None:
        """Makes this the failure of a file, class or package. With no group, it is the suite's."""
        self.rename(group)
        self.outside = True

    def only_list(self) -> None:
        self.outcome, self.faults, self.earlier = "listed", (), ()


@dataclass(slots=True)
class Report:
    """One JUnit file, or our record of one process of a framework."""

    name: str
    digest: str  # SHA-256 of its bytes
    framework: str = ""  # the name of its dialect; empty if its producer cannot be told
    runtime: str = ""  # such as py3.11, where the report tells
    cases: list[ReportedTest] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # why the cases are not the whole story
    # Written by our own hook in the framework, which sees every retry and every early stop.
    recorded: bool = False
    finished: bool = True  # False when the framework died while it was being recorded
    # Our hook let the framework exit 0, having been told that every failure is under a lease.
    set_aside: bool = False
    # There is evidence that the framework did not stop early, but for what `problems` says.
    whole: bool = False
    # Of a record: its cases in the order in which they started, each as often as it did.
    started: list[ReportedTest] = field(default_factory=list)
    # Of a JUnit file: the attributes of its root and its suites, and its properties' names.
    root: dict[str, str] = field(default_factory=dict)
    suites: list[dict[str, str]] = field(default_factory=list)
    properties: set[str] = field(default_factory=set)
    comments: deque[str] = field(default_factory=lambda: deque(maxlen=1_000))  # the last ones
    strays: list[ReportedTest] = field(default_factory=list)  # errors that are in no test case


def storable(text: str) -> str:
    """The text without NUL and half characters, which a test may hold and a database may not."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")
