"""Tells the project's own code from its libraries'."""

from __future__ import annotations

from collections.abc import Mapping
from os.path import normpath
from types import FrameType
from typing import Any


class Project:
    def __init__(self, root: str, temporary: Mapping[str, str]) -> None:
        self.root = root
        self.temporary = temporary  # a lasting name for each random path that it has made
        self._files: dict[str, str | None] = {}

    def file(self, path: object) -> str | None:
        """The path from the repository's root, if it is a file of the project."""
        if type(path) is not str:
            return None
        if path not in self._files:
            above, _, below = normpath(path).partition(f"{self.root}/")
            is_installed = "site-packages/" in below or "dist-packages/" in below
            self._files[path] = None if above or is_installed else below
        return self._files[path]

    def stack(self, frame: FrameType | None, line: int) -> list[dict[str, Any]]:
        """The project's frames, outermost first, as they were when this one was at that line."""
        stack = []
        while frame:
            if file := self.file(frame.f_code.co_filename):
                stack.append({"file": file, "line": line, "function": frame.f_code.co_name})
            frame = frame.f_back
            line = frame.f_lineno if frame else 0
        return stack[::-1]
