"""What the handlers need of the ledger."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from contextlib import AbstractContextManager
from datetime import datetime
from enum import IntEnum
from typing import NamedTuple, Protocol, TypeVar

from flakewarden.checks.intake.origins import Place
from flakewarden.checks.jobs.model import Job, OfKind, Purpose
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.jobs.screen import ScreenJob
from flakewarden.checks.runs.history import History, Identity, Results, Run, Toll
from flakewarden.checks.runs.upload import Failure, Upload
from flakewarden.checks.suspects.states import Standing, StateChange
from flakewarden.handlers.ports.events import Event
from flakewarden.handlers.ports.github import Repository
from flakewarden.handlers.ports.history_filter import HistoryFilter
from flakewarden.handlers.ports.setbacks import Setback, Setbacks

Stored = TypeVar("Stored")


class Records(Protocol[Stored]):
    """Small records of one kind. `RECORD_KINDS` gives each its key and its tag."""

    def get(self, key: object) -> Stored | None: ...

    def some(self, keys: Iterable[object]) -> list[Stored]: ...

    def all(self, tag: str | None = None) -> list[Stored]: ...

    def first(self) -> Stored | None:
        """Any one of them."""

    def starting(self, prefix: str) -> list[Stored]:
        """Those whose tag starts like this."""

    def put(self, record: Stored) -> None: ...

    def change(self, key: object, edit: Callable[[Stored], Stored]) -> Stored | None:
        """Edits a record, with no other writer between the read and the write."""

    def remove(self, key: object) -> None: ...


class Urgency(IntEnum):
    """How soon a due check is judged: lower goes first.

    Past OWN, a check is rewritten only if its verdict changed.
    """

    OWN = 0  # something happened to this very commit
    BRANCH = 1
    MERGING = 2
    OPEN = 3


class DueChecks(Protocol):
    """The commits whose check has to be judged again."""

    def add(self, heads: Iterable[str], at: datetime, urgency: Urgency) -> None:
        """Makes checks due.

        For one that is due already, the earlier time and the greater urgency hold.
        """

    def next(self, now: datetime) -> tuple[str, Urgency] | None: ...

    def remove(self, head: str) -> None: ...


class Runs(Protocol):
    """The test runs on record. Lists come oldest first."""

    def get(self, id: int) -> Run | None: ...

    def tells(self, run: Run) -> bool:
        """Whether it has a telling failure, makes another run's telling, or is the very first."""

    def on(self, head: str) -> Sequence[Run]:
        """Without its screenings, which stand in for no report of CI's tests."""

    def screenings(self, head: str) -> Sequence[Run]: ...

    def alongside(self, run: Run, *, newest: int) -> Sequence[Run]:
        """Runs of the same lane, suite and variant on other trees."""

    def first_on(self, branch: str, since: datetime) -> Run | None:
        """The branch's last run up to that moment, or else its first."""

    def newest_id(self) -> int: ...

    def suites(self) -> Sequence[str]: ...

    def latest_whole(self, suite: str, branch: str) -> Sequence[Run]:
        """The runs on the branch's latest commit for which the whole suite reported."""

    def results(self, run: Run) -> Results: ...

    def nearest(self, run: Run, lanes: Iterable[str], *, newest: int) -> Sequence[Run]:
        """Runs of its suite and variant on its tree, then in each lane, each newest first."""

    def compact(self, kept: int, *, heads: Collection[str]) -> int:
        """Drops passing runs that prove nothing, but not a suite's newest or those on `heads`."""


class Failures(Protocol):
    """The failing rows on record."""

    def histories(
        self, names: Iterable[str], wanted: HistoryFilter | None = None
    ) -> Sequence[History]:
        """The histories of every watched test, and of at least those that the names stand for.

        Those of the named tests are whole, whatever the filter.
        """

    def identities(self) -> Sequence[Identity]:
        """Every test that has ever failed."""

    def watch(self, identity: Identity) -> None: ...

    def still_open(self, lane: str) -> Mapping[Run, set[str]]:
        """The tests that failed in each run of the lane and have not passed since."""

    def as_reported(self, run: Run) -> Sequence[Failure]: ...

    def close(
        self, run: Run, tests: Collection[str], *, went_away: Run | None, base: str | None = None
    ) -> None:
        """Notes that these tests passed on another tree: in `went_away`, if no fix was in sight."""


