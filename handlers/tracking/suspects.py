"""Keeps each suspect's state on record: for each judged branch, and for each open pull request."""

from collections.abc import Sequence

from flakewarden.checks.suspects.states import JudgedSuspect, Standing, state_changes
from flakewarden.checks.verdict import Suspect
from flakewarden.handlers.warden import Warden


def note_branch(warden: Warden, branch: str, commit: str, suspects: Sequence[Suspect]) -> None:
    """Records the suspects of a branch's tip."""
    lane = f"branch {branch}"
    known, seen = warden.ledger.suspects.standings(lane), [*map(_seen, suspects)]
    warden.ledger.suspects.apply([*state_changes(known, seen, lane, commit, warden.now)])


def note_pull(warden: Warden, number: int, commit: str, suspects: Sequence[Suspect]) -> None:
    """Records a pull request's own suspects. Those of the whole repository are its base's."""
    lane = f"pull {number}"
    known = warden.ledger.suspects.standings(lane)
    seen = [
        _seen(one)
        for one in suspects
        if not one.wide or not known.keys().isdisjoint([one.history.identity, *one.history.earlier])
    ]
    warden.ledger.suspects.apply([*state_changes(known, seen, lane, commit, warden.now)])


def _seen(suspect: Suspect) -> JudgedSuspect:
    lease = None if suspect.spent else suspect.lease
    return JudgedSuspect(
        identity=suspect.history.identity,
        standing=Standing(suspect.state, *((lease.owner, lease.expires_on) if lease else ())),
        earlier=suspect.history.earlier,
        reasons=tuple(reason.code for reason in suspect.reasons),
    )
