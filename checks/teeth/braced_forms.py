"""What an expression says, whatever its layout, in the languages that are written with braces."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.semantic.grammar import text_at

BLOCKS = ("statement_block", "block", "constructor_body")
_LAYOUT = {"(", ")", ",", ";", '"', "'", "`"}
_WORD = re.compile(r"\w*identifier\w*|number|\w+_literal|string_fragment|\w+_content")
_EQUALS = {"==": False, "===": False, "!=": True, "!==": True}  # and whether it negates
_ORDERS = ("<", "<=", ">", ">=")


def parts(node: Node | None) -> list[Node]:
    return [each for each in node.named_children if "comment" not in each.type] if node else []


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def bare(node: Node) -> Node:
    """The expression without the parentheses round it."""
    while node.type == "parenthesized_expression":
        node = parts(node)[0]
    return node


def operator(node: Node) -> str:
    found = field(node, "operator") if node.type.endswith("ary_expression") else None
    return found.type if found else ""


def operands(node: Node, *operators: str) -> list[Node]:
    """What these of `&&`, `||` and `!` join, from left to right."""
    found, pending = [], [node]
    while pending:
        if operator(one := bare(pending.pop())) in operators:
            pending += reversed(parts(one))
        else:
            found.append(one)
    return found


def is_comparison(node: Node) -> bool:
    return operator(node) in (*_EQUALS, *_ORDERS)


def outside_blocks(node: Node) -> Iterator[Node]:
    """It and what it holds, but for the bodies of functions."""
    pending = [node]
    while pending:
        yield (one := pending.pop())
        inner = (each for each in one.children if each.type not in BLOCKS)
        pending += reversed([each for each in inner if "comment" not in each.type])


class Forms:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self._line_ends = [found.start() for found in re.finditer(b"\n", source)]

    def text(self, node: Node | None) -> str:
        return text_at(self._source, node.byte_range) if node else ""

    def between(self, start: int, end: int) -> str:
        return text_at(self._source, (start, end))

    def lines(self, start: int, end: int) -> range:
        first, last = (bisect_left(self._line_ends, at) + 1 for at in (start, max(start, end - 1)))
        return range(first, last + 1)

    def _tokens(self, *some: Node) -> Iterator[Node]:
        return (one for node in some for one in outside_blocks(node) if not one.children)

    def plain(self, *some: Node) -> str:
        return " ".join(self.text(one) for one in self._tokens(*some) if one.type not in _LAYOUT)

    def words(self, *some: Node) -> frozenset[str]:
        return frozenset(self.text(one) for one in self._tokens(*some) if _WORD.fullmatch(one.type))

    def equality(self, *sides: Node) -> str:
        return " == ".join(sorted(map(self.plain, sides)))

    def truth(self, node: Node) -> tuple[str, bool]:
        """The form of an expression whose truth matters, and whether it is that form's negation."""
        node, negated = bare(node), False
        while operator(node) == "!":
            node, negated = bare(parts(node)[0]), not negated
        if operator(node) in _EQUALS:
            return self.equality(*parts(node)), negated != _EQUALS[operator(node)]
        return self.plain(node), negated

    def is_constant(self, *some: Node) -> bool:
        return not any("identifier" in one.type for one in self._tokens(*some))

    def are_alike(self, left: Node, right: Node) -> bool:
        """Whether comparing them says nothing of the code under test. Two calls may differ."""
        is_same = self.plain(left) == self.plain(right) and "(" not in self.text(left)
        return is_same or self.is_constant(left, right)

    def is_idle(self, node: Node) -> bool:
        """Whether it comes out the same whatever the code under test does."""
        node = bare(node)
        return self.are_alike(*parts(node)) if is_comparison(node) else self.is_constant(node)

    def alternatives(self, node: Node, holds_when: bool) -> list[Node]:
        """The ways in which an assertion can hold. Two values for one subject are one way."""
        found = operands(node, "||" if holds_when else "&&")
        kept = [one for one in found if not self.is_idle(one)]
        subjects = {self.plain(parts(o)[0]) if operator(o) in _EQUALS else None for o in found}
        is_membership = len(subjects) == 1 and None not in subjects
        return [bare(node)] if is_membership and kept == found else kept
