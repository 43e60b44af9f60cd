"""What is due because time has passed. It looks at the date, so it catches up after downtime."""

from dataclasses import replace
from datetime import timedelta

from handlers import dispatching
from handlers.branches import advance
from handlers.expiry import judge_lease_pulls_soon
from handlers.warden import Warden

_HEADS_KEPT = timedelta(days=35)  # GitHub allows a re-run for 30


def is_due(warden: Warden) -> bool:
    """Reads only the ledger."""
    return (
        warden.calendar.tended_on != warden.today
        or warden.book.agenda.next(warden.now) is not None
        or any(
            dispatch.is_to_send(warden.now) or dispatch.at(warden.now) != dispatch
            for dispatch in dispatching.open_dispatches(warden)
        )
    )


def on_time(warden: Warden) -> set[int]:
    """Returns the pull requests that have changed without our hearing of it."""
    dispatching.watch(warden)
    if warden.calendar.tended_on == warden.today:
        return set()
    for branch in {warden.repository.default_branch, *(tip.branch for tip in warden.tips.all())}:
        advance(warden, branch)
    known = {state.pull.number: state.pull for state in warden.open_pulls()}
    present = {pull.number: pull for pull in warden.remote.open_pulls()}
    for group in warden.groups.all():
        if warden.remote.branch_tip(group.branch) != group.head:
            warden.groups.remove(group.head)
    dispatching.poll(warden)
    for term in warden.terms.all():
        if term.shown:  # have another look at its issue
            warden.terms.put(replace(term, shown=""))
    # A green check never lapses by itself. If a lease has, the branch's verdict fans out.
    warden.judge_branches_soon()
    judge_lease_pulls_soon(warden)
    _compact(warden)
    warden.calendar = replace(warden.calendar, tended_on=warden.today)
    return {number for number in {*known, *present} if known.get(number) != present.get(number)}


def _compact(warden: Warden) -> None:
    current = {tip.commit for tip in warden.tips.all()}
    current |= {state.pull.head for state in warden.open_pulls()}
    current |= {group.head for group in warden.groups.all()}
    warden.book.runs.compact(warden.gate().policy.history_kept, heads=current)
    for head in warden.heads.all():
        if head.commit not in current and warden.now - head.seen_at > _HEADS_KEPT:
            warden.heads.remove(head.commit)
