"""Tells at which of the project's lines a call came in, and answers the plan with those lines."""

from __future__ import annotations

import itertools
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .. import builtin
from .wrapping import Hook

PLAN = json.loads(Path(os.environ["FLAKEWARDEN_PLAN"]).read_bytes())
ORDERS: dict[str, Any] = PLAN["trace"]["entries"]

_UNDO = frozenset(ORDERS["undo"])
_PROJECT = PLAN["worktree"] + os.sep
_MOST_SITES, _MOST_FRAMES = 500, 20
# Bound now, since a hook or a test may replace them.
_open, _write, _close, _dumps, _environ = os.open, os.write, os.close, json.dumps, os.environ
_sites: dict[str, Site] = {}
_numbers = itertools.count()


class Shim(NamedTuple):
    """The built-in shim that the run is under. With none, its kind is empty."""

    kind: str
    number: int

    def install(self) -> None:
        builtin.install(self.kind, self.number)


def is_project(file: str) -> bool:
    return file.startswith(_PROJECT) and "site-packages" not in file


def _is_ours(frame: Any) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("flakewarden_shims.")


def _frames(frame: Any) -> Iterator[Any]:
    while frame:
        yield frame
        frame = frame.f_back


def callers() -> Iterator[str]:
    return (one.f_code.co_filename for one in _frames(sys._getframe()) if not _is_ours(one))


def _call(frames: list[Any]) -> tuple[str, str]:
    """What the project called, given the frames beneath its own; and in which library."""
    frame = frames[-1]
    if frame.f_code.co_filename.startswith("<frozen importlib"):
        return "an import", ""
    if _is_ours(frame):
        hooks = (one for one in reversed(frames) if one.f_code is Hook.__call__.__code__)
        return next((hook.f_locals["self"].label for hook in hooks), ""), ""
    module, name = str(frame.f_globals.get("__name__")), frame.f_code.co_name
    library = module.partition(".")[0]
    if "self" in frame.f_locals:
        kind = type(frame.f_locals["self"]).__name__
        return f"{kind}()" if name == "__init__" else f"{kind}.{name}()", library
    is_exported = name in getattr(sys.modules.get(library), "__dict__", ())
    return f"{library if is_exported else module}.{name}()", library


class Site:
    """One thing that can be undone. It is in the answer once it has been noted."""

    def __init__(self, identity: str, kind: str, frames: list[Any]) -> None:
        self.is_undone = identity in _UNDO
        self._number: int | None = None
        own = [one for one in frames if is_project(one.f_code.co_filename)][:_MOST_FRAMES]
        name, library = _call(frames[: frames.index(own[0])])
        self.told: dict[str, Any] = {
            "id": identity,
            "kind": kind,
            "name": name,
            "in_test": "PYTEST_CURRENT_TEST" in _environ,
            "stack": [_described(one) for one in reversed(own)],
            "clues": {"through": library} if library else {},
        }

    def note(self, clues: dict[str, Any] | None = None, **facts: Any) -> Site:
        """Answers at once, since the process may be ended, or leave by `os._exit`."""
        is_new = self._number is None
        if is_new:
            self._number = next(_numbers)
            self.told["clues"].update(clues or {})
        if is_new or any(self.told.get(name) != fact for name, fact in facts.items()):
            self.told.update(facts)
            key = f"entry-{os.getpid()}-{self._number:04}"
            flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
            file = _open(f"{PLAN['output']}/traced-{key}.json", flags)
            _write(file, _dumps({key: self.told}).encode())
            _close(file)
        return self


def _described(frame: Any) -> dict[str, Any]:
    code = frame.f_code
    file = code.co_filename[len(_PROJECT) :]
    return {"file": file, "line": frame.f_lineno, "function": code.co_name}


def here(kind: str, key: str = "", whole_stack: bool = False) -> Site | None:
    """The site of the running call, if the project made it.

    Without a key, it is told from others by its innermost line, or by all of its lines.
    """
    own = (one for one in _frames(sys._getframe()) if is_project(one.f_code.co_filename))
    lines = list(itertools.islice(own, _MOST_FRAMES if whole_stack else 1))
    if not lines:
        return None
    places = (f"{one.f_code.co_filename[len(_PROJECT) :]}:{one.f_lineno}" for one in lines)
    identity = f"{kind} {key or ' '.join(places)}"
    if identity not in _sites and (len(_sites) < _MOST_SITES or identity in _UNDO):
        _sites[identity] = Site(identity, kind, list(_frames(sys._getframe())))
    return _sites.get(identity)


def is_undone(kind: str, clues: dict[str, Any] | None = None, whole_stack: bool = False) -> bool:
    """Notes the running call's site, and says whether the plan undoes it."""
    site = here(kind, whole_stack=whole_stack)
    return site is not None and site.note(clues).is_undone
