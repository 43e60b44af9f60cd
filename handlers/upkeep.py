"""What is due because time has passed. It looks at the date, so it catches up after downtime."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from handlers import dispatching
from handlers.branches import advance
from handlers.expiry import judge_lease_pulls_soon
from handlers.records import Calendar, Term
from handlers.warden import Warden

HEADS_KEPT = timedelta(days=35)  # GitHub allows a re-run for 30


def is_due(warden: Warden) -> bool:
    """Reads only the ledger."""
    return (
        is_new_day(warden)
        or warden.book.agenda.next(warden.now) is not None
        or any(
            dispatch.is_to_send(warden.now) or dispatch.at(warden.now) != dispatch
            for dispatch in dispatching.open_dispatches(warden)
        )
    )


def is_new_day(warden: Warden) -> bool:
    return warden.calendar.tended_on != warden.today


def start_over(warden: Warden) -> None:
    """The next upkeep reads everything from GitHub again, even today."""
    warden.book.shelf(Calendar).change("", lambda calendar: replace(calendar, tended_on=None))


def on_time(warden: Warden) -> Iterator[int]:
    """Yields the pull requests that have changed without our hearing of it."""
    dispatching.watch(warden)
    if not is_new_day(warden):
        return
    for branch in {warden.repository.default_branch, *(tip.branch for tip in warden.tips.all())}:
        advance(warden, branch)
    known = {state.pull.number: state.pull for state in warden.open_pulls()}
    present = {pull.number: pull for pull in warden.remote.open_pulls()}
    for group in warden.groups.all():
        if warden.remote.branch_tip(group.branch) != group.head:
            warden.groups.remove(group.head)
    dispatching.poll(warden)
    with warden.book.locked() as book:
        for term in book.shelf(Term).all():
            if term.shown:  # have another look at its issue
                book.shelf(Term).put(replace(term, shown=""))
    # A green check never lapses by itself. If a lease has, the branch's verdict fans out.
    warden.judge_branches_soon()
    judge_lease_pulls_soon(warden)
    _compact(warden)
    yield from (n for n in sorted({*known, *present}) if known.get(n) != present.get(n))
    warden.calendar = replace(warden.calendar, tended_on=warden.today)


def _compact(warden: Warden) -> None:
    current = {tip.commit for tip in warden.tips.all()}
    current |= {state.pull.head for state in warden.open_pulls()}
    current |= {group.head for group in warden.groups.all()}
    warden.book.runs.compact(warden.gate().policy.history_kept, heads=current)
    for head in warden.heads.all():
        if head.commit not in current and warden.now - head.seen_at > HEADS_KEPT:
            warden.heads.remove(head.commit)
