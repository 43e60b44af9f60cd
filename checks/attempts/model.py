"""What an attempt, its record and its evidence hold. Stored files must load for ever.

A reader ignores keys that it does not know, so a key may be added with a default.
Anything that changes what a verdict would be takes a new schema.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from flakewarden.checks.attempts.bar import MAX_RUNS
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.attempts.locations import Location
from flakewarden.checks.attempts.teeth import Teeth
from flakewarden.checks.identity.trailers import Move
from flakewarden.checks.runs.upload import Failure

ATTEMPTS_PATH = "ci/flake_attempts"

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
ObjectId = Annotated[str, Field(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]

Side = Literal["parent", "fix"]
Mode = Literal["statistical", "shim"]
# "absent": the report has no entry for the test, or there is no report.
RunOutcome = Literal["passed", "failed", "skipped", "absent", "timed-out", "cancelled"]
AttemptEnd = Literal[
    "finished",
    "refused-early",
    "cancelled",
    "set-up-failed",
    "wrong-code",  # the code under test came from outside the worktree
    "not-semantic",
    "bad-request",
    "no-effect",  # a condition took none
    # The review blocks the fix: for a skip, for a deletion, or for anything else.
    "fix-skips",
    "fix-deletes",
    "review-blocks",
    # Only of a re-recording.
    "conflict",
    "lost-commit",
]


@dataclass(frozen=True, kw_only=True)
class Blobs:
    """One path on both sides. None means that the commit has no such file."""

    path: str
    parent: ObjectId | None
    fix: ObjectId | None


@dataclass(frozen=True, kw_only=True)
class SideRun:
    """One run of the test, on the parent or on the fix."""

    side: Side
    outcome: RunOutcome
    evidence: Digest
    milliseconds: int = 0
    order_seed: int | None = None


@dataclass(frozen=True, kw_only=True)
class Count:
    """How often the test ran on one side, and how often it failed."""

    runs: int
    failed: int


def count_runs(runs: Sequence[SideRun]) -> dict[Side, Count]:
    def count(side: Side) -> Count:
        outcomes = [run.outcome for run in runs if run.side == side and run.outcome != "cancelled"]
        return Count(runs=len(outcomes), failed=outcomes.count("failed"))

    return {"parent": count("parent"), "fix": count("fix")}


@dataclass(frozen=True, kw_only=True)
class Older:
    """A commit on which the test failed with other bytes than the parent's."""

    commit: ObjectId
    # What it has at each cause, and then in the test's file. Failures with the same share it.
    blobs: tuple[ObjectId | None, ...]
    file: str | None = None  # the test's file there


@dataclass(frozen=True, kw_only=True)
class Rerecording:
    """An older commit against itself with the fix's change, under the attempt's conditions."""

    older: Older
    ended: AttemptEnd
    detail: str = ""
    runs: tuple[SideRun, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """One try at reproducing a fix: what was claimed, how it was run, and every run's outcome."""

    schema: Literal[1, 2] = 2  # under 1 the test's teeth were not examined
    id: Annotated[str, Field(min_length=1)]
    job: str | None = None  # the App's job; None for one made locally
    made_at: AwareDatetime
    test: str  # as claimed: without its parameters it names every case
    suite: str = ""  # empty when none was named
    parent: ObjectId
    fix: ObjectId
    causes: tuple[Blobs, ...]
    test_file: Blobs | None = None  # None when the framework's report names no file
    mechanism: str | None = None
    conditions: Conditions  # redacted
    commands: tuple[str, ...] = ()  # the suite's set-up, if any, and test command; redacted
    shim: Digest | None = None  # of the preloaded file
    mode: Mode = "statistical"
    look: Annotated[int, Field(ge=1)]
    planned: Annotated[int, Field(ge=1, le=MAX_RUNS)]  # runs a side
    ended: AttemptEnd
    detail: str = ""  # why it ended so, in a sentence
    runs: tuple[SideRun, ...] = ()  # in the order in which they ran
    counts: dict[Side, Count]
    log: Digest | None = None  # evidence of a set-up that failed
    records: tuple[Digest, ...] = ()
    moves: tuple[Move, ...] = ()  # by which the fix renames the test, or one that runs first
    accepted_by: str | None = None  # the second person who has accepted the review's findings
    teeth: Teeth | None = None  # None unless the runs met the bar
    rerecordings: tuple[Rerecording, ...] = ()

    @property
    def all_runs(self) -> list[SideRun]:
        return [*self.runs, *(run for one in self.rerecordings for run in one.runs)]


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What one run said, redacted. Signatures are recomputed from its failures."""

    schema: Literal[1] = 1
    output: str
    failures: tuple[Failure, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Acceptance:
    """An attempt's own statement that it was accepted. Verdicts are recomputed all the same."""

    schema: Literal[1] = 1
    attempt: str  # its id
    test: str
    parent: ObjectId
    fix: ObjectId
    causes: tuple[Blobs, ...]
    look: int
    counts: dict[Side, Count]
    masking: int
    locations: tuple[Location, ...]
    unshown: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class VerifiedAttempt:
    """A sound attempt, with those of its files that verify."""

    digest: str
    attempt: Attempt
    evidence: Mapping[str, Evidence]
    recorded: bool  # it names a record, and the record is intact
    problems: tuple[str, ...] = ()  # its evidence or record files that are missing or edited


@dataclass(frozen=True, kw_only=True)
class RefusedFile:
    """A file that counts for nothing."""

    path: str
    cause: str
    is_attempt: bool  # then it is a look all the same
    # What could still be made out of it. Neither is verified.
    test: str | None = None
    made_at: AwareDatetime | None = None


@dataclass(frozen=True)
class Bundle:
    """What an attempts folder holds: the sound attempts, and the files that were refused."""

    attempts: tuple[VerifiedAttempt, ...]  # oldest first
    refusals: tuple[RefusedFile, ...]
    stray_evidence: int = 0  # files that no sound attempt names
