"""Finds, in the bytes of a JUnit file, empty cases that repeat one but for their name and time.

They are most of a large report, and parsing each would take most of the time. Only the first is
parsed. The others are its bytes with plain text in two places, so they are well-formed if it is.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from flakewarden.checks.reports.model import BEFORE_NAME

_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}
# Printable ASCII but for `"&<`. It reads alike in every encoding in which this finds a case.
_PLAIN = rb"[ !#-%'-;=-~]*+"
_PLAIN_NAME = rb"%b(?:(?:%b)%b)*" % (_PLAIN, "|".join(_ENTITIES).encode(), _PLAIN)
_OTHERS = rb'(?: (?!name=|time=)\w+="[ !#-<>-~]*+")*'  # with no `=`, to be taken for a name's
_ALIKE = re.compile(
    rb'(<testcase%b name=")[^"]*+("%b time=")[^"]*+("%b(?: ?/>|>\s*+</testcase>))'
    rb"(?P<followers>(?:[ \t\r\n]*+\1%b\2[\d.]*+\3)+)" % (_OTHERS, _OTHERS, _OTHERS, _PLAIN_NAME)
)
_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))
_NAME = re.compile(rb' name="([^"]*+)')


class Alike(NamedTuple):
    """A case and its followers, by their places in a chunk."""

    start: int
    followers_start: int
    followers: str  # as an entry holds them
    blanked: bytes  # in their place, so that an error further on keeps its line and column


def alike_in(chunk: bytes) -> Iterator[Alike]:
    for found in _ALIKE.finditer(chunk):
        start, end = found.span("followers")
        names = BEFORE_NAME.encode().join([b"", *_NAME.findall(chunk, start, end)]).decode()
        for entity, character in _ENTITIES.items() if "&" in names else ():
            names = names.replace(entity, character)
        yield Alike(found.start(), start, names, chunk[start:end].translate(_BLANKS))
