"""Python that the grammar refuses or misreads, spelled so that it does not. Offsets stay."""

import re

from tree_sitter import Node

from flakewarden.checks.semantic.grammar import Span

_IN_CODE = re.compile(
    rb"(?P<comment>#[^\n]*+)"
    rb"|(?P<prefix>\b(?i:r?[ft]|[ft]r))?(?P<quote>'''|\"\"\"|['\"])"
    rb"|(?P<generic>\b(?:def|class|type)[ \t]++[\w\x80-\xff]++[ \t]*+\[)"
    rb"|(?P<name>\b(?:print|exec|type(?![ \t]++[\w\x80-\xff]++[ \t]*+=))\b)"
    rb"|\blazy[ \t](?=[ \t]*+(?:import|from)\b)|\bfor\b"
    rb"|\\?\n|[=!<>]=|[()\[\]{}:=]"
)
_IN_STRING = re.compile(rb"\\[^{}]|\{\{|[{}]|'''|\"\"\"|['\"]")
_IN_FORMAT = re.compile(rb"[{}]")
_UNPACKING = re.compile(rb"\s*+\*\*")
_ANNOTATION = re.compile(rb"(?:(?<=\w):|->)[ \t]*+\w++\[([^\n]{1,200}?\])")
# What may be open, besides a bracket or a quote.
_FIELD, _FORMAT, _TYPE_PARAMETERS = b"field", b"format", b"type parameters"


def mended(source: bytes) -> tuple[bytes, list[Span]]:
    """What to parse, and where the comments were."""
    mender = _Mender(source)
    mender.run()
    return bytes(mender.parsable), mender.comments


def without_slices_in_types(parsable: bytes, root: Node) -> bytes:
    """For a second try: the grammar has no `a: float[:, :]`, and takes names in their place."""

    def respelled(found: re.Match[bytes]) -> bytes:
        node = root.descendant_for_byte_range(*found.span())
        inside = found[1].replace(b":", b"_") if node and node.has_error else found[1]
        return found[0].removesuffix(found[1]) + inside

    return _ANNOTATION.sub(respelled, parsable)


class _Mender:
    def __init__(self, source: bytes) -> None:
        self.parsable = bytearray(source)
        self.comments: list[Span] = []
        self._source, self._at = source, 0
        self._open: list[tuple[bytes, int]] = [(b"", 0)]  # each with where its inside starts

    def run(self) -> None:
        while True:
            within = self._open[-1][0]
            if within == _FORMAT:
                pattern, take = _IN_FORMAT, self._take_format
            elif within.endswith((b"'", b'"')):
                pattern, take = _IN_STRING, self._take_string
            else:
                pattern, take = _IN_CODE, self._take_code
            if not (found := pattern.search(self._source, self._at)):
                return
            self._at = found.end()
            take(found, within)

    def _take_string(self, found: re.Match[bytes], within: bytes) -> None:
        if found[0].startswith(quote := within.removeprefix(b"f")):
            self._at = found.start() + len(quote)
            self._open.pop()
        elif found[0] == b"{" and within != quote:
            self._open.append((_FIELD, self._at))

    def _take_format(self, found: re.Match[bytes], within: bytes) -> None:
        if found[0] == b"{":
            self._open.append((_FIELD, self._at))
        else:
            self._open.pop()

    def _take_code(self, found: re.Match[bytes], within: bytes) -> None:
        text = found[0]
        if found["quote"]:
            self._open.append((b"f" * bool(found["prefix"]) + found["quote"], self._at))
        elif found["generic"] or text in (b"(", b"[", b"{"):
            self._open.append((_TYPE_PARAMETERS if found["generic"] else text, self._at))
        elif text in (b")", b"]", b"}") and within:
            self._open.pop()
        elif text == b":" and within == _FIELD:
            self._open[-1] = _FORMAT, self._at
            if self._source.startswith(b"=", self._at):  # an alignment, and no walrus
                self._put(self._at, b">")
        else:
            self._mend(found, within)

    def _mend(self, found: re.Match[bytes], within: bytes) -> None:
        text, start = found[0], found.start()
        if found["comment"]:
            self.comments.append(found.span())
        # The grammar ends a block at a comment, or a line in brackets, that is less indented.
        if found["comment"] or (within and text.endswith(b"\n")):
            self._put(start, b" " * len(text))
        elif found["name"]:  # `type(a).b = 1` is no alias, and `print (a), b` no statement
            self._put(start, b"_")
        elif text == b"=" and within == _TYPE_PARAMETERS:  # a default
            self._put(start, b",")
        elif text.startswith(b"lazy"):
            self._put(start, b"lazy;")
        elif text == b"for" and within == b"{":  # {**a for a in b}
            if stars := _UNPACKING.match(self._source, self._open[-1][1]):
                self._put(stars.end() - 2, b"_:")
            self._open[-1] = b"(", start

    def _put(self, start: int, text: bytes) -> None:
        self.parsable[start : start + len(text)] = text
