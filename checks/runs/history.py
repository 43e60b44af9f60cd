"""What the ledger holds of runs and their failures."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from flakewarden.checks.identity.ids import is_outside, with_parents
from flakewarden.checks.identity.inventory import Inventory
from flakewarden.checks.repository.github import WorkflowRun
from flakewarden.checks.runs.lanes import branch_lane, pull_lane
from flakewarden.checks.runs.upload import SCREENING, CiJob, Origin, PropertyRun

_Found = TypeVar("_Found")


class Identity(NamedTuple):
    """A test, with its suite."""

    suite: str
    test: str


@dataclass(frozen=True, kw_only=True)
class Run:
    """One stored upload."""

    id: int
    commit: str
    tree: str
    suite: str
    variant: str
    shard: str = ""
    origin: Origin
    ci: CiJob
    fork: bool = False
    ran_at: datetime
    seconds: int = 0  # that its command took; 0 if that is not known
    exit_code: int = 0
    executed: int = 1  # tests that passed or failed
    failed: int = 0  # failing rows
    listed: int = 0  # tests with no result of their own, as those replayed from a cache have none
    instance: str = ""  # tells its CI job from the others of a matrix whose cells have no names
    whole: bool = True  # False while nothing shows that the failing command ran every test
    # Leases let its job pass. That is noted after its receipt, and makes it no other run.
    forgiven: bool = field(default=False, compare=False)
    problems: tuple[str, ...] = ()
    possible_retries: tuple[str, ...] = ()
    properties: tuple[PropertyRun, ...] = ()
    screening: dict[str, Any] | None = field(default=None, hash=False)

    @property
    def is_screening(self) -> bool:
        return self.variant == SCREENING

    @property
    def failed_its_job(self) -> bool:
        return bool(self.exit_code) and not self.forgiven

    def is_of_run(self, workflow: WorkflowRun) -> bool:
        """Whether it came from any attempt of this workflow run."""
        return self.ci.run == str(workflow.id)

    def is_of_attempt(self, workflow: WorkflowRun) -> bool:
        return self.is_of_run(workflow) and self.ci.attempt == workflow.attempt

    @property
    def attempt(self) -> str:
        """The same for every job of one CI attempt."""
        return f"{self.ci.run or f'upload {self.id}'} {self.ci.attempt}"

    @property
    def linked_attempt(self) -> str:
        """The same for the jobs that one decision closes. Some systems link each job by itself."""
        return f"{self.attempt} {self.ci.url}"

    @property
    def lane(self) -> str:
        """Runs of one lane follow each other: a pull request's, or a branch's."""
        if self.origin.pull is not None:
            return pull_lane(self.origin.pull)
        return branch_lane(self.origin.branch or self.origin.head, fork=self.fork)


def is_whole(runs: Iterable[Run]) -> bool:
    """Whether these runs of one suite on one commit, with every shard, list all of its tests."""
    shards = {(run.variant, run.shard or "1/1") for run in runs if run.whole and not run.problems}
    counts = Counter((variant, shard.partition("/")[2]) for variant, shard in shards)
    return any(total == str(count) for (_, total), count in counts.items())


@dataclass(frozen=True, kw_only=True)
class Results:
    """What a run says of each test."""

    inventory: Inventory
    skipped: Set[str] = frozenset()  # and those that are only listed
    only_skipped: bool = True  # none is only listed
    failed: Set[str] = frozenset()  # for good: no retry passed

    @classmethod
    def union(cls, several: Iterable["Results"]) -> "Results":
        """The tests of several shards or variants. One is skipped only if none of them ran it."""
        # Runs that list the same tests share one set, which need not be copied.
        parts = list({(id(one.inventory), id(one.skipped)): one for one in several}.values())
        only_skipped = all(one.only_skipped for one in parts)
        if len(parts) == 1:
            return replace(parts[0], failed=frozenset())
        skipped = {test for one in parts for test in one.skipped}
        return cls(
            inventory=Inventory(chain.from_iterable(one.inventory for one in parts)),
            skipped={test for test in skipped if not any(one.executed(test) for one in parts)},
            only_skipped=only_skipped,
        )

    def lists(self, test: str) -> bool:
        """Whether the suite has this test, or the group outside whose tests it stands."""
        return test in self.inventory or (is_outside(test) and any(self.inventory.in_group(test)))

    def executed(self, test: str) -> bool:
        if test in self.inventory:
            return test not in self.skipped
        held = self.inventory.in_group(test) if is_outside(test) else ()
        return any(one not in self.skipped for one in held)

    def passed(self, test: str) -> bool:
        return self.executed(test) and test not in self.failed


class Message(NamedTuple):
    """What a failure said: three digests of it, each finer than the one before."""

    location: str
    digest: str
    wording: str


@dataclass(frozen=True, kw_only=True)
class FailingRow:
    """One failure of a test in one run, with the passes that contradict it."""

    id: str
    run: Run
    file: str | None = None
    blob: str | None = None
    line: int | None = None
    headline: str = ""
    digest: str
    location: str
    wording: str = ""
    assertion: str = ""  # with its expected value; empty where the failure does not show both
    has_text: bool = True
    ambiguous: bool = False
    # Runs in which the test passed on the same tree, suite and variant; its own, after a retry.
    passes: tuple[Run, ...] = ()
    # The run on another tree in which it went away, with no fix in sight.
    went_away: Run | None = None
    measured_in: str | None = None  # the link to a runner's job that saw it pass on its commit
    ended: bool = False  # the test has passed since, in its lane or on its tree

    @property
    def message(self) -> Message:
        return Message(self.location, self.digest, self.wording or self.digest)

    @property
    def is_open(self) -> bool:
        """Whether nothing shows yet if it is a flake or a breakage."""
        return not (self.ended or self.passes or self.went_away)

    @property
    def likeness(self) -> set[tuple[str, str]]:
        """Two failures are alike if they share any of these.

        One assertion with one expected value is the same failure, whatever it observed.
        """
        return {(self.location, it) for it in (self.digest, self.assertion.partition(":")[0]) if it}

    @property
    def was_mended(self) -> bool:
        """Whether it ended with a change that bears on it."""
        return self.ended and not (self.passes or self.went_away)


@dataclass(frozen=True, kw_only=True)
class Toll:
    """What one test's flakes have cost."""

    flakes: int = 0  # the runs in which it flaked
    pulls_blocked: int = 0  # that had such a run, which no lease forgave
    seconds_lost: int = 0  # its share of those that failed their job

    def __add__(self, other: "Toll") -> "Toll":
        return Toll(**{name: value + vars(other)[name] for name, value in vars(self).items()})


