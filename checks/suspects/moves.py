"""A test that changed its name or its suite takes its record along."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from flakewarden.checks.identity.ids import TestId, without_parameters
from flakewarden.checks.identity.names import candidates
from flakewarden.checks.identity.trailers import Move
from flakewarden.checks.reasons import Reason, because
from flakewarden.checks.runs.history import History, Identity, Results

Inventories = Mapping[str, Results]  # by suite


@dataclass(frozen=True, kw_only=True)
class RecordedMove:
    """A declared move that the inventories bore out. Its names have no suite in front."""

    move: Move
    source: str
    destination: str
    pull: int | None  # None: pushed straight to a judged branch
    recorded_at: datetime
    approved: bool = False

    def apply(self, identity: Identity) -> Identity | None:
        test = self.move.apply(identity.test) if identity.suite == self.source else None
        return None if test is None else Identity(self.destination, test)


def verify(
    move: Move, before: Inventories, after: Inventories, failed: Iterable[Identity]
) -> tuple[Move, list[tuple[str, str]]] | Reason:
    """The move without suite names, and the suites it goes from and to; or why it is none."""
    suites = {*before, *after}
    (source, old), (destination, new) = _split(move.old, suites), _split(move.new, suites)
    bare = Move(old, new)
    known = {Identity(suite, test) for suite in before for test in before[suite].inventory}
    leaving = {
        identity: moved
        for identity in known.union(failed)
        if source in (None, identity.suite) and (moved := bare.apply(identity.test))
    }
    if not leaving:
        return because("move-unknown", move=move)
    if any(suite in after and after[suite].lists(test) for suite, test in leaving):
        return because("move-not-left", move=move)
    routes = {
        (identity.suite, suite)
        for identity, moved in leaving.items()
        for suite, results in after.items()
        if destination in (None, suite)
        and results.lists(moved)
        # A test that left before the base was built may have arrived before it too.
        and (Identity(suite, moved) not in known or identity not in known)
    }
    return (bare, sorted(routes)) if routes else because("move-not-arrived", move=move)


def follow(
    histories: Iterable[History], moves: Sequence[RecordedMove], present: Inventories
) -> list[History]:
    """The histories under the names that their tests have now. `moves` come oldest first."""
    merged: dict[Identity, History] = {}
    for history in histories:
        for recorded in moves:
            suite, test = history.identity
            # A test that is there under the old name has taken it over, or has moved back.
            stayed = suite in present and present[suite].lists(test)
            if not stayed and (identity := recorded.apply(history.identity)):
                history = _renamed(history, identity)
        other = merged.get(history.identity)
        merged[history.identity] = _joined(other, history) if other else history
    return list(merged.values())


def relocated(location: str, old: Identity, new: Identity) -> str:
    """The location after a move. It names the test's function, which a rename changes."""
    before, after = (TestId.parse(identity.test).title for identity in (old, new))
    return " ".join(after if word == before else word for word in location.split(" "))


def touches(move: Move, path: str) -> bool:
    """Whether the move is from or to this file, or a folder that holds it."""
    # An identity starts at the folder that its framework ran in, which may be below the root.
    places = (f"/{TestId.parse(name).container.strip('/')}/" for name in (move.old, move.new))
    return any(place in f"/{path}/" for place in places)


def likely_move(test: str, before: Results | None, after: Results) -> Move | None:
    """The one arrival that has this test's name in another file, or another name in its file."""
    old = TestId.parse(test)
    arrived = set(after.inventory) - set(before.inventory if before else ())
    # Only these can fit, and a whole suite may have arrived.
    near = (new for new in arrived if new.endswith(old.inner) or old.container in new)
    peers = [new for new in map(TestId.parse, near) if new.project == old.project]
    same_name = [new for new in peers if (new.notation, new.inner) == (old.notation, old.inner)]
    found = same_name or [new for new in peers if new.container == old.container]
    return Move(test, str(found[0])) if len(found) == 1 and old.path else None


def completed(move: Move, failed: Collection[str], present: Collection[str]) -> Move:
    """The move with whole names, where it gives only a part of one test's name."""
    olds, news = _fitting(move.old, failed), _fitting(move.new, present)
    if len(olds) > 1 or len(news) > 1:  # it may be one test in several projects
        olds, news = _in_any_project(olds), _in_any_project(news)
    return Move(olds[0], news[0] if len(news) == 1 else move.new) if len(olds) == 1 else move


def _fitting(part: str, tests: Collection[str]) -> list[str]:
    return candidates(part, {*tests, *map(without_parameters, tests)})


def _in_any_project(tests: Iterable[str]) -> list[str]:
    return list({str(TestId.parse(test)._replace(project="")) for test in tests})


def _split(name: str, suites: Collection[str]) -> tuple[str | None, str]:
    suite, _, test = name.partition(":")
    return (suite, test) if suite in suites and test[:1] not in ("", ":") else (None, name)


def _renamed(history: History, identity: Identity) -> History:
    old = history.identity
    rows = (replace(row, location=relocated(row.location, old, identity)) for row in history.rows)
    return replace(history, identity=identity, rows=tuple(rows), earlier=(*history.earlier, old))


def _joined(one: History, other: History) -> History:
    return replace(
        one,
        rows=tuple(sorted(one.rows + other.rows, key=lambda row: row.run.id)),
        earlier=one.earlier + other.earlier,
        passed=one.passed + other.passed,
        toll=one.toll + other.toll,
    )
