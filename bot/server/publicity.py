"""Whether a repository's pages are open to anyone: only while GitHub has lately said so."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import datetime, timedelta

from cachetools import TTLCache

from bot.ledger import Ledger
from handlers.github import GitHub, GitHubError, Repository

_BELIEVED = 60  # seconds, for which GitHub's yes holds
_ASKED_APART = 5  # seconds after a no or an outage, so that readers cannot spend the rate limit
# GitHub's API can lag its webhooks, so a yes counts only this long after a sign to the contrary.
_LAG = timedelta(seconds=60)


def of_repository(id: int) -> str:
    return f"doubted repository {id}"


def of_installation(id: int) -> str:
    return f"doubted installation {id}"


class Publicity:
    """Any thread may call it. Doubts are in the ledger, for every replica to see at once."""

    def __init__(self, github: GitHub, ledger: Ledger, clock: Callable[[], datetime]) -> None:
        self._github, self._ledger, self._clock = github, ledger, clock
        self._lock = threading.Lock()
        self._yes: TTLCache[int, datetime] = TTLCache(100_000, _BELIEVED, self._seconds)
        self._no: TTLCache[int, None] = TTLCache(100_000, _ASKED_APART, self._seconds)
        self._heard: TTLCache[int, None] = TTLCache(100_000, _ASKED_APART, self._seconds)

    def doubt(self, marks: Collection[str]) -> None:
        """There is a sign that these are private, or out of our sight."""
        self._ledger.marks.put(marks, self._clock())

    def note_private(self, repository: int) -> None:
        if (known := self._ledger.repository(repository)) and not known.private:
            self.doubt([of_repository(repository)])
        with self._lock:
            self._heard[repository] = None

    def has_just_heard(self, repository: int) -> bool:
        with self._lock:
            return repository in self._heard

    def open_among(self, repositories: Iterable[Repository]) -> set[int]:
        now, public = self._clock(), [one for one in repositories if not one.private]
        names = {one: (of_repository(one.id), of_installation(one.installation)) for one in public}
        doubts = self._ledger.marks.some({name for both in names.values() for name in both})
        confirmed, to_ask = set(), defaultdict(list)
        for one in public:
            settled = [doubts[name] + _LAG for name in names[one] if name in doubts]
            with self._lock:
                asked_at, refused = self._yes.get(one.id), one.id in self._no
            if asked_at and all(asked_at >= moment for moment in settled):
                confirmed.add(one.id)
            elif not refused and all(now >= moment for moment in settled):
                to_ask[one.installation].append(one)
        for theirs in to_ask.values():
            confirmed |= self._ask(theirs, now)
        return confirmed

    def _ask(self, repositories: list[Repository], now: datetime) -> set[int]:
        """They are of one installation."""
        first, ids = repositories[0], {one.id for one in repositories}
        try:
            if len(repositories) == 1:
                found = [self._github.remote(first).describe()]
            else:
                found = list(self._github.installed(first.installation))
        except GitHubError:
            found = []
        public = ids & {one.id for one in found if not one.private}
        with self._lock:
            self._yes.update(dict.fromkeys(public, now))
            self._no.update(dict.fromkeys(ids - public))
        return public

    def _seconds(self) -> float:
        return self._clock().timestamp()
