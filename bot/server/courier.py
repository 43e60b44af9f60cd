"""Takes stored notices to their receivers, on a thread that no check waits for."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from prometheus_client import Counter

from flakewarden.bot.ledger import Ledger
from flakewarden.bot.server.publicity import Publicity
from flakewarden.bot.server.receivers import Outcome, Receiver
from flakewarden.checks.notices.model import Delivery, Notice
from flakewarden.checks.notices.routes import share_of
from flakewarden.handlers.ports.github import Repository
from flakewarden.handlers.views.messages import digest_message, message

log = logging.getLogger(__name__)

_DIGESTS_GATHER = timedelta(minutes=30)  # each repository makes its own part
_FIRST_WAIT, _LONGEST_WAIT = timedelta(minutes=1), timedelta(hours=1)
_SENT_WITHIN, _STALE_AFTER = timedelta(minutes=20), timedelta(days=2)
_MOST_UNANSWERED = 3  # a receiver that is only slow has had each of them
_MISHAPS = {
    "failed": "failed, and will be sent again",
    "unanswered": "had no answer, and may not have arrived",
}
_GIVEN_UP = "a notice about %s to %s is given up"
_NOTICES = Counter("flakewarden_notices", "Tries at sending a notice.", ["outcome"])

_Stored = tuple[Repository, Notice]


class Courier:
    """Delivers each notice to each receiver, however many replicas have a courier.

    A receiver cannot be asked what it has. So a notice that may not have arrived, as after a
    crash, is sent again.
    """

    def __init__(
        self,
        ledger: Ledger,
        receivers: Sequence[Receiver],
        publicity: Publicity,
        clock: Callable[[], datetime],
        public_url: str,
    ) -> None:
        self._ledger, self.receivers, self._publicity = ledger, receivers, publicity
        self._clock, self._public_url = clock, public_url.rstrip("/")

    def deliver(self) -> None:
        """Sends what is due, and forgets the notices that are over."""
        stored = sorted(self._ledger.notices(), key=lambda one: one[1].at)
        fresh = [one for one in stored if self._clock() - one[1].at < _STALE_AFTER]
        for receiver in self.receivers:
            for batch in self._due(receiver, fresh):
                if not self._send(receiver, batch):
                    break  # the others would wait for it as well
        for repository, notice in stored:
            self._forget_if_over(repository, notice)

    def _due(self, receiver: Receiver, stored: Sequence[_Stored]) -> list[list[_Stored]]:
        """What to send, as one list for each message. They keep their order."""
        now = self._clock()
        waiting = [one for one in stored if _awaits(receiver, *one)]
        retries = (one.deliveries.get(receiver.id) for _, one in waiting)
        if any(one and one.retry_at and now < one.retry_at for one in retries):
            return []
        digests = [one for one in waiting if one[1].digest]
        is_gathered = digests and now - digests[0][1].at >= _DIGESTS_GATHER
        return [[one] for one in waiting if not one[1].digest] + ([digests] if is_gathered else [])

    def _send(self, receiver: Receiver, batch: Sequence[_Stored]) -> bool:
        quoting = (repo for repo, notice in batch if any(one.failure for one in notice.entries))
        public = self._publicity.open_among(quoting)
        taken = [
            (repo, notice) for repo, one in batch if (notice := self._take(receiver, repo, one))
        ]
        shares = [
            (repo, share)
            for repo, notice in taken
            if (share := share_of(receiver.routes, repo.name, notice, public=repo.id in public))
        ]
        outcome: Outcome = "sent"
        if shares:
            url, is_digest = self._public_url, shares[0][1].digest
            said = digest_message(shares, url) if is_digest else message(*shares[0], url)
            _NOTICES.labels(outcome := receiver.send(said)).inc()
        if outcome != "sent":
            log.warning("a notice to %s %s", receiver.name, _MISHAPS[outcome])
        for repository, notice in taken:
            self._note(outcome, receiver, repository, notice)
        return outcome == "sent"

    def _take(self, receiver: Receiver, repository: Repository, notice: Notice) -> Notice | None:
        """Keeps other couriers off the notice for a while, unless one has got to it first."""
        before, now = notice.deliveries.get(receiver.id), self._clock()
        with self._ledger.of(repository.id).locked() as ledger:
            known = ledger.records(Notice).get(notice.id)
            if known is None or known.deliveries.get(receiver.id) != before:
                return None
            last = before or Delivery(at=now, tries=0)
            delivery = replace(last, at=now, tries=last.tries + 1, retry_at=now + _SENT_WITHIN)
            ledger.records(Notice).put(taken := _with(known, receiver, delivery))
        return taken

    def _note(
        self, outcome: Outcome, receiver: Receiver, repository: Repository, notice: Notice
    ) -> None:
        delivery = notice.deliveries[receiver.id]
        if outcome == "sent":
            delivery = replace(delivery, retry_at=None)
        elif outcome == "failed":
            wait = min(_FIRST_WAIT * 2 ** min(delivery.tries - 1, 10), _LONGEST_WAIT)
            delivery = replace(delivery, retry_at=self._clock() + wait)
        elif delivery.unanswered + 1 < _MOST_UNANSWERED:
            delivery = replace(delivery, unanswered=delivery.unanswered + 1)
        else:
            log.error(_GIVEN_UP, repository.name, receiver.name)
            delivery = replace(delivery, retry_at=None)
        notices = self._ledger.of(repository.id).records(Notice)
        notices.change(notice.id, lambda known: _with(known, receiver, delivery))

    def _forget_if_over(self, repository: Repository, notice: Notice) -> None:
        missed = [one.name for one in self.receivers if _awaits(one, repository, notice)]
        if not missed or self._clock() - notice.at >= _STALE_AFTER:
            for name in missed:
                log.error(_GIVEN_UP, repository.name, name)
            self._ledger.of(repository.id).records(Notice).remove(notice.id)


def _awaits(receiver: Receiver, repository: Repository, notice: Notice) -> bool:
    delivery = notice.deliveries.get(receiver.id)
    is_wanted = any(route.takes(repository.name, notice) for route in receiver.routes)
    return is_wanted and (delivery is None or delivery.retry_at is not None)


def _with(notice: Notice, receiver: Receiver, delivery: Delivery) -> Notice:
    return replace(notice, deliveries=notice.deliveries | {receiver.id: delivery})
