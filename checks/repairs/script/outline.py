"""The groups, tests and hooks of a test file."""

import re
from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.repairs.script.source import (
    FUNCTIONS,
    Script,
    above,
    arguments,
    statement_of,
)

HOOKS = ("beforeAll", "beforeEach", "afterEach", "afterAll")
_GROUP = re.compile(r"(?:f?describe|suite|context)\b|test\.describe\b")
_TEST = re.compile(r"(?:f?it|test)\b(?!\.(?:before|after|extend|step))")
_PLACEHOLDER = re.compile(r"%[\w#$]|\$\{[^}]*\}|\$[\w.]+")


@dataclass(frozen=True)
class Block:
    """A call such as `describe(...)`, `it(...)` or `afterEach(...)`."""

    kind: Literal["group", "test"] | str  # or the hook's name
    call: Node
    function: Node

    @property
    def statement(self) -> Node:
        return statement_of(self.call)

    @property
    def body(self) -> Node:
        """Its function's body: in braces, or else an expression."""
        return self.function.child_by_field_name("body") or self.function

    @property
    def is_async(self) -> bool:
        return self.function.children[0].type == "async"


def block_of(script: Script, call: Node) -> Block | None:
    if call.type != "call_expression":
        return None
    given = arguments(call)
    function = next((one for one in given if one.type in FUNCTIONS), None)
    name = script.field(call, "function")
    kind = "group" if _GROUP.match(name) else "test" if _TEST.match(name) else name
    return Block(kind, call, function) if function and kind in ("group", "test", *HOOKS) else None


def blocks(script: Script, *kinds: str, within: Node | None = None) -> list[Block]:
    found = (block_of(script, call) for call in script.find("call_expression", within=within))
    return [block for block in found if block and block.kind in kinds]


def blocks_around(script: Script, node: Node) -> list[Block]:
    """The groups, tests and hooks that hold the node, innermost first."""
    return [block for at in above(node) if (block := block_of(script, at))]


def block_at(script: Script, line: int) -> Block | None:
    """The innermost test, hook or group whose function runs this line."""
    row = line - 1
    holding = [
        block
        for block in blocks(script, "group", "test", *HOOKS)
        if block.body.start_point.row <= row <= block.body.end_point.row
    ]
    return holding[-1] if holding else None


def scopes_around(script: Script, node: Node) -> list[Node]:
    """The bodies of the groups around a node, innermost first, and then the file."""
    groups = (one for one in blocks_around(script, node) if one.kind == "group")
    return [*(one.body for one in groups if one.body.type == "statement_block"), script.root]


def own_blocks(script: Script, scope: Node, *kinds: str) -> list[Block]:
    """Those that are statements of this very group or file."""
    return [one for one in blocks(script, *kinds, within=scope) if one.statement.parent == scope]


def named_test(script: Script, test: str) -> Block | None:
    """The test with this whole name. Titles that are filled in as they run match any text."""
    name = TestId.parse(test)
    if name.file != script.path or not name.notation:
        return None
    matching = []
    for block in blocks(script, "test"):
        around = reversed(blocks_around(script, block.call))
        pieces = [_title(script, one) for one in around if one.kind in ("group", "test")]
        pattern = name.notation.join(".*".join(map(re.escape, piece)) for piece in pieces)
        if re.fullmatch(pattern, name.inner, re.DOTALL):
            matching.append((sum(len(text) for piece in pieces for text in piece), block))
    return max(matching, key=lambda pair: pair[0])[1] if matching else None


def _title(script: Script, block: Block) -> list[str]:
    """The stretches of a title that are written out."""
    first = arguments(block.call)[0]
    if first.type not in ("string", "template_string"):
        return ["", ""]
    return _PLACEHOLDER.split(re.sub(r"\\(.)", r"\1", script.text(first)[1:-1]))
