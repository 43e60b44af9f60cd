"""What a review is told, and what it finds."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from flakewarden.checks.identity.trailers import Move

MAX_MARKS = 1_000  # in one file


class Rule(StrEnum):
    RETRY = "retry"
    SKIP = "skip"
    DELETED_TEST = "deleted-test"
    SLEEP = "sleep"
    LOOSENED_ASSERTION = "loosened-assertion"
    UNSAFE_REMOVAL = "unsafe-removal"
    UNREAD = "unread"


@dataclass(frozen=True)
class KnownTest:
    id: str
    file: str | None = None  # None: whichever file the identity names
    suite: str = ""


@dataclass(frozen=True, kw_only=True)
class PatchFacts:
    suspects: Collection[KnownTest] = ()  # red or owned
    claimed: Collection[KnownTest] = ()  # declared as fixed by this patch
    leased: Collection[str] = ()  # the `test_id` of each live lease
    decided_deletions: Collection[str] = ()  # that of each decision with `coverage_lost`
    moves: Collection[Move] = ()
    shims: Collection[str] = ()  # the paths that the policy registers
    # A second person has accepted the claimed fix's sleeps and changed assertions.
    fix_accepted: bool = False


@dataclass(frozen=True)
class Finding:
    rule: Rule
    path: str
    line: int  # at the head; 1 in a file that was deleted
    blocking: bool
    message: str  # plain text, which quotes users' names


@dataclass(frozen=True)
class Mark:
    """Something that one version of a file holds, whoever put it there."""

    rule: Rule
    line: int
    what: str  # as a message names it
    scope: tuple[str, ...] = ()  # the groups and the test round it, or a setting's place
    amount: float = math.inf  # of retries; lowering it adds nothing
    # False for a skip of one parameter case, and for text that may never be run.
    certain: bool = True