class Jobs(Protocol):
    """The runner's jobs. Lists come oldest first."""

    def get(self, *ids: str) -> Job | None:
        """A job that has one of these ids."""

    def open(self) -> Sequence[Job]: ...

    def telling(self) -> Sequence[Job]:
        """Those that any verdict may turn on, which takes in the open ones that name tests."""

    def screenings(self, pull: int) -> Sequence[ScreenJob]: ...

    def ended(
        self,
        kind: type[OfKind],
        *,
        purpose: Purpose | None = None,
        tests: Iterable[str] | None = None,
        newest: int | None = None,
    ) -> Sequence[OfKind]:
        """Those that are not open. A name in `tests` stands for all of its parameter cases."""

    def looks_at(self, tests: Iterable[str]) -> Sequence[Look]:
        """Every look at these tests or at their parameter cases, open or not."""

    def put(self, job: Job) -> None:
        """Adds or replaces a job. Its tests stay those that it was added with."""

    def change(self, id: str, edit: Callable[[Job], Job]) -> Job | None:
        """Edits a job, with no other writer between the read and the write."""


class Listed(NamedTuple):
    """A suspect as last judged in one lane, with its counts."""

    repository: int
    lane: str
    identity: Identity
    standing: Standing
    since: int  # when its state last changed, in seconds since the epoch
    passed: int
    toll: Toll


class Suspects(Protocol):
    """Each suspect's state as last judged. A lane is `branch NAME` or `pull NUMBER`."""

    def standings(self, lane: str) -> Mapping[Identity, Standing]: ...

    def in_pulls(self) -> Mapping[int, Mapping[Identity, Standing]]:
        """The open pull requests' own suspects."""

    def changes(self, after: int = 0, since: datetime | None = None) -> Mapping[int, StateChange]:
        """The log of changes, by their rising numbers."""

    def apply(self, changes: Sequence[StateChange]) -> None:
        """Logs the changes and brings the standings up to them, all or nothing."""


class RepoLedger(Protocol):
    """One repository's ledger."""

    @property
    def runs(self) -> Runs: ...

    @property
    def failures(self) -> Failures: ...

    @property
    def jobs(self) -> Jobs: ...

    @property
    def suspects(self) -> Suspects: ...

    @property
    def due_checks(self) -> DueChecks: ...

    @property
    def setbacks(self) -> Setbacks: ...

    def records(self, kind: type[Stored]) -> Records[Stored]: ...

    def locked(self) -> AbstractContextManager["RepoLedger"]:
        """One transaction with no other writer. Make no call to GitHub inside it."""

    def record(self, upload: Upload, *, fork: bool, now: datetime) -> tuple[Run, bool]:
        """Stores an upload. Returns its run, and whether that is new."""

    def record_at(self, upload: Upload, place: Place, *, now: datetime) -> tuple[Run, bool]:
        """Stores an upload at a place where it waits to be moved, and indicts nothing till then."""

    def move(self, run: Run, place: Place) -> Run: ...

    def conclude(self, run: Run, *, forgiven: Set[str]) -> None:
        """Notes that a failing run had every test, and its failures if leases let its job pass."""

    def pair_again(self, run: Run) -> bool:
        """Holds a run whose CI attempt has succeeded against the failures on its tree.

        Returns whether that indicts any more of them.
        """

    def hold(self, pull: int, objects: Iterable[str]) -> None:
        """Notes that a pull request has held these commits or trees."""

    def held_by(self, pull: int) -> set[str]: ...

    def holders(self, objects: Iterable[str]) -> Mapping[str, Set[int]]: ...

    def keep_attempt(self, digest: str, files: Mapping[str, bytes]) -> None: ...

    def attempt_files(self, digest: str) -> Mapping[str, bytes]: ...


class AllSetbacks(Protocol):
    """The setbacks of all repositories."""

    def all(self) -> Sequence[tuple[int, Setback]]:
        """Each with its repository's id."""

    def events_due(self, now: datetime) -> Sequence[Event]: ...


class Ledger(Protocol):
    """The repositories that the App knows, and each one's ledger."""

    @property
    def setbacks(self) -> AllSetbacks: ...

    def of(self, repository: int) -> RepoLedger: ...

    def repository(self, id: int) -> Repository | None: ...

    def named(self, name: str) -> Repository | None: ...

    def repositories(self) -> Sequence[Repository]: ...

    def suspects_of(self, repositories: Collection[int]) -> Sequence[Listed]: ...

    def names(self) -> Mapping[int, str]:
        """The repositories' names by id, including those that the App has left."""

    def remember(self, repository: Repository) -> None: ...

    def set_aside(self, id: int) -> None:
        """Notes that the App was removed from a repository. What is on record stays."""
