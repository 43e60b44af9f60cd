"""What a JSON text will take in memory, counted before any of it is built."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from flakewarden.checks.errors import BadInput
from flakewarden.checks.runs.upload import MAX_BYTES

# Python stores a whole string at the width of its widest character.
_WIDE = re.compile(rb"\\u(?!00)|[\xc4-\xf4]")
_WIDEST = re.compile(rb"\\u[dD][89abAB]|[\xf0-\xf4]")
_LONGEST_ESCAPE = 6
_LONGEST_STRING = 32 * 2**20
_PIECE = 2**18


class Size(NamedTuple):
    """The three counts that decide how much memory a JSON text takes once parsed."""

    bytes: int
    values: int
    containers: int  # lists and objects, each of which costs as much as a dozen values

    def exceeds(self, other: "Size") -> bool:
        return any(ours > theirs for ours, theirs in zip(self, other, strict=True))

    def plus(self, *others: "Size") -> "Size":
        return Size(*map(sum, zip(self, *others, strict=True)))


NOTHING = Size(0, 0, 0)
LIMIT = Size(bytes=MAX_BYTES, values=2_000_000, containers=120_000)


def measure(chunks: Iterable[bytes], limit: Size = LIMIT) -> Size:
    """The size of a JSON text, valid or not. Raises BadInput as soon as the limit is passed."""
    total = values = containers = 0
    held, inside, strings = b"", False, _Strings()
    for piece in (chunk[at : at + _PIECE] for chunk in chunks for at in _starts(chunk)):
        total += len(piece)
        text, held = (held + piece).replace(b"\\\\", b"__"), b""
        if (cut := text.rfind(b"\\", -_LONGEST_ESCAPE)) >= 0:  # it may end in the next piece
            text, held = text[:cut], text[cut:]
        parts = text.replace(b'\\"', b"__").split(b'"')
        syntax = b"".join(parts[inside::2])
        opened = syntax.count(b"[") + syntax.count(b"{")
        values, containers = values + syntax.count(b",") + opened, containers + opened
        ends_inside = inside == (len(parts) % 2 == 1)
        strings.add(parts[not inside :: 2], any_wide=_width(text) > 1, ends_inside=ends_inside)
        inside = ends_inside
        require(Size(total + strings.extra, values, containers), limit, is_wide=strings.extra > 0)
    return Size(total + strings.extra, values, containers)


def _starts(chunk: bytes) -> range:
    return range(0, len(chunk), _PIECE)


def size_of_string(written: bytes) -> int:
    return len(written) * _width(written)


def _width(text: bytes) -> int:
    if (text.isascii() and b"\\u" not in text) or not _WIDE.search(text):
        return 1
    return 4 if _WIDEST.search(text) else 2


class _Strings:
    """The bytes that wide strings take beyond their length. One may span many pieces."""

    def __init__(self) -> None:
        self._closed, self._length, self._width = 0, 0, 1

    @property
    def extra(self) -> int:
        return self._closed + self._length * (self._width - 1)

    def add(self, strings: list[bytes], *, any_wide: bool, ends_inside: bool) -> None:
        if not any_wide and len(strings) > 2:
            strings = [strings[0], strings[-1]]
        for number, string in enumerate(strings, 1):
            self._length += len(string)
            self._width = max(self._width, _width(string) if any_wide else 1)
            if self._length > _LONGEST_STRING:  # the parser holds one three times over
                raise BadInput(f"the JSON holds a string of over {_LONGEST_STRING >> 20} MiB")
            if number < len(strings) or not ends_inside:
                self._closed, self._length, self._width = self.extra, 0, 1


def require(size: Size, limit: Size, *, is_wide: bool = False) -> None:
    """Raises BadInput if the size is over the limit."""
    if size.values > limit.values:
        raise BadInput(f"the JSON holds more than {limit.values:,} values")
    if size.containers > limit.containers:
        raise BadInput(f"the JSON holds more than {limit.containers:,} lists and objects")
    if size.bytes > limit.bytes:
        how = ", with text outside Latin-1 counted two or four times" if is_wide else ""
        raise BadInput(f"the JSON is over {limit.bytes >> 20} MiB once decompressed{how}")
