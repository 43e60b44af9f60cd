"""Puts off work that GitHub lags behind or refuses, for ever longer, and lets it go on again."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta

from flakewarden.checks.repository.git import UnknownCommit
from flakewarden.handlers.digests import digest
from flakewarden.handlers.ports.events import Event
from flakewarden.handlers.ports.github import IssuesDisabled
from flakewarden.handlers.ports.ledger import RepoLedger, Urgency
from flakewarden.handlers.ports.records import UpkeepState
from flakewarden.handlers.ports.setbacks import Lagging, Setback, Why

log = logging.getLogger(__name__)

UPKEEP, DISPATCHES, ISSUES, NOTICES = "upkeep", "dispatches", "issues", "notices"
_CHECK = "check "
_SHORTEST_WAIT, _LONGEST_WAIT = timedelta(seconds=5), timedelta(days=1)
# For each other setback of the repository: a thousand refused checks must not all come round soon.
_MAKING_WAY = timedelta(minutes=1)
_FORGOTTEN_AFTER = timedelta(days=2)
_EVENTS_KEPT = timedelta(days=30)  # a command that is older would surprise its author


def about_check(commit: str) -> str:
    return _CHECK + commit


def about_issue(test: str) -> str:
    return f"issue {digest(test)}"


def about_repair(job: str) -> str:
    return f"repair {job}"


def about_notice(id: str) -> str:
    return f"notice {id}"


def about_event(event: Event) -> str:
    return f"event {digest(*map(str, vars(event).values()))}"


def is_waiting(ledger: RepoLedger, about: str, now: datetime) -> bool:
    """Whether this work has been put off, and its time has yet to come."""
    setback = ledger.setbacks.get(about)
    return setback is not None and setback.is_waiting(now)


def is_too_old(setback: Setback, now: datetime) -> bool:
    return now - setback.since > _EVENTS_KEPT


def put_off(
    ledger: RepoLedger, about: str, error: Exception, now: datetime, event: Event | None = None
) -> datetime:
    """Notes a setback, and returns when to try again: after twice as long as it has lasted."""
    earlier, why = ledger.setbacks.get(about), _why(error)
    since = earlier.since if earlier else now
    wait = max(_SHORTEST_WAIT, 2 * (now - since))
    if why != "lag":
        wait = max(wait, _MAKING_WAY * (ledger.setbacks.count() - bool(earlier)))
    retry_at = now + min(wait, _LONGEST_WAIT)
    cause = f"GitHub has no commit {error}" if isinstance(error, UnknownCommit) else str(error)
    ledger.setbacks.put(
        Setback(about=about, why=why, cause=cause, since=since, retry_at=retry_at, event=event)
    )
    said = f"{about} waits until {retry_at:%Y-%m-%d %H:%M:%S}"
    if why == "refused" and not (earlier and earlier.why == why):
        log.error("%s, as GitHub refuses it", said, exc_info=error)  # it may be our defect
    else:
        log.log(logging.WARNING if why == "refused" else logging.INFO, "%s: %s", said, cause)
    return retry_at


def _why(error: Exception) -> Why:
    if isinstance(error, Lagging):
        return "lag"
    return "off" if isinstance(error, IssuesDisabled) else "refused"


def park(ledger: RepoLedger, event: Event, now: datetime) -> None:
    """Keeps an archived repository's event for when it is unarchived."""
    earlier = ledger.setbacks.get(about := about_event(event))
    since, cause = earlier.since if earlier else now, "the repository is archived"
    ledger.setbacks.put(
        Setback(about=about, why="off", cause=cause, since=since, retry_at=None, event=event)
    )


def clear(ledger: RepoLedger, about: str) -> None:
    if ledger.setbacks.get(about):  # a read takes no lock
        ledger.setbacks.remove(about)


def lift(ledger: RepoLedger, setbacks: Iterable[Setback], now: datetime) -> None:
    """Has this work tried now, since something may have changed."""
    for setback in setbacks:
        if setback.event:
            ledger.setbacks.put(replace(setback, retry_at=now))
            continue
        if setback.about.startswith(_CHECK):
            ledger.due_checks.add([setback.about.removeprefix(_CHECK)], now, Urgency.OWN)
        else:  # the upkeep drafts the issues again
            reset_upkeep(ledger)
        ledger.setbacks.remove(setback.about)


def drop(ledger: RepoLedger, setback: Setback) -> None:
    """Gives up on the work, until something asks for it again."""
    if setback.about.startswith(_CHECK):
        ledger.due_checks.remove(setback.about.removeprefix(_CHECK))
    ledger.setbacks.remove(setback.about)


def forget_unwanted(ledger: RepoLedger, now: datetime) -> None:
    """Forgets the setbacks of work that nothing has asked for since its wait ended."""
    for setback in ledger.setbacks.all():
        if not setback.event and setback.retry_at and now - setback.retry_at > _FORGOTTEN_AFTER:
            ledger.setbacks.remove(setback.about)


def reset_upkeep(ledger: RepoLedger) -> None:
    """Makes the next upkeep read everything from GitHub again, even today."""
    ledger.records(UpkeepState).change("", lambda upkeep: replace(upkeep, tended_on=None))
