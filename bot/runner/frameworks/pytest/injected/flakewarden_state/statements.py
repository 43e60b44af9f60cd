"""The last resort, for state that no watch sees: the earlier tests' statements, and leaving out."""

from __future__ import annotations

import ast
import gc
from collections.abc import Iterator, Sequence
from importlib.util import decode_source
from io import FileIO
from types import CodeType, FrameType, FunctionType
from typing import Any

from .following import Tracer
from .project import Project

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_CONTROL = (ast.Yield, ast.YieldFrom, ast.Return, ast.Break, ast.Continue, ast.Raise)
_INERT = (ast.Pass, ast.Global, ast.Nonlocal)
_LONGEST_NAME = 80


def source_of(path: str) -> str:
    with FileIO(path) as file:
        return decode_source(file.readall())


def _first_line(node: Any) -> int:
    return int(min(one.lineno for one in (node, *getattr(node, "decorator_list", ()))))


def _statements(node: ast.AST) -> Iterator[ast.stmt]:
    """Those that run in its own frame."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child
        if not isinstance(child, (*_FUNCTIONS, ast.ClassDef, ast.expr)):
            yield from _statements(child)


def _can_be_left_out(statement: ast.stmt) -> bool:
    if isinstance(statement, (*_FUNCTIONS, ast.ClassDef)):
        return True
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    steers = any(isinstance(node, _CONTROL) for node in ast.walk(statement))
    return not (is_text or steers or isinstance(statement, _INERT))


def _id(file: str, function: int, statement: ast.stmt) -> str:
    return f"{file}:{function}:{statement.lineno}:{statement.col_offset}"


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


class _Skipper(ast.NodeTransformer):
    def __init__(self, places: set[str]) -> None:
        self._places = places

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        if isinstance(node, ast.stmt) and f"{node.lineno}:{node.col_offset}" in self._places:
            # Unlike `pass`, this leaves the function with the variables that it had.
            return ast.copy_location(ast.If(ast.Constant(False), [node], []), node)
        return node


class Statements(Tracer):
    """Notes the lines that run in tests, fixtures and set-up methods themselves."""

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self.test: str | None = None
        self._ran: dict[tuple[CodeType, int], str | None] = {}
        self._originals: list[tuple[FunctionType, CodeType]] = []

    def enter(self, frame: FrameType) -> Any:
        # A decorator of the project's own may stand between pytest and the test.
        is_test = frame.f_code.co_name == (self.test or "").partition("[")[0].rpartition(":")[2]
        return self._on_event if is_test or len(self.project.stack(frame, 0)) == 1 else None

    def _on_event(self, frame: FrameType, event: str, _: Any) -> Any:
        if event == "line":
            self._ran.setdefault((frame.f_code, frame.f_lineno), self.test)
        return self._on_event

    def listed(self) -> list[dict[str, Any]]:
        """The last first, since leaving out a statement may keep the later ones from running."""
        found: dict[str, dict[str, Any]] = {}
        sources = {path: source_of(path) for path in {code.co_filename for code, _ in self._ran}}
        functions = {
            (path, _first_line(node), node.name): node
            for path, source in sources.items()
            for node in ast.walk(ast.parse(source))
            if isinstance(node, _FUNCTIONS)
        }
        for (code, line), test in self._ran.items():
            path, file = code.co_filename, str(self.project.file(code.co_filename))
            function = functions.get((path, code.co_firstlineno, code.co_name))
            for one in _statements(function) if function else ():
                name = _id(file, code.co_firstlineno, one)
                if name in found or not _first_line(one) <= line <= (one.end_lineno or 0):
                    continue
                if _can_be_left_out(one):
                    text = (ast.get_source_segment(sources[path], one) or "").partition("\n")[0]
                    found[name] = {
                        "id": name,
                        "kind": "statement",
                        "name": text if len(text) <= _LONGEST_NAME else _shortened(text),
                        "test": test,
                        "stack": [{"file": file, "line": one.lineno, "function": code.co_name}],
                        "clues": {"language": "python", "what": "statement"},
                    }
        return [*found.values()][::-1]

    def leave_out(self, ids: Sequence[str]) -> None:
        """Gives the functions that hold these statements a code without them."""
        wanted: dict[tuple[str | None, int], set[str]] = {}
        for one in ids:
            file, function, line, column = one.rsplit(":", 3)
            wanted.setdefault((file, int(function)), set()).add(f"{line}:{column}")
        for held in gc.get_objects() if wanted else ():
            if type(held) is not FunctionType:
                continue
            old = held.__code__
            if places := wanted.get((self.project.file(old.co_filename), old.co_firstlineno)):
                tree = _Skipper(places).visit(ast.parse(source_of(old.co_filename)))
                ast.fix_missing_locations(tree)
                for new in _codes(compile(tree, old.co_filename, "exec", dont_inherit=True)):
                    if (new.co_name, new.co_firstlineno) == (old.co_name, old.co_firstlineno):
                        self._originals.append((held, old))
                        held.__code__ = new

    def put_back(self) -> None:
        for function, code in self._originals:
            function.__code__ = code


def _shortened(text: str) -> str:
    """Cut before any string, since a part of a secret would not be redacted."""
    ends = (at for at, mark in enumerate(text) if mark in "'\"" or at == _LONGEST_NAME)
    return f"{text[: next(ends)]}..."
