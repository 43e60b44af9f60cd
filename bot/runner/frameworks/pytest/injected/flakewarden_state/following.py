"""Traces the project's code as it runs: to see which line makes a change, or which code ran."""

from __future__ import annotations

import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from time import perf_counter
from types import CodeType, FrameType
from typing import Any

from .project import Project
from .snapshot import Snapshot
from .values import is_scalar
from .watches import Watch

_PATIENCE = 3  # seconds of looking, after which only the outermost frames are followed


class Tracer:
    """Is told of each call, in this thread and in new ones, until it is stopped."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.is_on = False
        self._replaced: Any = None

    def start(self) -> None:
        self._replaced, self.is_on = sys.gettrace(), True
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)

    def stop(self) -> None:
        if self.is_on:
            self.is_on = False
            threading.settrace(self._replaced)
            sys.settrace(self._replaced)

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        is_wanted = self.is_on and self.project.file(frame.f_code.co_filename)
        return self.enter(frame) if is_wanted else None

    def enter(self, frame: FrameType) -> Any:
        """What is to be told of each line of this frame of the project, if anything."""
        raise NotImplementedError


class Reader(Tracer):
    """Collects the names and strings in the code that runs."""

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._ran: dict[int, CodeType] = {}

    def enter(self, frame: FrameType) -> None:
        self._ran[id(frame.f_code)] = frame.f_code

    def words(self, name: str | None = None) -> set[str]:
        """Of all that ran, or of the functions with this name."""
        codes = [code for code in [*self._ran.values()] if name in (None, code.co_name)]
        return {
            word.rpartition("/")[2]
            for code in codes
            for word in (*code.co_names, *code.co_freevars, *code.co_varnames, *code.co_consts)
            if type(word) is str
        }


class Follower(Tracer):
    """Finds, for each id, the first line to change it since it was last as it should be."""

    def __init__(self, project: Project, snapshot: Snapshot, ids: Sequence[str]) -> None:
        super().__init__(project)
        self.found: dict[str, dict[str, Any]] = {}
        self.test: str | None = None
        self.phase = "import"
        self._snapshot, self._known = snapshot, 0
        self._watches: dict[str, list[Watch]] = {one: [] for one in ids}
        self._states: dict[str, Any] = {}
        self._last: dict[int, tuple[FrameType | None, int]] = {}  # by thread
        self._spent = 0.0

    def enter(self, frame: FrameType) -> Any:
        if self._spent > _PATIENCE and len(self.project.stack(frame, 0)) > 1:
            return None
        return self._on_event(frame, "call", None)

    def _on_event(self, frame: FrameType, event: str, _: Any) -> Any:
        if not self.is_on:
            return None
        started, thread = perf_counter(), threading.get_ident()
        self.look(*self._last.get(thread, (None, 0)))
        running = frame.f_back if event == "return" else frame
        self._last[thread] = running, running.f_lineno if running else 0
        self._spent += perf_counter() - started
        return self._on_event

    def look(self, frame: FrameType | None = None, line: int = 0) -> None:
        """Blames that line for what has changed since the last look."""
        if self._known != len(self._snapshot):
            self._known, watches = len(self._snapshot), self._snapshot.watches
            self._watches = {one: [w for w in watches if w.covers(one)] for one in self._watches}
        for wanted, watches in self._watches.items():
            with suppress(Exception):  # which would become the test's own
                state = [
                    (one.place.id, one.after if is_scalar(one.after) else type(one.after))
                    for watch in watches
                    for one in watch.near(wanted)
                    if one.place.id.startswith(wanted)
                ]
                if not state:
                    self.found.pop(wanted, None)
                elif state != self._states.get(wanted) and not self._is_placed(wanted):
                    stack = self.project.stack(frame, line)
                    self.found[wanted] = {"stack": stack, "test": self.test, "phase": self.phase}
                self._states[wanted] = state

    def _is_placed(self, wanted: str) -> bool:
        return bool(self.found.get(wanted, {}).get("stack"))
