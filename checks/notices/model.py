"""A notice, as it is stored until it has been delivered. A new field needs a default."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

from flakewarden.checks.suspects.weeks import Turnover

NoticeKind = Literal["red", "recurred", "ending", "ended", "approval", "fixed", "digest"]


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One test in a notice."""

    test: str
    owners: tuple[str, ...] = ()
    expires_on: date | None = None  # its lease's last day
    issue: int | None = None  # its lease's
    failure: str = ""  # what it said, which is not for every receiver


@dataclass(frozen=True, kw_only=True)
class Digest:
    """A repository's week, and where it stands now."""

    monday: date
    week: Turnover
    red: int
    owned: int


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """How far a notice has got on its way to one receiver."""

    at: datetime  # of the last try
    tries: int = 1
    unanswered: int = 0  # of those tries
    retry_at: datetime | None = None  # None: it is not sent again


@dataclass(frozen=True, kw_only=True)
class Notice:
    """One piece of news about a repository, however many tests it concerns."""

    id: str
    kind: NoticeKind
    at: datetime
    entries: tuple[Entry, ...] = ()
    pull: int | None = None
    awaited: tuple[str, ...] = ()  # the kinds of thing that need the approval
    digest: Digest | None = None
    deliveries: dict[str, Delivery] = field(default_factory=dict)  # by the receiver's digest
