"""What a Python expression says, whatever its layout."""

from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.semantic.grammar import nodes
from flakewarden.checks.semantic.python_syntax import PythonSyntax

_EXTRAS = ("comment", "line_continuation")
_LAYOUT = {*_EXTRAS, "(", ")", ",", "string_start", "string_end"}
_WORDS = ("identifier", "integer", "float", "string_content")
_OPPOSITES = {"!=": "==", "is not": "is", "not in": "in"}


def parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type not in _EXTRAS]


def bare(node: Node) -> Node:
    """The expression without the parentheses round it."""
    while node.type == "parenthesized_expression":
        node = parts(node)[0]
    return node


def is_constant(node: Node) -> bool:
    return all(one.type != "identifier" for one in nodes(node))


def operands(node: Node, *operators: str) -> list[Node]:
    """What these of `and`, `or` and `not` join, from left to right."""
    found, pending = [], [node]
    while pending:
        one = bare(pending.pop())
        is_boolean = one.type in ("boolean_operator", "not_operator")
        if is_boolean and any(child.type in operators for child in one.children):
            pending += reversed(parts(one))
        else:
            found.append(one)
    return found


class Forms:
    def __init__(self, syntax: PythonSyntax) -> None:
        self._syntax = syntax

    def _tokens(self, node: Node) -> Iterator[Node]:
        return (one for one in nodes(node) if one.type == "string_content" or not one.children)

    def plain(self, *some: Node) -> str:
        tokens = (one for node in some for one in self._tokens(node) if one.type not in _LAYOUT)
        return " ".join(map(self._syntax.text, tokens))

    def words(self, *some: Node) -> frozenset[str]:
        tokens = (one for node in some for one in self._tokens(node) if one.type in _WORDS)
        return frozenset(map(self._syntax.text, tokens)) - {"self"}

    def equality(self, left: Node, right: Node) -> str:
        return " == ".join(sorted(map(self.plain, (left, right))))

    def truth(self, node: Node) -> tuple[str, bool]:
        """The form of an expression whose truth matters, and whether it is that form's negation."""
        node, negated = bare(node), False
        while node.type == "not_operator":
            node, negated = bare(parts(node)[0]), not negated
        if not (compared := self.comparison(node)):
            return self.plain(node), negated
        left, operator, right = compared
        negated ^= operator in _OPPOSITES
        if (operator := _OPPOSITES.get(operator, operator)) == "==":
            return self.equality(left, right), negated
        return f"{self.plain(left)} {operator} {self.plain(right)}", negated

    def comparison(self, node: Node) -> tuple[Node, str, Node] | None:
        if node.type != "comparison_operator" or len(sides := parts(node)) != 2:
            return None
        return sides[0], node.children_by_field_name("operators")[0].type, sides[1]

    def is_idle(self, node: Node) -> bool:
        """Whether it comes out the same whatever the code under test does."""
        compared = self.comparison(bare(node))
        return is_constant(node) or bool(compared and self.is_one(compared[0], compared[2]))

    def is_one(self, left: Node, right: Node) -> bool:
        """Whether these are the same value. Two calls need not be."""
        has_call = any(one.type == "call" for one in nodes(left))
        return not has_call and self.plain(left) == self.plain(right)

    def alternatives(self, node: Node) -> list[Node]:
        """The ways in which an assertion can hold. `x == a or x == b` is one, as `in` is."""
        found = operands(node, "or")
        compared = [self.comparison(one) for one in found]
        subjects = {self.plain(one[0]) if one and one[1] == "==" else None for one in compared}
        is_membership = len(subjects) == 1 and None not in subjects
        if is_membership and not any(map(self.is_idle, found)):
            return [bare(node)]
        return [one for one in found if not self.is_idle(one)]

    def callee(self, node: Node | None) -> str:
        """The last name of what a call calls. Empty for anything else."""
        if node is None or node.type != "call":
            return ""
        function = parts(node)[0]
        return self._syntax.text(function.child_by_field_name("attribute") or function)
