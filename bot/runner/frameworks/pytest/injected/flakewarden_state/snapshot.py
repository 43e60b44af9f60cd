"""All the watches of one run, kept up to date as modules are imported and fixtures are built."""

from __future__ import annotations

import gc
import importlib
import sys
from _thread import get_ident
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from . import process, settings
from .files import EAR, Files
from .heap import Heap
from .places import Place
from .project import Project
from .watches import Difference, Watch

_IMPORTS: Any = importlib._bootstrap


class Snapshot:
    """The state that the test would have found, had it run alone."""

    def __init__(
        self, project: Project, output: str, to_undo: Sequence[str], *, whole_libraries: bool
    ) -> None:
        self.heap = Heap(project, whole_libraries=whole_libraries)
        self.built: dict[str, dict[str, Any]] = {}  # clues for what a shared fixture put at an id
        self._imported: set[str] = set()
        self._pending = dict(settings.BY_MODULE)
        self._files = Files(project, output, to_undo)
        self._shared = [
            *settings.always(),
            self._files,
            process.Modules(self._imported.__contains__),
        ]
        if whole_libraries:
            self._shared.append(process.Imported(self._imported.__contains__))
        with aside():
            self._add_modules()
        EAR.lend(self._files)
        self._find_and_load = _IMPORTS._find_and_load

    @property
    def watches(self) -> list[Watch]:
        return self._shared + self.heap.watches

    def __len__(self) -> int:
        return len(self._shared) + len(self.heap.watches)

    def _add_modules(self) -> None:
        for name in self._pending.keys() & sys.modules.keys():
            with suppress(Exception):  # a stand-in, or a version that keeps it elsewhere
                made = self._pending.pop(name)(sys.modules[name])
                self._shared += made
                self.heap.leave_alone(*(watch.place.value for watch in made))
        self.heap.add_modules()

    def watch_imports(self, nested: int = 0) -> None:
        """Takes each new module as it is once imported, so that what follows is seen as a change.

        With `nested`, that goes for imports within so many others too.
        """
        thread, depth = get_ident(), 0

        def find_and_load(name: str, *others: Any) -> Any:
            nonlocal depth
            __tracebackhide__ = True
            if name in sys.modules or get_ident() != thread:
                return self._find_and_load(name, *others)
            known = {*sys.modules} if depth <= nested else None
            depth += 1
            try:
                return self._find_and_load(name, *others)
            finally:
                if known is not None and (new := sys.modules.keys() - known):
                    self._imported |= new
                    with aside():
                        self._add_modules()
                depth -= 1

        _IMPORTS._find_and_load = find_and_load

    def stop(self) -> None:
        _IMPORTS._find_and_load = self._find_and_load
        EAR.lend(None)

    @contextmanager
    def accepting(self, **clues: Any) -> Iterator[None]:
        """What changes in this block is taken as given. What it builds gets these clues."""
        earlier = []
        for watch in self.watches:
            with suppress(Exception):
                earlier.append((watch, watch.read()))
        yield
        built: list[Place] = []
        for watch, state in earlier:
            with suppress(Exception):
                built += watch.accept(state)
        self.built.update((place.id, clues) for place in built)
        self.heap.add(place for place in built if place.parent)

    def differences(self) -> list[Difference]:
        found = []
        for watch in self.watches:
            with suppress(Exception):  # another thread may be changing it
                found += watch.differences()
        return found


@contextmanager
def aside() -> Iterator[None]:
    """For our own work, which is not to be traced, and makes many objects but no garbage."""
    tracer, collects = sys.gettrace(), gc.isenabled()
    sys.settrace(None)
    gc.disable()
    try:
        yield
    finally:
        if collects:
            gc.enable()
        sys.settrace(tracer)
