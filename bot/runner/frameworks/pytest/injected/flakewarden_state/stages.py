"""The two ways to account for what earlier tests did: by their changes, or by their statements."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from .changes import Changes
from .following import Follower
from .places import Place
from .project import Project
from .snapshot import Snapshot, aside
from .statements import Statements

# The project and its libraries' surface; all of the libraries; single statements; files' imports.
NEAR, FAR, STATEMENTS, COLLECTION = STAGES = range(4)
STAGES_AT_IMPORT = COLLECTION, NEAR, FAR, STATEMENTS


class ByChanges:
    """Watches from when it is made until `finish`, which undoes what it has been told to."""

    def __init__(self, project: Project, output: str, stage: int, orders: dict[str, Any]) -> None:
        self._undo = tuple(orders["undo"])
        self._snapshot = Snapshot(project, output, self._undo, whole_libraries=stage != NEAR)
        self._snapshot.watch_imports(nested=stage == COLLECTION)
        self._follower = Follower(project, self._snapshot, orders["follow"])
        self._follows = bool(orders["follow"])
        self._changes: Changes
        if self._follows:
            self._follower.start()

    def enter(self, test: str | None) -> None:
        if self._follows:
            self._follower.look()
        self._follower.test = test

    def add(self, place: Place) -> None:
        with aside():
            self._snapshot.heap.add([place])

    @contextmanager
    def shared(self, **clues: Any) -> Iterator[None]:
        """What happens in this block would have happened for the test alone too."""
        self._follower.stop()
        with self._snapshot.accepting(**clues):
            yield
        if self._follows:
            self._follower.start()

    def finish(self) -> None:
        self._follower.stop()
        self.enter(None)
        self._snapshot.stop()
        differences = self._snapshot.differences()
        self._changes = Changes(self._snapshot, differences)
        for one in differences:
            if one.place.id.startswith(self._undo):
                with suppress(Exception):  # then the outcome stays as it was
                    one.watch.undo(one)

    def listed(self, *words: Collection[str]) -> list[dict[str, Any]]:
        changes = self._changes.listed(*words)
        for change in changes:
            if found := self._follower.found.get(change["id"]):
                change.update(stack=found["stack"], test=found["test"])
        # The answer has a limit, and a change that was followed must be within it.
        return sorted(changes, key=lambda change: "stack" not in change)


class ByStatements:
    """Leaves statements out from when it is made until `finish`."""

    def __init__(self, project: Project, orders: dict[str, Any]) -> None:
        self._statements = Statements(project)
        self._statements.leave_out(orders["undo"])
        self._statements.start()

    def enter(self, test: str | None) -> None:
        self._statements.test = test

    def add(self, place: Place) -> None:
        pass

    @contextmanager
    def shared(self, **clues: Any) -> Iterator[None]:
        self._statements.stop()
        yield
        self._statements.start()

    def finish(self) -> None:
        self._statements.stop()
        self._statements.put_back()

    def listed(self, *words: Collection[str]) -> list[dict[str, Any]]:
        return self._statements.listed()
