"""Each suspect's present state in each lane, and the log of its changes."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date, datetime
from functools import lru_cache, partial

import sqlalchemy as sa
from pydantic import TypeAdapter

from flakewarden.bot.ledger.database import batches
from flakewarden.bot.ledger.histories import COUNTS, counted
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.tables import suspect_changes, suspects, tallies
from flakewarden.checks.runs.history import Identity
from flakewarden.checks.runs.lanes import PULL_PREFIX
from flakewarden.checks.suspects.states import Standing, StateChange, SuspectState
from flakewarden.handlers.ports.ledger import Listed

CHANGES = TypeAdapter(StateChange)
_STANDING = suspects.c["state", "owner", "expires_on", "ends_soon", "code_owners", "earlier"]
_NONE = (0,) * len(COUNTS)

_IN_LANE = (suspects.c.repository == sa.bindparam("ours")) & (
    suspects.c.lane_key == sa.bindparam("in_lane")
)
_STANDINGS = sa.select(*suspects.c["suite", "test"], *_STANDING).where(_IN_LANE)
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
        read = partial(self._store.read, _STANDINGS, ours=self._store.repository, in_lane=lane)
        rows = self._store.recall([suspects.name], (_STANDINGS, lane), read)
        return {Identity(suite, test): _as_standing(*rest) for suite, test, *rest in rows}

    def in_pulls(self) -> dict[int, dict[Identity, Standing]]:
        query = sa.select(*suspects.c["lane", "suite", "test"], *_STANDING)
        query = query.where(self._store.owns(suspects), suspects.c.lane.startswith(PULL_PREFIX))
        found: dict[int, dict[Identity, Standing]] = defaultdict(dict)
        for lane, suite, test, *rest in self._store.read(query):
            found[int(lane.removeprefix(PULL_PREFIX))][Identity(suite, test)] = _as_standing(*rest)
        return found

    def changes(self, after: int = 0, since: datetime | None = None) -> dict[int, StateChange]:
        log = suspect_changes.c
        query = sa.select(log.number, log.value).order_by(log.number)
        query = query.where(self._store.owns(suspect_changes), log.number > after)
        query = query.where(log.at >= int(since.timestamp())) if since else query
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
            since = _since(store, {one.lane for one in changes if one.is_of_details})
            store.write(_FORGET, old)
            rows = [
                _row(
                    one,
                    one.after,
                    since.get((one.lane, one.identity)) if one.is_of_details else None,
                )
                for one in changes
                if one.after
            ]
            store.insert(suspects, rows)
            store.insert(suspect_changes, log)


def listed(engine: sa.Engine, repositories: Collection[int]) -> list[Listed]:
    """The suspects of these repositories in every lane. Their counts follow their moves."""
    found = []
    with engine.connect() as connection:
        for batch in batches(sorted(repositories)):
            query = sa.select(*tallies.c["repository", "suite", "test"], *COUNTS)
            rows = connection.execute(query.where(tallies.c.repository.in_(batch)))
            counts = {(id, suite, test): rest for id, suite, test, *rest in rows}
            query = sa.select(
                *suspects.c["repository", "lane", "suite", "test", "since"], *_STANDING
            )
            rows = connection.execute(query.where(suspects.c.repository.in_(batch)))
            for id, lane, suite, test, since, *rest in rows:
                identity, standing = Identity(suite, test), _as_standing(*rest)
                passed, toll = counted(*counts.get((id, *identity), _NONE))
                for name in standing.earlier:
                    more = counted(*counts.get((id, *name), _NONE))
                    passed, toll = passed + more[0], toll + more[1]
                found.append(Listed(id, lane, identity, standing, since, passed, toll))
    return found


@lru_cache(1024)  # the suspects of a long list have few between them
def _as_standing(
    state: SuspectState,
    owner: str | None,
    end: str | None,
    ends_soon: bool,
    code_owners: str | None,
    earlier: str | None,
) -> Standing:
    """A standing, from the columns of `_STANDING`."""
    return Standing(
        state,
        owner,
        date.fromisoformat(end) if end else None,
        ends_soon,
        tuple(code_owners.split()) if code_owners else (),
        tuple(Identity(*one) for one in json.loads(earlier)) if earlier else (),
    )


def _since(store: Store, lanes: Iterable[str]) -> dict[tuple[str, Identity], int]:
    query = sa.select(*suspects.c["suite", "test", "since"]).where(_IN_LANE)
    return {
        (lane, Identity(suite, test)): since
        for lane in lanes
        for suite, test, since in store.read(query, ours=store.repository, in_lane=lane)
    }


def _row(change: StateChange, standing: Standing, since: int | None) -> dict[str, object]:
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
        "ends_soon": standing.ends_soon,
        "code_owners": " ".join(standing.code_owners),
        "earlier": json.dumps(standing.earlier) if standing.earlier else None,
        "since": since or int(change.at.timestamp()),
    }