@dataclass(frozen=True, kw_only=True)
class History:
    """One test's failing rows, oldest first, and how often it has run."""

    identity: Identity
    rows: tuple[FailingRow, ...] = ()
    passed: int = 0  # runs, at the first try
    toll: Toll = Toll()
    earlier: tuple[Identity, ...] = ()  # what it was called before its recorded moves
    # What has been worked out from these rows. The ledger hands it on until they change.
    memo: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)

    def recall(self, name: str, given: object, work: Callable[[], _Found]) -> _Found:
        """What `work` finds, which may turn on nothing but the rows and what is `given`."""
        known: tuple[object, object, _Found] | None = self.memo.get(name)
        if known is None or known[0] is not self.rows or known[1] != given:
            known = self.memo[name] = self.rows, given, work()
        return known[2]

    @property
    def seen_in(self) -> Mapping[int, Run]:
        """The runs of its failures and of the passes beside them, by id."""
        runs = (run for row in self.rows for run in (row.run, *row.passes))
        return self.recall("runs", None, lambda: {run.id: run for run in runs})

    def rows_on(self, head: str) -> Sequence[FailingRow]:
        """Its failures in the runs of one commit."""
        heads = self.recall("heads", None, lambda: {row.run.origin.head for row in self.rows})
        return [row for row in self.rows if row.run.origin.head == head] if head in heads else ()

    @property
    def failed(self) -> int:
        """The runs in which it flaked. With `runs` it is the test's rate in CI."""
        return self.toll.flakes

    @property
    def runs(self) -> int:
        return self.passed + self.failed

    @property
    def file(self) -> str | None:
        """The test's file. None after a move, until it fails under its new name."""
        files = (row.file for row in reversed(self.rows) if row.file)
        name = self.identity.test
        return next((file for file in files if not self.earlier or file in name), None)

    @cached_property
    def names(self) -> list[str]:
        """Every way in which a lease, a claim or a command may name it, the most exact first."""
        return list(
            dict.fromkeys(
                name
                for suite, test in (self.identity, *self.earlier)
                for form in with_parents(test)
                for name in (f"{suite}:{form}", form)
            )
        )

    def answers_to(self, name: str) -> bool:
        return name in self.names
