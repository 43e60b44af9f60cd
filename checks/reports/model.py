"""A report as read. Not frozen: that would double the time it takes to read a large one."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

# "listed" is in the suite, and has no result of its own in this run: it was replayed from a cache,
# or it is a parent that failed only through a subtest.
ReportedOutcome = Literal["passed", "failed", "skipped", "listed"]

BEFORE_NAME = "\0"  # which XML cannot hold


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
    """One entry of a report: a case, and the passes after it that differ only in their names."""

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
    # The names of those passes, each after BEFORE_NAME. Only a case that simply passed has any.
    followers: str = ""

    @property
    def name(self) -> str:
        return self._name if isinstance(self._name, str) else self.id[self._name :]

    @property
    def names(self) -> list[str]:
        return [self.name, *self.followers.split(BEFORE_NAME)[1:]]

    @property
    def ids(self) -> list[str]:
        """Its identity, and those of its followers, which start as its own does."""
        if not self.followers:
            return [self.id]
        start = self.id.removesuffix(self.name)
        return [start + name for name in self.names]

    def spread(self) -> list["ReportedTest"]:
        """The cases that it stands for."""
        if not self.followers:
            return [self]
        shared = self.outcome, self.file, self.line, self.suites, self.project
        cases = [ReportedTest(self.classname, name, *shared) for name in self.names]
        for case, identity in zip(cases, self.ids, strict=True) if self.id else ():
            case.identify_as(identity, case.name)
        return cases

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


@dataclass
class Report:
    """One JUnit file, or our record of one process of a framework."""

    name: str
    digest: str  # SHA-256 of its bytes
    framework: str = ""  # the name of its dialect; empty if its producer cannot be told
    runtime: str = ""  # such as py3.11, where the report tells
    # Every failure is an entry of its own. To name or change each pass too, go through `cases`.
    entries: list[ReportedTest] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # why the cases are not the whole story
    # Written by our own hook in the framework, which sees every retry and every early stop.
    recorded: bool = False
    finished: bool = True  # False when the framework died while it was being recorded
    # Our hook let the framework exit 0, having been told that every failure is under a lease.
    set_aside: bool = False
    # There is evidence that the framework did not stop early, but for what `problems` says.
    whole: bool = False
    obstacle: str = ""  # how it may hide a failure beside those that it shows, and what to do
    # Of a record: its cases in the order in which they started, each as often as it did.
    started: list[ReportedTest] = field(default_factory=list)
    # Of a JUnit file: the attributes of its root and its suites, and its properties' names.
    root: dict[str, str] = field(default_factory=dict)
    suites: list[dict[str, str]] = field(default_factory=list)
    properties: set[str] = field(default_factory=set)
    comments: deque[str] = field(default_factory=lambda: deque(maxlen=1_000))  # the last ones
    strays: list[ReportedTest] = field(default_factory=list)  # errors that are in no test case

    @cached_property
    def cases(self) -> list[ReportedTest]:
        """The entries, once each stands for one case. In a large report that is costly."""
        self.entries = [case for entry in self.entries for case in entry.spread()]
        return self.entries

    @property
    def failing(self) -> list[ReportedTest]:
        """The cases whose last try failed."""
        return [entry for entry in self.entries if entry.faults]

    def ids(self) -> Iterator[str]:
        return (test for entry in self.entries for test in entry.ids)

    def cases_of(self, tests: Set[str]) -> Iterator[ReportedTest]:
        """The cases that have one of these identities, to be read and not changed."""
        having = (one for one in (self.entries if tests else ()) if not tests.isdisjoint(one.ids))
        return (case for entry in having for case in entry.spread() if case.id in tests)


def number_in(attribute: str) -> int | None:
    """A count or a line's number. None for anything else, however long."""
    return int(attribute) if attribute.isdecimal() and len(attribute) < 10 else None


def grouped(
    cases: Iterable[ReportedTest], key: Callable[[ReportedTest], Hashable]
) -> Iterable[list[ReportedTest]]:
    groups = defaultdict(list)
    for case in cases:
        groups[key(case)].append(case)
    return groups.values()


def storable(text: str) -> str:
    """The text without NUL and half characters, which a test may hold and a database may not."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")
