"""Each suspect's present state in each lane, and the log of its changes."""

from collections.abc import Sequence
from datetime import date

import sqlalchemy as sa
from pydantic import TypeAdapter

from flakewarden.bot.ledger.database import Store
from flakewarden.bot.ledger.tables import suspect_changes, suspects
from flakewarden.checks.runs.history import Identity
from flakewarden.checks.suspects.states import Standing, StateChange

CHANGES = TypeAdapter(StateChange)

_IN_LANE = (suspects.c.repository == sa.bindparam("ours")) & (
    suspects.c.lane_key == sa.bindparam("in_lane")
)
_STANDINGS = sa.select(*suspects.c["suite", "test", "state", "owner", "expires_on"]).where(_IN_LANE)
_FORGET = suspects.delete().where(
    _IN_LANE,
    suspects.c.suite_key == sa.bindparam("of_suite"),
    suspects.c.test_key == sa.bindparam("of_test"),
)


class Suspects:
    """One repository's suspects, as last judged."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def standings(self, lane: str) -> dict[Identity, Standing]:
        rows = self._store.read(_STANDINGS, ours=self._store.repository, in_lane=lane)
        return {
            Identity(suite, test): Standing(state, owner, end and date.fromisoformat(end))
            for suite, test, state, owner, end in rows
        }

    def changes(self, after: int = 0) -> dict[int, StateChange]:
        query = sa.select(*suspect_changes.c["number", "value"]).order_by(suspect_changes.c.number)
        query = query.where(self._store.owns(suspect_changes), suspect_changes.c.number > after)
        return {number: CHANGES.validate_json(value) for number, value in self._store.read(query)}

    def apply(self, changes: Sequence[StateChange]) -> None:
        if not changes:
            return
        old = [
            {"ours": self._store.repository, "in_lane": one.lane, "of_suite": s, "of_test": t}
            for one in changes
            for s, t in [one.moved_from or one.identity]
        ]
        log = [
            {"at": int(one.at.timestamp()), "value": CHANGES.dump_json(one).decode()}
            for one in changes
        ]
        with self._store.locked() as store:
            store.write(_FORGET, old)
            store.insert(suspects, [_row(one, one.after) for one in changes if one.after])
            store.insert(suspect_changes, log)


def _row(change: StateChange, standing: Standing) -> dict[str, object]:
    suite, test = change.identity
    return {
        "lane_key": change.lane,
        "suite_key": suite,
        "test_key": test,
        "lane": change.lane,
        "suite": suite,
        "test": test,
        "state": standing.state,
        "owner": standing.owner,
        "expires_on": standing.expires_on and standing.expires_on.isoformat(),
        "since": int(change.at.timestamp()),
    }
