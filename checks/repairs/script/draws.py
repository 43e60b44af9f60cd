"""Where a script's draws go."""

import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.links import Piece
from flakewarden.checks.repairs.script.imports import loads
from flakewarden.checks.repairs.script.leak import declared, mentioned
from flakewarden.checks.repairs.script.outline import Block, blocks, scopes_around
from flakewarden.checks.repairs.script.source import Script
from flakewarden.checks.teeth.braced_forms import parts

_FOR_TESTS = re.compile(r"vitest|@jest/globals|chai|(?:node:)?(?:assert|test|util)(?:/.*)?")
_LOADS = re.compile(r"\b(?:require|import|fetch)\s*\(")


def pieces(script: Script, test: Block, lines: Collection[int]) -> Iterator[Piece]:
    """The test's statements, and all else in its groups and file. These lines draw."""
    loading = dict(loads(script))
    foreign = mentioned(script, (at for at in loading if not _FOR_TESTS.fullmatch(loading[at])))
    own = declared(script, [script.root]) - mentioned(script, loading)
    apart = {*loading, *(one.statement for one in blocks(script, "group", "test"))}
    around = (one for scope in scopes_around(script, test.call) for one in parts(scope))
    steps = parts(test.body) if test.body.type == "statement_block" else [test.body]
    for one in (*steps, *(one for one in around if one not in apart)):
        names = mentioned(script, [one])
        uses_product = bool(names & foreign or _LOADS.search(script.text(one)))
        yield Piece(names & own, any(_has_line(one, line) for line in lines), uses_product)


def _has_line(node: Node, line: int) -> bool:
    return node.start_point.row < line <= node.end_point.row + 1
