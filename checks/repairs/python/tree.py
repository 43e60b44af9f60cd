"""Finds things in Python's syntax tree, with no need of its text."""

from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.semantic.grammar import nodes
from flakewarden.checks.teeth.python_forms import bare, is_constant, parts

__all__ = ["bare", "is_constant", "nodes", "parts"]

FUNCTION, CLASS = "function_definition", "class_definition"
IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")


def field(node: Node, name: str) -> Node:
    """A part that the grammar requires."""
    found = node.child_by_field_name(name)
    assert found is not None
    return found


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def around(node: Node, kind: str) -> Node | None:
    """The innermost node of this kind, such as FUNCTION or CLASS, that holds this one."""
    return next((one for one in ancestors(node) if one.type == kind), None)


def statement_of(node: Node) -> Node:
    """The innermost statement that is or holds the node. A definition comes with its decorators."""
    while node.parent and node.parent.type not in ("block", "module"):
        node = node.parent
    return node


def step_of(node: Node, scope: Node) -> Node:
    """The statement of this function, class or module itself that is or holds the node."""
    return next(one for one in statements(scope) if holds(one, node))


def holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def undecorated(node: Node) -> Node:
    return node.child_by_field_name("definition") or node


def is_definition(statement: Node) -> bool:
    return undecorated(statement).type in (FUNCTION, CLASS)


def decorators(definition: Node) -> list[Node]:
    """The expressions after each `@`."""
    return [parts(one)[0] for one in parts(statement_of(definition)) if one.type == "decorator"]


def statements(scope: Node) -> list[Node]:
    """Those of a module, a block, or whatever has a body."""
    return parts(scope.child_by_field_name("body") or scope)


def body(scope: Node) -> list[Node]:
    """Its statements, without the docstring."""
    found = statements(scope)
    is_told = found and (first := expression(found[0])) and first.type.endswith("string")
    return found[1:] if is_told else found


def definitions(scope: Node, kind: str = FUNCTION) -> list[Node]:
    return [one for one in map(undecorated, statements(scope)) if one.type == kind]


def expression(statement: Node) -> Node | None:
    """The call, assignment or other expression that is all of a statement."""
    inner = parts(statement) if statement.type == "expression_statement" else []
    return inner[0] if len(inner) == 1 else None


def assignment(statement: Node) -> tuple[Node, Node] | None:
    """The two sides of a plain `a = b`."""
    found = expression(statement)
    value = found and found.type == "assignment" and found.child_by_field_name("right")
    if not found or not value or value.type == "assignment":
        return None
    return field(found, "left"), value


def assignments(scope: Node) -> list[tuple[Node, Node]]:
    """The two sides of each that is a statement of this very function, class or module."""
    return [*filter(None, map(assignment, statements(scope)))]


def call(statement: Node) -> Node | None:
    """The call that is all of a statement."""
    found = expression(statement)
    return found if found and found.type == "call" else None


def arguments(called: Node) -> list[Node]:
    given = field(called, "arguments")
    return parts(given) if given.type == "argument_list" else [given]


def root_of(node: Node) -> Node:
    """The `a` of `a.b[c].d()`."""
    while node.type in ("attribute", "subscript", "call"):
        node = parts(node)[0]
    return node
