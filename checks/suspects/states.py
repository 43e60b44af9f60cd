"""A suspect's state as it is kept between verdicts, and the changes from one to the next."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from flakewarden.checks.runs.history import Identity

SuspectState = Literal["red", "owned", "explained"]


@dataclass(frozen=True)
class Standing:
    """A suspect's state, with the owner and the last day of its lease if it has one."""

    state: SuspectState
    owner: str | None = None
    expires_on: date | None = None
    ends_soon: bool = False  # or has ended
    code_owners: tuple[str, ...] = ()
    earlier: tuple[Identity, ...] = ()  # its names before its recorded moves

    @property
    def owners(self) -> tuple[str, ...]:
        """Who answers for it: its lease's owner, or else its code owners."""
        return (self.owner,) if self.owner else self.code_owners


@dataclass(frozen=True, kw_only=True)
class JudgedSuspect:
    """One suspect of one verdict."""

    identity: Identity
    standing: Standing
    reasons: tuple[str, ...] = ()  # their codes


@dataclass(frozen=True, kw_only=True)
class StateChange:
    """A suspect came, went, moved or changed its standing, on a branch or in a pull request."""

    lane: str
    identity: Identity
    at: datetime
    commit: str
    before: Standing | None  # None: it was no suspect there
    after: Standing | None
    moved_from: Identity | None = None
    reasons: tuple[str, ...] = ()

    @property
    def is_of_details(self) -> bool:
        """Whether its state, its lease's owner and its last day have all stayed."""
        both = [(it.state, it.owner, it.expires_on) for it in (self.before, self.after) if it]
        return len(both) == 2 and both[0] == both[1]


def state_changes(
    known: Mapping[Identity, Standing],
    seen: Sequence[JudgedSuspect],
    lane: str,
    commit: str,
    at: datetime,
) -> Iterator[StateChange]:
    """What tells the suspects of a lane's new verdict from those on record for it."""
    gone = known.keys() - {one.identity for one in seen}
    for one in seen:
        # A leased test has no suite until it has reported.
        suiteless = one.identity._replace(suite="")
        earlier = () if one.identity in known else (*one.standing.earlier, suiteless)
        old = next((identity for identity in earlier if identity in gone), None)
        gone.discard(old or one.identity)
        if old or known.get(one.identity) != one.standing:
            yield StateChange(
                lane=lane,
                identity=one.identity,
                at=at,
                commit=commit,
                before=known.get(old or one.identity),
                after=one.standing,
                moved_from=old,
                reasons=one.reasons,
            )
    for identity in sorted(gone):
        yield StateChange(
            lane=lane, identity=identity, at=at, commit=commit, before=known[identity], after=None
        )
