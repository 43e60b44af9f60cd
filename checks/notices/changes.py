"""Which changes of suspects' states are news, and when to tell them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta

from flakewarden.checks.notices.model import NoticeKind
from flakewarden.checks.runs.history import Identity
from flakewarden.checks.suspects.states import Standing, StateChange

QUIET = timedelta(minutes=5)
LONGEST_WAIT = timedelta(hours=1)


def is_ripe(moments: Sequence[datetime], now: datetime, *, more_to_come: bool = False) -> bool:
    """Whether to tell what happened at these moments. An outage's failures come one by one."""
    if not moments:
        return False
    is_quiet = now - max(moments) >= QUIET and not more_to_come
    return is_quiet or now - min(moments) >= LONGEST_WAIT


def news_in(changes: Iterable[StateChange], today: date) -> dict[NoticeKind, set[Identity]]:
    """The tests to tell of, by kind. What has come and gone among the changes is no news."""
    net: dict[Identity, StateChange] = {}
    for change in changes:
        first = net.pop(change.moved_from or change.identity, change)
        # Whoever has just leased a red test knows when that ends.
        is_leased = (
            change.before
            and change.after
            and (change.before.state, change.after.state) == ("red", "owned")
        )
        net[change.identity] = replace(change, before=change.after if is_leased else first.before)
    news = defaultdict(set)
    for identity, change in net.items():
        if change.after and (kind := _kind(change, change.after, today)):
            news[kind].add(identity)
    return news


def _kind(change: StateChange, after: Standing, today: date) -> NoticeKind | None:
    before = change.before or Standing("explained")
    if before.state == "explained" != after.state and "recurred" in change.reasons:
        return "recurred"
    if after.state == "red" and before.state != "red":
        return "ended" if after.expires_on and after.expires_on < today else "red"
    was_warned = before.ends_soon and before.expires_on == after.expires_on
    if after.state == "owned" and after.ends_soon and not was_warned:
        return "ending"
    return None
