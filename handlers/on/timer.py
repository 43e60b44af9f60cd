"""Does what is due because time has passed. Going by the date, it catches up after downtime."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from flakewarden.handlers.facts.proofs import keep_signed_anew
from flakewarden.handlers.jobs import dispatching, repairing
from flakewarden.handlers.leases.expiry import judge_lease_pulls_soon
from flakewarden.handlers.notices.making import is_to_tell
from flakewarden.handlers.notices.posting import next_post
from flakewarden.handlers.ports.records import LeaseState
from flakewarden.handlers.tracking.branches import advance
from flakewarden.handlers.tracking.setbacks import DISPATCHES, UPKEEP, forget_unwanted, is_waiting
from flakewarden.handlers.warden import Warden

HEADS_KEPT = timedelta(days=35)  # GitHub allows a re-run for 30


def is_due(warden: Warden) -> bool:
    """Whether the timer has anything to do in this repository. Reads only the ledger."""
    if is_to_tend(warden) or is_to_watch(warden) or is_to_repair(warden) or is_to_tell(warden):
        return True
    waiting = warden.ledger.due_checks.next(warden.now) or next_post(warden)
    return bool(waiting) and not warden.repository.archived


def is_new_day(warden: Warden) -> bool:
    return warden.upkeep.tended_on != warden.today


def is_to_tend(warden: Warden) -> bool:
    return is_new_day(warden) and not is_waiting(warden.ledger, UPKEEP, warden.now)


def is_to_watch(warden: Warden) -> bool:
    """Whether one of the runner's jobs has to be sent, or ended."""
    return (
        not warden.repository.archived
        and any(
            dispatch.is_to_send(warden.now) or dispatch.at(warden.now) != dispatch
            for dispatch in dispatching.open_dispatches(warden)
        )
        and not is_waiting(warden.ledger, DISPATCHES, warden.now)
    )


def is_to_repair(warden: Warden) -> bool:
    return not warden.repository.archived and any(repairing.due(warden))


def tend(warden: Warden) -> Iterator[int]:
    """Does the day's upkeep, and yields the pull requests that have changed unheard of."""
    for branch in {warden.repository.default_branch, *(tip.branch for tip in warden.tips.all())}:
        advance(warden, branch)
    known = {state.pull.number: state.pull for state in warden.open_pulls()}
    present = {pull.number: pull for pull in warden.remote.open_pulls()}
    for group in warden.groups.all():
        if warden.remote.branch_tip(group.branch) != group.head:
            warden.groups.remove(group.head)
    dispatching.poll(warden)
    with warden.ledger.locked() as ledger:
        for lease_state in ledger.records(LeaseState).all():
            if lease_state.shown:  # read its issue again
                ledger.records(LeaseState).put(replace(lease_state, shown=""))
    # A green check never lapses by itself. If a lease has, the branch's verdict fans out.
    warden.judge_branches_soon()
    judge_lease_pulls_soon(warden)
    keep_signed_anew(warden)
    _compact(warden)
    forget_unwanted(warden.ledger, warden.now)
    yield from (n for n in sorted({*known, *present}) if known.get(n) != present.get(n))
    warden.upkeep = replace(warden.upkeep, tended_on=warden.today)


def _compact(warden: Warden) -> None:
    """Drops old passing runs and old heads, except those of current commits."""
    current = {tip.commit for tip in warden.tips.all()}
    current |= {state.pull.head for state in warden.open_pulls()}
    current |= {group.head for group in warden.groups.all()}
    warden.ledger.runs.compact(warden.gate().policy.history_kept, heads=current)
    for head in warden.heads.all():
        if head.commit not in current and warden.now - head.seen_at > HEADS_KEPT:
            warden.heads.remove(head.commit)
