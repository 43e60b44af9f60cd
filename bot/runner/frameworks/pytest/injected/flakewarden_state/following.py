"""Traces the project's code as it runs: to see which line makes a change, or which code ran."""

from __future__ import annotations

import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from time import thread_time
from types import CodeType, FrameType
from typing import Any

from .project import Project
from .snapshot import Snapshot
from .values import ABSENT, address, is_mock, same
from .watches import Difference, Setting, Watch

# Seconds of CPU to spend looking between the lines of a test's own file, and of the files beyond.
_PATIENCE, _PATIENCE_BEYOND = 15, 0.5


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
        self._ran[address(frame.f_code)] = frame.f_code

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
    """Finds, for each id, the line that changed it: as a rule the first since it was last right."""

    def __init__(self, project: Project, snapshot: Snapshot, ids: Sequence[str]) -> None:
        super().__init__(project)
        self.found: dict[str, dict[str, Any]] = {}
        self.test: str | None = None
        self._snapshot, self._known = snapshot, 0
        self._watches: dict[str, list[Watch]] = {one: [] for one in ids}
        self._states: dict[str, Any] = {}
        self._last: dict[int, tuple[FrameType | None, int]] = {}  # by thread
        self._outermost: dict[int, str] = {}  # the file of each thread's first frame
        self._spent = {True: 0.0, False: 0.0}  # in those files, and beyond them

    def enter(self, frame: FrameType) -> Any:
        thread = threading.get_ident()
        if not self._last.get(thread, (None, 0))[0]:
            self._outermost[thread] = frame.f_code.co_filename
        return self._on_event(frame, "call", None) if self._follows(frame, thread) else None

    def _follows(self, frame: FrameType, thread: int) -> bool:
        is_outer = frame.f_code.co_filename == self._outermost.get(thread)
        patience = _PATIENCE if is_outer else _PATIENCE_BEYOND
        return self.is_on and self._spent[is_outer] < patience

    def _on_event(self, frame: FrameType, event: str, _: Any) -> Any:
        started, thread = thread_time(), threading.get_ident()
        if self.is_on:
            self.look(*self._last.get(thread, (None, 0)))
        is_outer = frame.f_code.co_filename == self._outermost.get(thread)
        self._spent[is_outer] += thread_time() - started
        running = frame.f_back if event == "return" else frame
        while running and not (
            self.project.file(running.f_code.co_filename) and self._follows(running, thread)
        ):
            running = running.f_back
        self._last[thread] = running, running.f_lineno if running else 0
        if running is not frame and event != "return":
            frame.f_trace = None
            return None
        return self._on_event

    def look(self, frame: FrameType | None = None, line: int = 0) -> None:
        """Blames that line for what has changed since the last look."""
        if self._known != len(self._snapshot):
            self._known, watches = len(self._snapshot), self._snapshot.watches
            self._watches = {one: [w for w in watches if w.covers(one)] for one in self._watches}
        looked: dict[Watch, list[Difference]] = {}
        for wanted, watches in self._watches.items():
            with suppress(Exception):  # which would become the test's own
                near = (one for watch in watches for one in watch.near(wanted, looked))
                self._blame(wanted, [d for d in near if d.place.id.startswith(wanted)], frame, line)

    def _blame(
        self, wanted: str, now: list[Difference], frame: FrameType | None, line: int
    ) -> None:
        state = tuple((one.place.id, one.after) for one in now)
        earlier, self._states[wanted] = self._states.get(wanted), state
        is_placed = self.found.get(wanted, {}).get("stack")
        if not now:
            self.found.pop(wanted, None)
        elif not same(state, earlier) and (not is_placed or _last_line_counts(wanted, now[0])):
            stack = self.project.stack(frame, line)
            if stack or not is_placed:
                self.found[wanted] = {"stack": stack, "test": self.test}


def _last_line_counts(wanted: str, one: Difference) -> bool:
    """It does for a value that is set anew, and for a mock, which changes when it is only read."""
    is_set = one.key is not ABSENT or type(one.watch) is Setting
    if one.place.id == wanted:
        kind = one.place.origin.kind
        # The current folder reads as None once it is removed, and the move there is at fault.
        return is_set and kind != "file" and not (kind == "folder" and one.after is None)
    return any(is_mock(place.value) for place in one.place.chain)
