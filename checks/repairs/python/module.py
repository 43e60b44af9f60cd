"""A Python file that is to be edited: where things are in it, and how it is written."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.repairs.candidate import Candidate, Sources
from flakewarden.checks.repairs.editing import Edit, edited
from flakewarden.checks.repairs.python import tree
from flakewarden.checks.repairs.python.tree import CLASS, FUNCTION, field, nodes, parts
from flakewarden.checks.semantic.form import DoesNotParse, TooLarge
from flakewarden.checks.semantic.grammar import text_at
from flakewarden.checks.semantic.python_syntax import PythonSyntax, python_syntax

_BLANKS = re.compile(rb"[ \t]*")
_UNITTEST_CALL = re.compile(r"\bself\.assert[A-Z]")


@dataclass(frozen=True, eq=False)
class Module:
    """A parsed file. New lines are given with no margin, and four spaces to a level."""

    path: str
    saved: bytes
    syntax: PythonSyntax

    @classmethod
    def read(cls, sources: Sources, path: str | None) -> "Module | None":
        """The file at this path. None unless it is Python that parses, in UTF-8."""
        if not path or not path.endswith(".py") or (saved := sources.read(path)) is None:
            return None
        try:
            saved.decode()
            return cls(path, saved, python_syntax(saved))
        except (DoesNotParse, TooLarge, UnicodeDecodeError):
            return None

    @property
    def root(self) -> Node:
        return self.syntax.root

    def text(self, node: Node) -> str:
        return self.syntax.text(node)

    def name(self, definition: Node) -> str:
        return self.text(field(definition, "name"))

    def line(self, node: Node) -> int:
        return self.syntax.line(node.start_byte)

    def names(self, node: Node) -> set[str]:
        """Every identifier in it."""
        return {self.text(one) for one in nodes(node) if one.type == "identifier"}

    def tall_strings(self, node: Node) -> list[Node]:
        """The strings in it that span lines, whose text a new margin would change."""
        return [one for one in nodes(node) if one.type == "string" and "\n" in self.text(one)]

    def unused(self, name: str, scope: Node) -> str:
        """This name, with a number if the scope has it already."""
        dotted = (field(one, "attribute") for one in nodes(scope) if one.type == "attribute")
        found = {one for one in nodes(scope) if one.type == "identifier"} - set(dotted)
        taken = set(map(self.text, found))
        numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
        return next(one for one in (name, *numbered) if one not in taken)

    # Finding

    def statement_at(self, line: int | None) -> Node | None:
        """The innermost statement that has a part on this line."""
        found, pending = None, [self.root]
        while line and pending:
            node = pending.pop()
            if self.line(node) <= line <= self.syntax.line(node.end_byte - 1):
                is_statement = node.parent and node.parent.type in ("block", "module")
                found, pending = node if is_statement else found, parts(node)[::-1]
        return found

    def function_at(self, line: int | None) -> Node | None:
        return self._around(line, FUNCTION)

    def class_at(self, line: int | None) -> Node | None:
        return self._around(line, CLASS)

    def _around(self, line: int | None, kind: str) -> Node | None:
        if not (found := self.statement_at(line)):
            return None
        return one if (one := tree.undecorated(found)).type == kind else tree.around(found, kind)

    def member(self, scope: Node, *names: str) -> Node | None:
        """The last function or class of a module or class to have one of these names."""
        found = (*tree.definitions(scope), *tree.definitions(scope, CLASS))
        return next((one for one in reversed(found) if self.name(one) in names), None)

    def lineage(self, cls: Node) -> list[Node]:
        """The class, and then those of its bases that this file defines."""
        found = [cls]
        for one in found:
            bases = (self.member(self.root, name) for name in self.bases(one))
            found += [base for base in bases if base and base.type == CLASS and base not in found]
        return found

    def bases(self, cls: Node) -> list[str]:
        given = cls.child_by_field_name("superclasses")
        named = [one for one in parts(given) if one.type != "keyword_argument"] if given else []
        return [name for name in map(self.text, named) if name != "object"]

    def test(self, test: str) -> Node | None:
        """The function of a test of this file, by its id."""
        found: Node | None = self.root
        for name in TestId.parse(test).path:
            scopes = [] if not found else self.lineage(found) if found.type == CLASS else [found]
            found = next(filter(None, (self.member(scope, name) for scope in scopes)), None)
        return found if found and found.type == FUNCTION else None

    def is_unittest(self, node: Node) -> bool:
        """Whether this is, or is in, a `unittest.TestCase`, whose tests take no fixtures."""
        if not (cls := node if node.type == CLASS else tree.around(node, CLASS)):
            return False
        return any(
            any(base.endswith("TestCase") for base in self.bases(one))
            or bool(self.bases(one) and _UNITTEST_CALL.search(self.text(one)))
            or bool(self.bases(one) and self.member(one, "setUp", "setUpClass"))
            for one in self.lineage(cls)
        )

    def parameters(self, function: Node) -> list[str]:
        given = (
            next((self.text(one) for one in nodes(parameter) if one.type == "identifier"), "")
            for parameter in parts(field(function, "parameters"))
        )
        return [name for name in given if name]

    # Style

    @cached_property
    def level(self) -> str:
        """One level of indentation."""
        blocks = (
            one.child_by_field_name("body") for one in map(tree.undecorated, parts(self.root))
        )
        margins = Counter(self.margin(parts(block)[0]) for block in blocks if block)
        return next((margin for margin, _ in margins.most_common() if margin), "    ")

    @cached_property
    def quote(self) -> str:
        starts = (self.text(one) for one in nodes(self.root) if one.type == "string_start")
        used = Counter(one[-1] for one in starts if not one.endswith(("'''", '"""')))
        return "'" if used["'"] > used['"'] else '"'

    def string(self, text: str) -> str:
        """A literal for this text, in the file's quotes."""
        written = repr(text)
        return written if "'" in text or '"' in text else self.quote + written[1:-1] + self.quote

    def margin(self, node: Node) -> str:
        found = _BLANKS.match(self.syntax.source, self.line_start(node.start_byte))
        return found[0].decode() if found else ""

    def line_start(self, offset: int) -> int:
        return self.syntax.source.rfind(b"\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        """Where the next line starts."""
        return self.syntax.source.find(b"\n", offset) + 1 or len(self.syntax.source)

    def stands_alone(self, statement: Node) -> bool:
        """Whether no other statement shares its lines, as in `a; b` or `if a: b`."""
        start, after = statement.start_byte, statement.next_named_sibling
        shares_end = after and after.start_byte < self.line_end(statement.end_byte)
        return not shares_end and start - self.line_start(start) == len(self.margin(statement))

    # Editing

    def insert(self, at: int, margin: str, lines: Iterable[str]) -> Edit:
        """Whole lines, at the start of a line or the end of the file."""
        is_open = self.syntax.source[at - 1 : at] not in (b"", b"\n")
        text = "".join(f"{self._indented(line, margin)}\n" for line in lines)
        return Edit(at, at, "\n" * is_open + text)

    def _indented(self, line: str, margin: str) -> str:
        levels, spaces = divmod(len(line) - len(line.lstrip(" ")), 4)
        return line and margin + self.level * levels + " " * spaces + line.lstrip(" ")

    def before(self, statement: Node, *lines: str) -> Edit:
        """Lines above a statement, and above the comments on it."""
        at, source = self.line_start(statement.start_byte), self.syntax.source
        comments = {self.line_start(start): start for start, _ in self.syntax.comments}
        while at and (above := self.line_start(at - 1)) in comments:
            if not above or source[above : comments[above]] != self.margin(statement).encode():
                break
            at = above
        is_inner = tree.is_definition(statement) and tree.around(statement, FUNCTION)
        is_tight = is_inner and lines and lines[-1]
        return self.insert(at, self.margin(statement), [*lines, *[""] * bool(is_tight)])

    def after(self, statement: Node, *lines: str) -> Edit:
        return self.insert(self.line_end(statement.end_byte), self.margin(statement), lines)

    def at_start(self, function: Node, *lines: str) -> Edit:
        """Lines that open a function, below its docstring."""
        rest = tree.body(function)
        if not rest:
            return self.after(tree.statements(function)[-1], *lines)
        is_empty = [one.type for one in rest] == ["pass_statement"]
        return self.instead(rest[0], *lines) if is_empty else self.before(rest[0], *lines)

    def decorate(self, function: Node, *marks: str) -> Edit:
        """New decorators, below those that it has."""
        at = self.line_start(function.start_byte)
        return self.insert(at, self.margin(function), [f"@{mark}" for mark in marks])

    def replace(self, node: Node, text: str) -> Edit:
        return Edit(node.start_byte, node.end_byte, text)

    def instead(self, statement: Node, *lines: str) -> Edit:
        """Lines, or none, in place of a statement's own."""
        new = self.insert(self.line_start(statement.start_byte), self.margin(statement), lines)
        return new._replace(end=self.line_end(statement.end_byte))

    def indent(self, statements: Sequence[Node]) -> list[Edit]:
        """Puts a run of statements one level deeper. Text within strings stays."""
        source, first = self.syntax.source, self.line_start(statements[0].start_byte)
        texts = [one for top in statements for one in nodes(top) if one.type == "string"]
        lines = re.compile(rb"(?m)^[ \t]*+(?=\S)").finditer(source, first, statements[-1].end_byte)
        return [
            Edit(line.start(), line.start(), self.level)
            for line in lines
            if not any(text.start_byte < line.start() < text.end_byte for text in texts)
        ]

    def wrap(self, statements: Sequence[Node], header: str, *footer: str) -> list[Edit]:
        """Puts a run of statements under `with ...:`, or between `try:` and `finally:`."""
        first = statements[0]
        opening = self.insert(self.line_start(first.start_byte), self.margin(first), [header])
        closing = [self.after(statements[-1], *footer)] if footer else []
        return [opening, *self.indent(statements), *closing]

    def add_parameters(self, function: Node, *names: str) -> list[Edit]:
        """Asks for these fixtures, after the other parameters that have no default."""
        given = field(function, "parameters")
        if not (new := [name for name in names if name not in self.parameters(function)]):
            return []
        plain = [
            one
            for one in parts(given)
            if one.type in ("identifier", "typed_parameter") and not self.text(one).startswith("*")
        ]
        if not plain:
            at = given.start_byte + 1
            return [Edit(at, at, ", ".join(new) + ", " * bool(parts(given)))]
        last = plain[-1]
        has_own_line = last.start_byte - self.line_start(last.start_byte) == len(self.margin(last))
        gap = f",\n{self.margin(last)}" if has_own_line else ", "
        return [Edit(last.end_byte, last.end_byte, "".join(gap + name for name in new))]

    def put_first(self, listed: Node, name: str) -> Edit:
        """A new first parameter or argument."""
        if not (given := parts(listed)):
            return self.replace(listed, f"({name})")
        at = given[0].start_byte
        is_stacked = len(given) > 1 and self.line(given[0]) != self.line(given[1])
        is_stacked = is_stacked and self.line(given[0]) != self.line(listed)
        return Edit(at, at, name + (f",\n{self.margin(given[0])}" if is_stacked else ", "))

    def take_out(self, argument: Node) -> Edit:
        """Removes one of several arguments, with its comma."""
        if after := argument.next_named_sibling:
            return Edit(argument.start_byte, after.start_byte, "")
        before = argument.prev_named_sibling or argument
        return Edit(before.end_byte, argument.end_byte, "")

    def between(self, start: int, end: int, edits: Iterable[Edit] = ()) -> str:
        """The text of this span, with those of the edits that are in it."""
        source, text, done = self.syntax.source, "", start
        for edit in sorted(edits):
            if done <= edit.start and edit.end <= end:
                text, done = text + text_at(source, (done, edit.start)) + edit.text, edit.end
        return text + text_at(source, (done, end))

    def with_edits(self, edits: Iterable[Edit]) -> bytes:
        return edited(self.saved, self.syntax.source, edits)

    def candidate(self, summary: str, edits: Iterable[Edit]) -> Candidate:
        return Candidate(summary, {self.path: self.with_edits(edits)})
