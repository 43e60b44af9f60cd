"""The names that a piece of code reads and binds. `self.a` counts as one name."""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.python import tree
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.tree import nodes, parts

_ASSERTS = re.compile(r"(?:^|\.)_?(?:assert|expect\(|verify\(|fail\(|should\b)")
_EXPECTS_ERROR = re.compile(r"\b(?:raises|warns|assert(?:Raises|Warns|Logs)\w*)\(")
_PATTERNS = ("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern")
_BINDS_LEFT = ("assignment", "augmented_assignment", "for_statement", "for_in_clause")
_BINDS = (*_PATTERNS, "as_pattern_target", "lambda_parameters", "parameters")


def mentions(module: Module, code: Node) -> Iterator[tuple[str, Node]]:
    """Each variable, and each attribute of `self` or `cls`, with where it stands."""
    for one in nodes(code):
        if one.type != "identifier" or not (parent := one.parent):
            continue
        if parent.type == "attribute" and one == parts(parent)[0]:
            is_own = module.text(one) in ("self", "cls")
            name = module.text(parts(parent)[-1] if is_own else one)
            yield (f"self.{name}", parent) if is_own else (name, one)
        elif parent.type == "keyword_argument":
            yield from [(module.text(one), one)] * (one != parts(parent)[0])
        elif parent.type not in ("attribute", "dotted_name", "aliased_import"):
            yield module.text(one), one


def places_of(module: Module, name: str, *code: Node) -> list[Node]:
    """Where the code mentions this name."""
    return [node for some in code for one, node in mentions(module, some) if one == name]


def used(module: Module, *code: Node) -> set[str]:
    return {name for one in code for name, _ in mentions(module, one)}


def is_bound(node: Node) -> bool:
    """Whether the name is given a value at this place."""
    parent = node.parent
    if parent is None or parent.type in _BINDS:
        return True
    part = "left" if parent.type in _BINDS_LEFT else "name"
    return parent.child_by_field_name(part) == node


def bound(module: Module, *code: Node) -> set[str]:
    found = {name for one in code for name, node in mentions(module, one) if is_bound(node)}
    for one in (one for some in code for one in nodes(some) if one.type in tree.IMPORTS):
        for name in one.children_by_field_name("name"):
            found.add(module.text(name.child_by_field_name("alias") or name).partition(".")[0])
    return found


def read(module: Module, *code: Node) -> set[str]:
    return {name for one in code for name, node in mentions(module, one) if not is_bound(node)}


def declared_global(module: Module, function: Node) -> set[str]:
    return used(module, *(one for one in nodes(function) if one.type == "global_statement"))


def locals_of(module: Module, function: Node) -> set[str]:
    found = bound(module, *tree.statements(function)) | set(module.parameters(function))
    return {name for name in found if "." not in name} - declared_global(module, function)


def is_assertion(module: Module, statement: Node) -> bool:
    """Whether it only checks: `assert`, an assertion's call, or a block that expects an error."""
    if statement.type == "with_statement":
        header = next(one for one in parts(statement) if one.type == "with_clause")
        return bool(_EXPECTS_ERROR.search(module.text(header)))
    if called := tree.call(statement):
        return bool(_ASSERTS.search(module.text(parts(called)[0]) + "("))
    return statement.type == "assert_statement"


def has_assertion(module: Module, *code: Node) -> bool:
    return any(is_assertion(module, one) for some in code for one in nodes(some))


def calls_in(code: Node) -> list[Node]:
    return [one for one in nodes(code) if one.type == "call"]


def is_of_a_class(name: str) -> bool:
    """Whether it is spelled as a class's name is."""
    return name[0].isupper() and not name.isupper()


def values_of(module: Module, name: str, steps: Iterable[Node]) -> list[Node]:
    """What these statements themselves assign to the name."""
    sides = filter(None, map(tree.assignment, steps))
    return [value for target, value in sides if module.text(target) == name]


def word_for(code: str) -> str:
    """A plain name for what the code refers to: `registry` for `shop._REGISTRY["a"]`."""
    words = re.findall(r"[A-Za-z]\w*", re.sub(r"\[.*\]|\(.*\)", "", code)) or ["state"]
    return (
        re.sub(r"(?<=[a-z])(?=[A-Z])", "_", words[-1].rpartition("__")[2] or words[-1])
        .strip("_")
        .lower()
    )
