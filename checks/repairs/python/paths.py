"""Where a test's code writes out the path of a file or folder."""

import posixpath
import re
from collections.abc import Iterable

from tree_sitter import Node

from flakewarden.checks.repairs.python import names, tree
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Function, callee

_JOINS = ("join", "Path", "abspath", "realpath", "normpath", "joinpath")
_LOOKS_OR_REMOVES = re.compile(
    r"(?:^|\.)(?:l?exists|is_?(?:file|dir)|listdir|glob|remove|unlink|rmdir|rmtree)$"
)
_OPENS = ("open", "io.open", "codecs.open")


def _content(module: Module, string: Node) -> str:
    inner = tree.parts(string)[1:-1]
    return module.text(inner[0]) if [one.type for one in inner] == ["string_content"] else ""


def _whole_path(module: Module, node: Node) -> Node:
    """The expression of which this is the last part, as in `os.path.join(HERE, "a")`."""
    while (parent := node.parent) and tree.parts(parent)[-1] == node:
        outer = parent.parent
        if parent.type == "binary_operator":
            node = parent
        elif outer and outer.type == "call" and callee(module, outer).endswith(_JOINS):
            node = outer
        else:
            break
    return node


def _is_expected(module: Module, node: Node) -> bool:
    """Whether an assertion has it as a value, and hands it to no call."""
    statement = tree.statement_of(node)
    is_given = tree.around(node, "call") not in (None, tree.call(statement))
    return names.is_assertion(module, statement) and not is_given


def spellings(function: Function, path: str) -> list[Node]:
    """Where the function writes out this path, or names a constant that does."""
    module = function.module

    def literals(code: Node) -> list[Node]:
        texts = (one for one in tree.nodes(code) if one.type == "string")
        tails = ((one, posixpath.normpath(_content(module, one)).lstrip("./")) for one in texts)
        matching = (
            one for one, tail in tails if tail and f"/{path}".endswith((f"/{tail}", f"/.{tail}"))
        )
        wholes = (_whole_path(module, one) for one in matching)
        return [one for one in wholes if not _is_expected(module, one)]

    if found := literals(tree.field(function.node, "body")):
        return [one for one in found if module.text(one) == module.text(found[0])]
    constants = {
        f"self.{module.text(sides[0]).rpartition('.')[2]}"
        if tree.around(one, tree.CLASS)
        else module.text(sides[0])
        for one in tree.nodes(module.root)
        if (sides := tree.assignment(one)) and sides[1] in literals(sides[1])
    }
    constants -= names.locals_of(module, function.node)
    return [node for name, node in names.mentions(module, function.node) if name in constants]


def opened_by(module: Module, statement: Node) -> list[Node]:
    """The variable that holds the path, where this statement opens one file."""
    calls = (one for one in names.calls_in(statement) if callee(module, one) in _OPENS)
    paths = [one for called in calls for one in tree.arguments(called)[:1]]
    return paths if [one.type for one in paths] in (["identifier"], ["attribute"]) else []


def is_handed_over(function: Function, uses: Iterable[Node]) -> bool:
    """Whether it does more with this path than to look for it, or to remove it."""
    module = function.module
    for use in uses:
        sides = tree.assignment(tree.statement_of(use))
        if sides and sides[1] == use and sides[0].type == "identifier":
            name = module.text(sides[0])
            later = names.places_of(module, name, function.node)
            if is_handed_over(function, [one for one in later if one.start_byte > use.end_byte]):
                return True
            continue
        calls = [callee(module, one) for one in tree.ancestors(use) if one.type == "call"]
        given = next((one for one in calls if not one.endswith((*_JOINS, "str"))), "")
        if not _LOOKS_OR_REMOVES.search(given):
            return True
    return False
