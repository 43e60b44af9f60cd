"""Asks for the webhooks that we did not store, since GitHub never resends one unasked."""

import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from prometheus_client import Counter

from flakewarden.bot.github import Delivery, GitHubApp
from flakewarden.bot.ledger import Ledger
from flakewarden.bot.queue import Queue
from flakewarden.bot.server.payloads import is_heard
from flakewarden.handlers.ports.github import Refused

log = logging.getLogger(__name__)

_WHOLE_UNTIL = "deliveries"  # every webhook sent before this mark is known to be stored
_REACH = timedelta(days=3)  # GitHub redelivers nothing older
_LISTED_LATE = timedelta(minutes=15)  # how far each listing reaches behind the last
_AT_ONCE = 240  # at one a second, done before the next listing
# The receiver has read it and has nothing to store, or will refuse it every time.
_SETTLED = (200, 400, 413)
_ASKED = Counter("flakewarden_redeliveries", "Missed webhooks that GitHub was asked to resend.")


@dataclass(frozen=True)
class Repair:
    github: GitHubApp
    ledger: Ledger
    queue: Queue
    clock: Callable[[], datetime]

    def __call__(self) -> None:
        now = self.clock()
        since = now - _REACH
        # Kept in the ledger, so that restoring a backup takes the listing back with it.
        if whole_until := self.ledger.moments.get(_WHOLE_UNTIL):
            since = max(since, whole_until - _LISTED_LATE)
        missed = self._missed(since)
        # Each wait is as long as the delivery has been failing.
        due = [tries for tries in missed if now - tries[-1].at >= tries[-1].at - tries[0].at]
        for tries in due[:_AT_ONCE]:
            try:
                self.github.redeliver(tries[0].id)
            except Refused as error:
                log.warning("delivery %s cannot be resent: %s", tries[0].guid, error)
            else:
                _ASKED.inc()
        if missed:
            log.info(
                "missed webhooks: %d, of which asked for: %d", len(missed), len(due[:_AT_ONCE])
            )
        self.ledger.moments.put([_WHOLE_UNTIL], missed[0][0].at if missed else now)

    def _missed(self, since: datetime) -> list[list[Delivery]]:
        """The tries of each delivery that is not stored, oldest first.

        It asks the queue, since a 202 proves nothing after a restore.
        """
        by_guid = defaultdict(list)
        for delivery in sorted(self.github.deliveries(since), key=lambda one: (one.at, one.id)):
            if is_heard(delivery.event):
                by_guid[f"delivery {delivery.guid}"].append(delivery)
        stored = self.queue.known(list(by_guid))
        return [
            tries
            for key, tries in by_guid.items()
            if key not in stored
            and not any(one.status in _SETTLED for one in tries)
            # If its first try is out of sight, it is out of reach or was settled.
            and not all(one.again for one in tries)
        ]
