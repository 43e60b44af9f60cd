"""Leaked state in a script: what the hook says of it, and where it stands in the test's file."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from tree_sitter import Node

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.culprits import Culprit
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.repairs.candidate import Sources
from flakewarden.checks.repairs.script.outline import Block, block_at, named_test, scopes_around
from flakewarden.checks.repairs.script.source import FUNCTIONS, Script, above
from flakewarden.checks.teeth.braced_forms import parts

What = Literal[
    "binding",  # a variable that was given another value
    "property",
    "items",  # of an array, a Map, a Set or a browser's storage
    "calls",
    "implementation",
    "queue",  # a mock's once-values
    "env",
    "markup",  # in the document's body
    "cwd",
    "file",
    "module",  # one that a test loaded
    "fake timers",
    "real timers",
    "fake queue",
    "fake clock",
    "pending timer",
]
_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\bfnrt]|\\u[0-9a-f]{4})*"'
_Literal = Annotated[str, Field(pattern=rf"^(?:[\w.+-]+|{_STRING})$")]


class Clues(BaseModel):
    """The shape of `Culprit.clues` for jest and vitest."""

    model_config = ConfigDict(frozen=True)

    language: Literal["script"]
    api: str = Field(pattern=r"^\w+$")  # the object that makes mocks
    what: What
    # The code of `file` reaches it as root + path. With no file, the root is a global. For a file
    # that leaks, the root is a variable of the test's file that holds its path.
    file: str | None = None
    root: str = ""
    path: str = ""
    key: str = ""  # of the environment
    type: str = ""  # of a collection
    was: _Literal | None = None  # as JSON or `undefined`, and only for a small literal of the code
    now: _Literal | None = None
    absent: bool = False  # it was not there before
    empty: bool = False  # before, the collection had no items, or the mock no implementation
    folder: bool = False


@dataclass(frozen=True)
class Leak:
    """A culprit, in the file of the test that left it."""

    culprit: Culprit
    clues: Clues
    script: Script
    sources: Sources
    test: str  # the one that was diagnosed

    @classmethod
    def of(cls, culprit: Culprit, diagnosis: Diagnosis, sources: Sources) -> "Leak | None":
        try:
            clues = Clues.model_validate(culprit.clues)
        except ValidationError:
            return None
        script = Script.read(sources, TestId.parse(culprit.test or diagnosis.test).file)
        return cls(culprit, clues, script, sources, diagnosis.test) if script else None

    @property
    def _lines(self) -> list[int]:
        return [frame.line for frame in self.culprit.stack if frame.file == self.script.path]

    @cached_property
    def block(self) -> Block | None:
        """The test or hook that made the change."""
        if self._lines:
            return block_at(self.script, self._lines[0])
        return named_test(self.script, self.culprit.test or self.test)

    @cached_property
    def victim(self) -> Block | None:
        return named_test(self.script, self.test)

    @cached_property
    def statement(self) -> Node | None:
        """The last that ran in this file, which may be a helper's."""
        return self._statement_at(self._lines[-1]) if self._lines else None

    @cached_property
    def step(self) -> Node | None:
        """The block's own statement in which the change was made."""
        first = self._statement_at(self._lines[0]) if self._lines else None
        if not (first and self.block):
            return None
        body = self.block.body
        return next((at for at in above(first) if body in (at, at.parent)), None)

    def _statement_at(self, line: int) -> Node | None:
        """Within the block, where that starts on the same line."""
        found, block = self.script.statement_at(line), block_at(self.script, line)
        if not block or found != block.statement:
            return found
        if block.body.type != "statement_block":
            return block.body
        return next((one for one in parts(block.body) if one.end_point.row >= line - 1), None)

    def call(self, pattern: str) -> Node | None:
        """The statement's first call of a function whose whole text matches."""
        calls = self.script.find("call_expression", within=self.statement) if self.statement else []
        named = (c for c in calls if re.fullmatch(pattern, self.script.field(c, "function"), re.S))
        return next(named, None)

    @property
    def scope(self) -> Node:
        """The group or file that the block is in."""
        return scopes_around(self.script, self.block.call)[0] if self.block else self.script.root

    @property
    def shared_scopes(self) -> list[Node]:
        """Those that hold both the block and the diagnosed test, innermost first."""
        if not (self.block and self.victim):
            return [self.scope]
        own = scopes_around(self.script, self.victim.call)
        return [scope for scope in scopes_around(self.script, self.block.call) if scope in own]

    @property
    def undoing_hook(self) -> str:
        is_each = self.block and self.block.kind in ("test", "beforeEach", "afterEach")
        return "afterEach" if is_each else "afterAll"

    @property
    def name(self) -> str | None:
        """How this file's code reaches the state, if it can."""
        clues = self.clues
        is_here = clues.file in (None, self.script.path) and re.fullmatch(r"[\w$]+", clues.root)
        if not is_here or "#" in clues.path:
            return None
        is_global = clues.root in ("globalThis", "process", "localStorage", "sessionStorage")
        if clues.file is None and not is_global and clues.root not in self.script.source.decode():
            return None
        return clues.root + clues.path

    def is_shared(self, node: Node) -> bool:
        """Whether an expression would mean the same in a hook beside the block."""
        around = [at for at in above(node) if at.parent and at.parent.type != "program"]
        beside = next((at for at in around if at.parent == self.scope), None)
        own = declared(self.script, [beside or (around[-1].parent if around else None) or node])
        return not own & mentioned(self.script, [node])


def mentioned(script: Script, nodes: Iterable[Node]) -> set[str]:
    kinds = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
    return {script.text(name) for node in nodes for name in script.find(*kinds, within=node)}


def declared(script: Script, nodes: Iterable[Node]) -> set[str]:
    """The variables, functions and parameters that are declared anywhere in these."""
    kinds = ("variable_declarator", "class_declaration", "for_in_statement", *FUNCTIONS)
    holders = [one for node in nodes for one in script.find(*kinds, within=node)]
    fields = ("name", "left", "parameter", "parameters")
    names = (one.child_by_field_name(field) for one in holders for field in fields)
    return mentioned(script, filter(None, names))


def literal(script: Script, written: str) -> str:
    """One of the hook's literals, in the file's own quotes."""
    if not written.startswith('"'):
        return written
    return script.string(json.loads(written))
