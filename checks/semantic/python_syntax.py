"""Python's syntax tree, the same whichever interpreter runs us."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source

import tree_sitter_python
from tree_sitter import Language, Node

from flakewarden.checks.semantic.form import MAX_BYTES, DoesNotParse
from flakewarden.checks.semantic.grammar import Span, parse, require_clean, text_at
from flakewarden.checks.semantic.python_gaps import mended, without_slices_in_types

_LANGUAGE = Language(tree_sitter_python.language())


@dataclass(frozen=True)
class PythonSyntax:
    """A file's tree, and the source that its offsets are in: UTF-8, with LF line ends.

    What was parsed can differ from the source, so a node's own text and rows are not to be used.
    """

    source: bytes
    root: Node  # it has no comments
    comments: Sequence[Span] = ()

    def text(self, node: Node) -> str:
        return text_at(self.source, node.byte_range)

    def line(self, offset: int) -> int:
        return bisect_left(self._line_ends, offset) + 1

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer(b"\n", self.source)]


def python_syntax(data: bytes) -> PythonSyntax:
    """Raises DoesNotParse or TooLarge."""
    try:
        source = decode_source(data).encode()
    except (SyntaxError, ValueError, LookupError) as error:
        raise DoesNotParse("not in the encoding that it declares, or else UTF-8") from error
    parsable, comments = mended(source)
    root = parse(_LANGUAGE, parsable + b"\n", MAX_BYTES + 1)
    if root.has_error and (again := without_slices_in_types(parsable, root)) != parsable:
        root = parse(_LANGUAGE, again + b"\n", MAX_BYTES + 1)
    return PythonSyntax(source, require_clean(root, source), comments)
