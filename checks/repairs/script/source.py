"""A JavaScript or TypeScript file, and edits to it in its own style."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from tree_sitter import Node

from flakewarden.checks.identity.ids import SCRIPT_FILE
from flakewarden.checks.repairs.candidate import Candidate, Sources
from flakewarden.checks.repairs.editing import Edit, edited
from flakewarden.checks.semantic import script
from flakewarden.checks.semantic.form import DoesNotParse, TooLarge, decode
from flakewarden.checks.semantic.grammar import nodes
from flakewarden.checks.semantic.script_gaps import parse_script
from flakewarden.checks.teeth.braced_forms import parts

FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "method_definition")
BODIES = ("program", "statement_block")
_ENDED = ("expression_statement", "lexical_declaration", "import_statement", "return_statement")


def above(node: Node) -> Iterator[Node]:
    """The node and those around it, innermost first."""
    at: Node | None = node
    while at:
        yield at
        at = at.parent


def arguments(call: Node) -> list[Node]:
    return parts(call.child_by_field_name("arguments"))


def receiver(call: Node) -> Node | None:
    """The `a` of `a.b()`."""
    function = call.child_by_field_name("function")
    return function and function.child_by_field_name("object")


def statement_of(node: Node) -> Node:
    return next((at for at in above(node) if at.parent and at.parent.type in BODIES), node)


@dataclass(frozen=True, eq=False)
class Script:
    """A parsed file.

    The `lines` given to its edits are indented by tabs, and a line's last `;` is left out where
    the file has none.
    """

    path: str
    saved: bytes
    source: bytes
    root: Node

    @classmethod
    def read(cls, sources: Sources, path: str | None) -> "Script | None":
        """The file at this path. None if it is missing, of another language, or does not parse."""
        saved = sources.read(path) if path and SCRIPT_FILE.search(path) else None
        if not path or saved is None:
            return None
        source = decode(saved).encode()
        try:
            return cls(path, saved, source, parse_script(script.language_of(path), source).root)
        except (DoesNotParse, TooLarge):
            return None

    @property
    def is_typed(self) -> bool:
        return script.is_typed(self.path)

    def text(self, node: Node | None) -> str:
        return self.source[node.start_byte : node.end_byte].decode() if node else ""

    def field(self, node: Node, name: str) -> str:
        return self.text(node.child_by_field_name(name))

    def find(self, *kinds: str, within: Node | None = None) -> list[Node]:
        return [node for node in nodes(within or self.root) if node.type in kinds]

    def statement_at(self, line: int) -> Node | None:
        """The outermost statement that starts on this line, or else the innermost that holds it."""
        found, row = None, line - 1
        for node in nodes(self.root):
            if node.parent and node.parent.type in BODIES and node in parts(node.parent):
                if node.start_point.row == row:
                    return node
                if node.start_point.row < row <= node.end_point.row:
                    found = node
        return found

    def unused(self, wanted: str) -> str:
        """This name, with a number if the file has it already."""
        taken = set(re.findall(r"[\w$]+", self.source.decode()))
        names = (wanted, *(f"{wanted}{number}" for number in range(2, len(taken) + 3)))
        return next(name for name in names if name not in taken)

    def string(self, text: str) -> str:
        """A literal in the file's usual quotes."""
        if self._quote == '"':
            return json.dumps(text)
        return "'" + json.dumps(text)[1:-1].replace('\\"', '"').replace("'", "\\'") + "'"

    @cached_property
    def _quote(self) -> str:
        marks = Counter(self.text(node)[0] for node in self.find("string"))
        return "'" if marks["'"] > marks['"'] else '"'

    @cached_property
    def semicolon(self) -> str:
        ended = [self.text(node).endswith(";") for node in self.find(*_ENDED)]
        return ";" * (2 * sum(ended) >= len(ended))

    @cached_property
    def level(self) -> str:
        """One level of indentation."""
        margins = re.findall(r"(?m)^([ \t]*)[^\s*]", self.source.decode())
        levels = Counter(b[len(a) :] for a, b in pairwise(margins) if len(b) > len(a))
        return levels.most_common(1)[0][0] if levels else "  "

    def margin(self, node: Node) -> str:
        """The indentation of the line on which the node starts."""
        line = self.source[node.start_byte - node.start_point.column : node.start_byte].decode()
        return line[: len(line) - len(line.lstrip())]

    def lines_of(self, node: Node) -> list[str]:
        """The node's text, as `lines` for another place."""
        kept = {
            row
            for template in self.find("template_string", within=node)
            for row in range(template.start_point.row + 1, template.end_point.row + 1)
        }
        lines: list[str] = []
        for row, line in enumerate(self.text(node).split("\n"), node.start_point.row):
            if row in kept:  # a template's own text, which no indentation may change
                lines[-1] += f"\n{line}"
            else:
                lines.append(line.removeprefix(self.margin(node)))
        return lines

    def styled(self, lines: Iterable[str], margin: str) -> str:
        """The lines at this margin, with no line end after the last."""
        done = []
        for line in lines:
            code = line.lstrip("\t")
            own = margin + self.level * (len(line) - len(code))
            if code.startswith(("(", "[")) and code.endswith(";") and not self.semicolon:
                code = f";{code}"
            code = code[:-1] + self.semicolon if code.endswith(";") else code
            done.append(code and own + code)
        return "\n".join(done)

    def before(self, statement: Node, lines: Iterable[str]) -> Edit:
        """New lines above a statement, and above the comments that lead up to it."""
        while (
            (note := statement.prev_sibling)
            and note.type == "comment"
            and note.end_point.row + 1 == statement.start_point.row
            and self._starts_line(note)
            and note.start_byte  # the first comment may be read by the framework
        ):
            statement = note
        margin, at = self.margin(statement), statement.start_byte
        text = self.styled(lines, margin).removeprefix(margin)
        return Edit(at, at, f"{text}\n{margin}")

    def after(self, statement: Node, lines: Iterable[str]) -> Edit:
        at, note = statement.end_byte, statement.next_sibling
        if note and note.type == "comment" and note.start_point.row == statement.end_point.row:
            at = note.end_byte
        return Edit(at, at, "\n" + self.styled(lines, self.margin(statement)))

    def replace(self, node: Node, lines: Iterable[str]) -> Edit:
        margin = self.margin(node)
        return Edit(*node.byte_range, self.styled(lines, margin).removeprefix(margin))

    def remove(self, statement: Node) -> Edit:
        """Takes a statement away, with its line if it has that to itself."""
        start, end = statement.byte_range
        if self._starts_line(statement) and self.source.startswith(b"\n", end):
            start, end = start - statement.start_point.column, end + 1
            if not start or self.source.endswith((b"\n\n", b"{\n"), 0, start):
                end += self.source.startswith(b"\n", end)
        return Edit(start, end, "")

    def _starts_line(self, node: Node) -> bool:
        return len(self.margin(node)) == node.start_point.column

    def candidate(self, summary: str, edits: Iterable[Edit]) -> Candidate:
        return Candidate(summary, {self.path: edited(self.saved, self.source, edits)})
