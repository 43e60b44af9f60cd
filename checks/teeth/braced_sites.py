"""Finds checks, conditions and steps: what JavaScript, Go and Java have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from tree_sitter import Node

from flakewarden.checks.teeth.braced_forms import (
    BLOCKS,
    Forms,
    bare,
    field,
    is_comparison,
    operands,
    operator,
    parts,
)
from flakewarden.checks.teeth.sites import Kind, Site

_LISTS = (
    *BLOCKS,
    "statement_list",
    "switch_case",
    "switch_default",
    "switch_block_statement_group",
)
_LOOPS = tuple(f"{kind}_statement" for kind in ("for", "for_in", "enhanced_for", "while", "do"))
_SWITCHES = ("switch_statement", "switch_expression", "select_statement")
_BRANCHES = ("if_statement", "ternary_expression", *_LOOPS, *_SWITCHES)
_BODIES = (*BLOCKS, "switch_body", "switch_block", "else_clause", "catch_clause", "finally_clause")
_ENDS = ("return_statement", "break_statement")
_LEAVES = (*_ENDS, "continue_statement", "goto_statement")
_NO_STEPS = (
    *("empty_statement", "function_declaration", "generator_function_declaration"),
    *("class_declaration", "interface_declaration", "type_alias_declaration", "type_declaration"),
    *("const_declaration", "enum_declaration", "record_declaration"),
)


@dataclass(frozen=True)
class Within:
    """What surrounds a node."""

    names: tuple[str, ...] = ()
    in_function: bool = False
    sure: bool = True
    polling: bool = False
    after_poll: bool = False  # so a statement that only fails is how the poll gives up
    statement: Node | None = None


def statements(body: Node | None) -> list[Node]:
    if body is None or body.type not in (*BLOCKS, "else_clause", "statement_list"):
        return [body] if body else []
    inner = parts(body)
    return statements(inner[0]) if len(inner) == 1 else inner


class Finder(ABC):
    """Goes through one file. A language says what its functions and its assertions look like."""

    functions: ClassVar[tuple[str, ...]]
    truth: ClassVar[str] = ""  # goes before a value that is tested, to make a boolean of it

    def __init__(self, path: str, source: bytes, probe: str) -> None:
        self.path, self.forms, self.probe = path, Forms(source), probe
        self.sites: list[Site] = []
        self._taken: set[Node] = set()  # what a check stands for

    @abstractmethod
    def entering(self, node: Node, within: Within) -> Within | None:
        """What surrounds the parts of a node. None where nothing may be put into them."""

    @abstractmethod
    def is_alarm(self, statement: Node) -> bool:
        """Whether the statement does nothing but fail."""

    @abstractmethod
    def assertion(self, node: Node, within: Within) -> None:
        """Adds the checks of a node, if it is an assertion."""

    @abstractmethod
    def results(self, function: Node) -> list[Node]:
        """What the function returns, if a poll may be waiting for that."""

    def visit(self, node: Node, within: Within) -> None:
        if (inside := self.entering(node, within)) is None:
            return
        known = len(self.sites)
        is_statement = within.in_function and self._is_statement(node)
        if is_statement:
            inside = replace(inside, statement=node)
            self._guard(node, inside)
        if within.in_function and not node.type.endswith("_type"):
            self.assertion(node, inside)
            if is_comparison(node):
                self._condition(node, inside)
        if inside.in_function:
            self._tested(node, inside)
        self._visit_parts(node, inside)
        if is_statement and node not in self._taken:
            self._step(node, inside, known)

    def _visit_parts(self, node: Node, within: Within) -> None:
        for child in parts(node):
            self.visit(child, self._towards(node, child, within))
            if node.type in _LISTS and within.in_function:
                within = replace(
                    within,
                    sure=within.sure and not self.holds(child, _LEAVES),
                    after_poll=within.after_poll or self._is_poll(child),
                )

    def _towards(self, node: Node, child: Node, within: Within) -> Within:
        is_first = child in (field(node, "initializer"), field(node, "condition"))
        is_tried = any(each.type == "catch_clause" for each in node.children)
        branches = node.type.endswith(_BRANCHES) and not (is_first and node.type == "if_statement")
        if branches or is_tried or operator(node) in ("&&", "||", "??"):
            return replace(within, sure=False, polling=within.polling or self._is_poll(node))
        return within

    def _is_statement(self, node: Node) -> bool:
        parent = node.parent
        if parent is None or node.type in _NO_STEPS:
            return False
        is_one = node.type.endswith(("_statement", "_declaration", "switch_expression"))
        return is_one and (parent.type in _LISTS or self._is_unbraced(node))

    def _is_unbraced(self, node: Node) -> bool:
        """Whether it is by itself the body of a branch or a loop."""
        bodies = [field(node.parent, name) for name in ("consequence", "alternative", "body")]
        return node in bodies or (node.parent is not None and node.parent.type == "else_clause")

    def _is_poll(self, node: Node) -> bool:
        if node.type not in _LOOPS:
            return False
        is_while = node.type in ("while_statement", "do_statement")
        return is_while or self.is_while(node) or self.holds(node, _ENDS)

    def is_while(self, loop: Node) -> bool:
        """Whether a `for` has nothing but a condition."""
        return False

    def holds(self, node: Node, kinds: Sequence[str]) -> bool:
        """Whether it is or has such a statement, other than in a function or after a failure."""
        if node.type in self.functions or any(map(self.is_alarm, statements(node)[:1])):
            return False
        return node.type in kinds or any(self.holds(child, kinds) for child in parts(node))

    def _guard(self, node: Node, within: Within) -> None:
        """`if (wrong) fail()` is an assertion, and so is `if (right) ... else fail()`."""
        condition = field(node, "condition") if node.type == "if_statement" else None
        for name in ("consequence", "alternative") if condition else ():
            alarms = [*filter(self.is_alarm, statements(field(node, name)))]
            if condition and alarms:
                known = len(self.sites)
                self.checks_truth(node, within, condition, holds_when=name == "alternative")
                lines = self.forms.lines(node.start_byte, alarms[-1].end_byte)
                self.sites[known:] = [replace(site, lines=lines) for site in self.sites[known:]]
                self._taken.update([node, *alarms] if self.sites[known:] else [])
                return

    def checks_truth(self, node: Node, within: Within, value: Node, *, holds_when: bool) -> None:
        sign = "" if holds_when else "!"
        for one in self.forms.alternatives(value, holds_when):
            form, negated = self.forms.truth(one)
            before = f"{sign}{self.probe}.check({{id}}, {sign}("
            self.check(node, within, one, before, "))", form=form, negated=negated == holds_when)
            self._taken.update([one, *operands(one, "!")])

    def checks_poll(self, node: Node, within: Within, functions: Sequence[Node]) -> None:
        """A library's poll asserts what its function returns."""
        for function in (each for each in functions if each.type in self.functions):
            for value in self.results(function):
                self.checks_truth(node, replace(within, sure=False), value, holds_when=True)

    def check(
        self, node: Node, within: Within, at: Node, before: str, after: str = "", **own: Any
    ) -> None:
        """Adds a check for the assertion `node`. A statement that is nothing else is no step."""
        self.sites.append(replace(self._site("check", node, within, at, before, after), **own))
        outer = node.parent
        while outer and outer.type in ("await_expression", "parenthesized_expression"):
            outer = outer.parent
        if outer and outer.type in ("expression_statement", "return_statement"):
            self._taken.add(outer)
        self._taken.add(node)

    def check_before(self, node: Node, within: Within, code: str, **own: Any) -> None:
        """Adds a check that is forced by a statement, which goes before the assertion's own."""
        if at := within.statement:
            self.check(node, within, at, *self.prefix(at, code), **own)

    def prefix(self, statement: Node, code: str) -> tuple[str, str]:
        return (f"{{ {code}; ", " }") if self._is_unbraced(statement) else (f"{code}; ", "")

    def _tested(self, node: Node, within: Within) -> None:
        if node.type in self.functions:
            values, truth = self.results(node), ""
        else:
            values, truth = [*filter(None, [self.condition_of(node)])], self.truth
        for value in values:
            for one in operands(value, "&&", "||", "!"):
                self._condition(one, within, truth)

    def condition_of(self, node: Node) -> Node | None:
        is_tested = node.type in _BRANCHES and node.type not in _SWITCHES
        return field(node, "condition") if is_tested else None

    def _condition(self, node: Node, within: Within, truth: str = "") -> None:
        if node not in self._taken and self.is_condition(node) and not self.forms.is_idle(node):
            self._taken.add(node)
            form, negated = self.forms.truth(node)
            before = f"{self.probe}.condition({{id}}, {truth}("
            site = self._site("condition", node, within, node, before, "))")
            self.sites.append(replace(site, form=form, negated=negated))

    def is_condition(self, node: Node) -> bool:
        return True

    def returned(self, function: Node) -> list[Node]:
        body = field(function, "body")
        if body is None or body.type not in BLOCKS:
            return [body] if body else []
        found, pending = [], [body]
        while pending:
            node = pending.pop()
            found += parts(node) if node.type == "return_statement" else []
            pending += [each for each in parts(node) if each.type not in self.functions]
        return found

    def _step(self, node: Node, within: Within, index: int) -> None:
        header = self._header(node)
        texts = self.prefix(node, f"{self.probe}.step({{id}})")
        site = replace(
            self._site("step", node, within, node, *texts),
            form=self.forms.plain(*header),
            words=frozenset() if self.is_idle(node) else self.forms.words(*header),
            fallback=within.polling or (within.after_poll and self.is_alarm(node)),
        )
        self.sites.insert(index, self.refine(site, node))

    def is_idle(self, statement: Node) -> bool:
        """Whether it is an assertion that cannot fail."""
        return False

    def refine(self, step: Site, statement: Node) -> Site:
        return step

    def _header(self, node: Node) -> list[Node]:
        """The parts that come before its first body."""
        bodies = [field(node, name) for name in ("consequence", "body")]
        header: list[Node] = []
        for child in node.children if node.type.endswith(("_statement", *_SWITCHES)) else ():
            if child in bodies or child.type in _BODIES or child.type.endswith("_case"):
                return header or [child]
            header.append(child)
        return [node]

    def _site(
        self, kind: Kind, node: Node, within: Within, at: Node, before: str, after: str
    ) -> Site:
        start, end = node.start_byte, self._header(node)[-1].end_byte
        return Site(
            kind=kind,
            path=self.path,
            function=within.names,
            lines=self.forms.lines(start, end),
            text=self.forms.between(start, end),
            form=self.forms.plain(bare(node)),
            words=self.forms.words(*self._header(node)),
            sure=within.sure,
            fallback=within.polling,
            span=at.byte_range,
            before=before,
            after=after,
        )
