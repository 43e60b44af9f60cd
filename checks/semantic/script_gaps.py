"""Works round valid JavaScript and TypeScript that the grammars reject or misread.

The parser is shown a stand-in of the same length. Text is still taken from the file, so a
pattern that also matches inside a string changes nothing.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tree_sitter import Language, Node

from flakewarden.checks.semantic.grammar import (
    Span,
    blank,
    comment_spans,
    nodes,
    parse,
    require_clean,
)

_KEYWORD = rb"(?:as|in|of|instanceof|satisfies|extends)\b"
_MODULE = rb"""(?:'[^'"`\n{}]*+'|"[^'"`\n{}]*+")"""
_EXPORT_FROM = rb"\bexport\s*+(?:\*(?:\s*+as\s++[\w$]++)?|\{[^{}]*+\})\s*+from\s*+" + _MODULE
_NAME = b"_"

# Each pattern's one group gives way to a name of the same length, or to the text and spaces.
_GAPS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # `import('a').B[]`, `<in out T>`, `export type * from`, `abstract override`
        (rb"(?<![\w$])(?<![^.]\.)(import\(\s*+%s\s*+\))" % _MODULE, _NAME),
        (rb"[<,]\s*+(in ++out|in|out) ++(?!%s)[A-Za-z_]" % _KEYWORD, b""),
        (rb"\bexport\s++type\s*+(\*\s*+as\s++[\w$]++|\* )", b"{}"),
        (rb"\babstract\s++(override)\s", b""),
        # Without semicolons: a line that starts `in_loop`, and a pattern in a function's type.
        (rb"(?m)^[ \t]*+(in|instanceof)[\d_$]", _NAME),
        (rb"(?m)^[\w$, \t]++(\n)[ \t]*+\}:", b""),
        # A member named `abstract`, `global {`, `export { a as null }`, `export ... with {`
        (rb"\b(abstract)\??:", _NAME),
        (rb"(?m)^[ \t]*+(global)\s*+\{", b""),
        (rb"\bas\s++(null|true|false|undefined|this|super)\s*+[,}]", _NAME),
        (_EXPORT_FROM + rb" *+((?:with|assert) *+\{[^{}`]*+\})", b""),
    )
]
# A generic call signature, after a member that no semicolon ends.
_SIGNATURE = re.compile(rb"""(?:[\w\])}"'`]|(?<!=)>)\s*?\n[ \t]*?([ \t])<(?=[A-Z_\n]|const )""")
_TAG_TYPES_END = re.compile(rb"(?<![=\s])>`|\n *+>`")


@dataclass(frozen=True)
class Parsed:
    """A clean syntax tree, and the mended source that it came from."""

    root: Node
    shown: bytes  # what the parser was given


def parse_script(language: Language, source: bytes) -> Parsed:
    shown, root = source, parse(language, source)
    mends: list[Callable[[bytes], bytes]] = [
        *(partial(_replace, pattern, replacement) for pattern, replacement in _GAPS),
        partial(_hide_ampersands, language),
        partial(_end_members, language),
    ]
    for mend in mends:
        if not root.has_error:
            break
        if (mended := mend(shown)) != shown:
            shown, root = mended, parse(language, mended)
    return Parsed(require_clean(root, source), shown)


def tag_type_arguments(language: Language, source: bytes) -> list[Span]:
    """The `<Row>` of a tagged template, which the grammar reads as two comparisons."""
    ends = {found.end() - 1 for found in _TAG_TYPES_END.finditer(source)}
    if not ends:
        return []
    templates = [node for node in nodes(parse(language, source)) if node.type == "template_string"]
    spans = [_type_arguments(source, t.start_byte) for t in templates if t.start_byte in ends]
    return [span for span in spans if span]


def _type_arguments(source: bytes, end: int) -> Span | None:
    depth = 0
    for at in range(end - 1, max(source.rfind(b"`", 0, end), 0), -1):
        depth += source.startswith(b">", at) - source.startswith((b"<", b"=>"), at)
        if depth == 0 and source.startswith(b"<", at):
            return (at, end) if re.match(rb"[\w$)]", source[at - 1 : at]) else None
    return None


def _replace(pattern: re.Pattern[bytes], replacement: bytes, source: bytes) -> bytes:
    mended = bytearray(source)
    for found in pattern.finditer(source):
        padding = _NAME if replacement == _NAME else b" "
        mended[found.start(1) : found.end(1)] = replacement.ljust(len(found[1]), padding)
    return bytes(mended)


def _hide_ampersands(language: Language, source: bytes) -> bytes:
    """Hides each bare `&` in JSX from the parser.

    `|` is valid wherever `&` is, so the tree with it shows what is text.
    """
    if b"&" not in source:
        return source
    barred = source.replace(b"&", b"|")
    mended = bytearray(source)
    for node in nodes(parse(language, barred)):
        if node.type in ("jsx_text", "string_fragment"):
            mended[node.start_byte : node.end_byte] = barred[node.start_byte : node.end_byte]
    return bytes(mended)


def _end_members(language: Language, source: bytes) -> bytes:
    mended = bytearray(source)
    for found in _SIGNATURE.finditer(blank(source, comment_spans(parse(language, source)))):
        if source[found.start(1) : found.end(1)].isspace():
            mended[found.start(1)] = ord(";")
    return bytes(mended)
