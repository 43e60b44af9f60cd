"""Whether a repository's pages are open to anyone: only while GitHub has lately said so."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import datetime, timedelta

from flakewarden.bot.ledger import Ledger
from flakewarden.handlers.ports.github import GitHub, GitHubError, Repository, Unavailable

_YES_HOLDS = timedelta(seconds=60)
_NO_HOLDS = timedelta(seconds=5)  # as does an outage, so that readers cannot spend the rate limit
# GitHub's API can lag its webhooks, so a yes counts only this long after a sign to the contrary.
_LAG = _YES_HOLDS + timedelta(seconds=1)  # moments are kept to the second


def of_repository(id: int) -> str:
    """The name of the moment at which a repository was last doubted to be public."""
    return f"doubted repository {id}"


def of_installation(id: int) -> str:
    """The name of the moment at which an installation's repositories were last doubted."""
    return f"doubted installation {id}"


class Publicity:
    """Tells which repositories are public now. Any thread may call it.

    Doubts are in the ledger, for every replica to see at once.
    """

    def __init__(self, github: GitHub, ledger: Ledger, clock: Callable[[], datetime]) -> None:
        self._github, self._ledger, self._clock = github, ledger, clock
        # When each was last said of a repository.
        self._yes: dict[int, datetime] = {}
        self._no: dict[int, datetime] = {}
        self._private: dict[int, datetime] = {}
        self._unanswered: set[int] = set()  # the last time that GitHub was asked

    def doubt(self, names: Collection[str]) -> None:
        """Notes a sign that these repositories or installations are private, or out of sight."""
        self._ledger.moments.put(names, self._clock())

    def note_private(self, repository: int) -> None:
        if (known := self._ledger.repository(repository)) and not known.private:
            self.doubt([of_repository(repository)])
        self._private[repository] = self._clock()

    def has_just_heard(self, repository: int) -> bool:
        """Whether this process was told a moment ago that the repository is private."""
        return self._is_within(self._private.get(repository), _NO_HOLDS)

    def open_among(self, repositories: Iterable[Repository]) -> set[int]:
        """The ids of those that anyone may read. GitHub is asked where its last word is too old."""
        now, public = self._clock(), [one for one in repositories if not one.private]
        names = {one: (of_repository(one.id), of_installation(one.installation)) for one in public}
        doubts = self._ledger.moments.some({name for both in names.values() for name in both})
        confirmed, to_ask = set(), defaultdict(list)
        for one in public:
            # An older yes has lapsed by the time that a doubt has.
            if any(now < doubts[name] + _LAG for name in names[one] if name in doubts):
                continue
            if self._is_within(self._yes.get(one.id), _YES_HOLDS):
                confirmed.add(one.id)
            elif not self._is_within(self._no.get(one.id), _NO_HOLDS):
                to_ask[one.installation].append(one)
        return confirmed.union(*map(self._ask, to_ask.values()))

    def is_unsure(self, repositories: Iterable[Repository]) -> bool:
        """Whether any of these is closed only because GitHub could not be asked."""
        return any(one.id in self._unanswered and not one.private for one in repositories)

    def _ask(self, repositories: list[Repository]) -> set[int]:
        """Asks GitHub which of these repositories, all of one installation, are public."""
        first, ids, began = repositories[0], {one.id for one in repositories}, self._clock()
        try:
            if len(repositories) == 1:
                found = [self._github.remote(first).describe()]
            else:
                found = list(self._github.installed(first.installation))
        except GitHubError as error:
            found = []
            self._unanswered |= ids if isinstance(error, Unavailable) else set()
        else:
            self._unanswered -= ids
        public = ids & {one.id for one in found if not one.private}
        self._yes.update(dict.fromkeys(public, began))
        self._no.update(dict.fromkeys(ids - public, self._clock()))
        return public

    def _is_within(self, moment: datetime | None, span: timedelta) -> bool:
        return moment is not None and moment <= self._clock() < moment + span
