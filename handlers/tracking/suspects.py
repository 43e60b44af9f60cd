"""Keeps each suspect's state on record: for each judged branch, and for each open pull request."""

from collections.abc import Sequence

from flakewarden.checks.gate.leases.terms import ends_soon
from flakewarden.checks.runs.lanes import pull_lane
from flakewarden.checks.suspects.states import JudgedSuspect, Standing, state_changes
from flakewarden.checks.verdict import Facts, Suspect
from flakewarden.handlers.warden import Warden


def judged_suspects(facts: Facts, suspects: Sequence[Suspect]) -> list[JudgedSuspect]:
    """What is kept of a verdict's suspects."""

    def standing(suspect: Suspect) -> Standing:
        lease = None if suspect.spent else suspect.lease
        return Standing(
            suspect.state,
            owner=lease.owner if lease else None,
            expires_on=lease.expires_on if lease else None,
            ends_soon=bool(lease and ends_soon(lease.expires_on, facts.lease_facts.today)),
            code_owners=facts.code_owners(suspect.file),
            earlier=suspect.history.earlier,
        )

    return [
        JudgedSuspect(
            identity=one.history.identity,
            standing=standing(one),
            reasons=tuple(reason.code for reason in one.reasons),
        )
        for one in suspects
    ]


def note_suspects(warden: Warden, lane: str, commit: str, seen: Sequence[JudgedSuspect]) -> None:
    known = warden.ledger.suspects.standings(lane)
    warden.ledger.suspects.apply([*state_changes(known, seen, lane, commit, warden.now)])


def note_pull(warden: Warden, number: int, facts: Facts, suspects: Sequence[Suspect]) -> None:
    """Records a pull request's own suspects. Those of the whole repository are its base's."""
    known = warden.ledger.suspects.standings(lane := pull_lane(number)).keys()
    own = [
        one
        for one in suspects
        if not one.wide or not known.isdisjoint([one.history.identity, *one.history.earlier])
    ]
    if known or own:
        note_suspects(warden, lane, facts.subject.head, judged_suspects(facts, own))
