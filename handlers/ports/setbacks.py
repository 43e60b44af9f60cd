"""Work that waits for GitHub to catch up, or to stop refusing. Stored as JSON, like records."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, Protocol

from flakewarden.handlers.ports.events import Event

# How long an answer that contradicts its event is put down to the API's lag.
LONGEST_LAG = timedelta(hours=1)
# The same, where an event that is merely old would look no different.
USUAL_LAG = timedelta(minutes=5)
NO_REPOSITORY = 0  # under which an installation's own events wait

# "off" is a refusal that the repository's owner has chosen: it is archived, or has no Issues.
Why = Literal["lag", "refused", "off"]


class Lagging(Exception):
    """GitHub's answer contradicts the event in hand, which is to be handled again later."""


@dataclass(frozen=True, kw_only=True)
class Setback:
    """One piece of work that GitHub has kept from being done, and when to try it again."""

    about: str  # a kind of work, such as `upkeep`, or one such as `check` with an id
    why: Why
    cause: str
    since: datetime
    retry_at: datetime | None  # None: once the repository is unarchived
    event: Event | None = None

    def is_waiting(self, now: datetime) -> bool:
        return self.retry_at is None or now < self.retry_at


class Setbacks(Protocol):
    """One repository's setbacks."""

    def get(self, about: str) -> Setback | None: ...

    def all(self) -> Sequence[Setback]: ...

    def count(self) -> int: ...

    def put(self, setback: Setback) -> None: ...

    def remove(self, about: str) -> None: ...
