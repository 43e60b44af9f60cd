"""What pytest itself does otherwise when it is given another file, whatever that file holds."""

from __future__ import annotations

import ast
import sys
from collections.abc import Collection, Iterator
from os.path import abspath
from typing import Any

import pytest

from .project import Project
from .statements import source_of
from .values import is_a

_ARGUMENTS = "arguments"


class _Arguments(list):  # type: ignore[type-arg]
    """Stands for `sys.argv`, and notes the project's lines that last read it."""

    project: Project
    stack: list[dict[str, Any]] | None = None

    def _note(self) -> None:
        frame = sys._getframe(2)
        self.stack = self.project.stack(frame, frame.f_lineno) or self.stack

    def __getitem__(self, at: Any) -> Any:
        self._note()
        return super().__getitem__(at)

    def __iter__(self) -> Iterator[Any]:
        self._note()
        return super().__iter__()

    def __len__(self) -> int:
        self._note()
        return super().__len__()


class ByCollection:
    """Its command line names that file, and it collects the classes that the file imports."""

    def __init__(self, project: Project, plan: Any) -> None:
        orders, self._test = plan["trace"]["state"], plan["test"]
        self._project, self._undo = project, orders["undo"]
        self._changes: list[dict[str, Any]] = []
        others = {f"{project.root}/{file}" for file in plan["files"][1:]}
        alone = [word for word in sys.argv if abspath(word) not in others]  # noqa: PTH100
        self._arguments = _Arguments(sys.argv) if alone != sys.argv else None
        if _ARGUMENTS in self._undo:
            sys.argv[:] = alone
        elif self._arguments is not None and not self._undo:
            self._arguments.project, sys.argv = project, self._arguments

    def collected(self, module: Any, nodes: list[Any]) -> None:
        """Is told what pytest has found in another file, and may take some of it out."""
        own_file, _, name = self._test.partition("::")
        for node in [*nodes]:
            if not (is_a(node, pytest.Class) and node.name == name.partition("::")[0]):
                continue
            home = getattr(sys.modules.get(node.obj.__module__), "__file__", None)
            if self._project.file(home) == own_file:
                self._changes.append(change := self._imported(module.obj, node.name))
                if change["id"] in self._undo:
                    nodes.remove(node)

    def _imported(self, module: Any, name: str) -> dict[str, Any]:
        file = self._project.file(module.__file__)
        lines = [
            node.lineno
            for node in ast.walk(ast.parse(source_of(module.__file__)))
            if isinstance(node, ast.ImportFrom)
            if any((one.asname or one.name) == name for one in node.names)
        ]
        return {
            "id": f"collected {file}",
            "kind": "global",
            "name": f"{module.__name__}.{name}",
            "stack": [{"file": file, "line": line, "function": "<module>"} for line in lines[:1]],
            "remark": "That file imports the test's class, so pytest collects the class twice.",
        }

    def listed(self, *words: Collection[str]) -> list[dict[str, Any]]:
        if self._arguments is None or not self._arguments.stack:
            return self._changes
        arguments = {
            "id": _ARGUMENTS,
            "kind": "arguments",
            "name": "sys.argv",
            "test": self._test,
            "stack": self._arguments.stack,
            "remark": "It reads pytest's own command line, which here names the other file too.",
        }
        return [arguments, *self._changes]
