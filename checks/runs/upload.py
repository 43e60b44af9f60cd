"""What a CI job sends for one test command, and what it gets back.

Plain dataclasses, so that `flakewarden run` starts quickly. The App validates them on arrival.
"""

import re
from dataclasses import dataclass
from typing import Any, Literal

MAX_TESTS = 1_000_000
MAX_FAILURES = 100_000
MAX_BYTES = 128 * 2**20  # of JSON, once decompressed
MAX_MESSAGE_CHARS = 4_000
MAX_TEXT_CHARS = 32_000
MAX_INPUT_CHARS = 8_000
USUAL_SUITE = "tests"
SCREENING = "(screening)"  # the variant of a run that is a screening's, and no report of CI's tests
# A merge queue's branch, which names its target and its pull request.
QUEUE_BRANCH = re.compile(r"refs/heads/gh-readonly-queue/(.+)/pr-(\d{1,9})-\w+")


@dataclass(frozen=True, kw_only=True)
class Failure:
    """One failing try of a test, already redacted. Its signature follows from these fields."""

    test: str
    file: str | None = None  # from the repository's root
    blob: str | None = None  # of that file, in the commit tested
    line: int | None = None  # where to annotate; no part of the signature
    type: str = ""
    message: str = ""
    text: str = ""
    retried: bool = False  # a later try in the same run passed


@dataclass(frozen=True, kw_only=True)
class Counterexample:
    """Inputs as the framework prints them, an argument a line, already redacted."""

    shrunk: str
    first: str  # the failing input that the shrinking began with
    # These three are of the whole inputs, where the texts above may be cut.
    shrunk_size: int
    first_size: int
    digest: str  # of the shrunk one


@dataclass(frozen=True, kw_only=True)
class PropertyRun:
    """What a property's framework did in one test."""

    test: str
    framework: str
    version: str
    examples: int  # executed, without those discarded and those tried in shrinking
    seed: str = ""  # in decimal: Hypothesis's are too long for a JSON number
    counterexample: Counterexample | None = None


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Why this commit was tested."""

    head: str  # the commit that carries the check: on a pull request, not the test merge
    base: str | None = None  # what the test merge or the merge-queue commit was built on
    branch: str | None = None  # the branch pushed to; None on a pull request and in the queue
    pull: int | None = None
    target: str | None = None  # the branch that the pull request or the queue merges into


@dataclass(frozen=True, kw_only=True)
class CiJob:
    run: str = ""
    attempt: int = 1
    job: str = ""
    workflow: str = ""  # .github/workflows/NAME.yml; empty outside GitHub Actions
    url: str = ""


@dataclass(frozen=True, kw_only=True)
class OldReport:
    """A report that dates itself before the command. If it is on record, a cache restored it."""

    digest: str
    passed: tuple[int, ...]  # the tests that only it shows to pass, by their place in the upload's


@dataclass(frozen=True, kw_only=True)
class Upload:
    """What `run` and `upload` send to the App about one command."""

    schema: Literal[1] = 1
    commit: str
    tree: str
    suite: str
    variant: str
    shard: str = ""  # I/N
    runner: str = ""  # the framework, if all the reports show the same one
    origin: Origin
    ci: CiJob
    ran_at: int  # when the command started, in seconds since the epoch
    seconds: int = 0  # that it took; 0 if that is not known
    exit_code: int  # the command's own, before leases
    reports: tuple[str, ...]  # SHA-256 of each, which tells two executions apart
    # Why the results are not the whole story: a crash, a collection error, an early stop.
    problems: tuple[str, ...] = ()
    # An identity is in `passed` only if none of its entries ended in failure.
    passed: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    # In the suite, with no result of their own: replayed from a cache, or failed only in a subtest.
    listed: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = ()
    # Identities that several different tests of one report share.
    ambiguous: tuple[str, ...] = ()
    # Identities whose repeated, passing entries may be failed tries that the report hides.
    possible_retries: tuple[str, ...] = ()
    properties: tuple[PropertyRun, ...] = ()  # only where the policy has a [properties] table
    old_reports: tuple[OldReport, ...] = ()
    # Tells this CI job from the others of its matrix. Empty where `--variant` names the cell.
    instance: str = ""
    # False if a failing command's reports do not show that every test ran. The inventory may.
    whole: bool = True
    forgivable: bool = True  # False if the job fails whatever the leases say
    screening: dict[str, Any] | None = None  # what `screen` found: a `Hunt`


@dataclass(frozen=True, kw_only=True)
class Owned:
    """A failing test that a live lease covers."""

    test: str
    owner: str
    expires_on: str


@dataclass(frozen=True, kw_only=True)
class Triaged:
    """What the App knows of a test that failed in the run."""

    test: str
    # `known` flake, a flake that `recurred`, a flaky test that failed in an `other` way, or `new`
    kind: str
    state: str | None = None  # as a suspect
    runs: int = 0
    failed: int = 0
    owner: str = ""
    cause: str = ""
    url: str = ""


@dataclass(frozen=True, kw_only=True)
class Receipt:
    """The App's answer to an upload."""

    run: int
    new: bool  # False when this run was on record already
    owned: tuple[Owned, ...] = ()  # tests whose every failure in this run is under a live lease
    triaged: tuple[Triaged, ...] = ()
    notes: tuple[str, ...] = ()  # lines for the job's log
    unfinished: bool = False  # GitHub was slow: the same upload, sent again, may get its leases
    whole: bool = False  # the run has every test of the suite's known inventory
