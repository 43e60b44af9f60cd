"""Splits source code or a printed value, outside its strings and brackets."""

import re
from collections.abc import Sequence

STRING = r"""(?>'(?>[^'\\]++|\\.)*+'|"(?>[^"\\]++|\\.)*+")"""


def split(text: str, separators: Sequence[str]) -> list[str]:
    """The parts, with the separators between them. A bracket that this text did not open ends it.

    Where two separators start alike, the longer has to come first.
    """
    tokens = "|".join(map(re.escape, separators))
    parts: list[str] = []
    start = depth = 0
    for found in re.finditer(rf"{STRING}|([(\[{{])|([)\]}}])|({tokens})", text):
        if found[2] and not depth:
            return [*parts, text[start : found.start()]]
        depth += bool(found[1]) - bool(found[2])
        if found[3] and not depth:
            parts += [text[start : found.start()], found[3]]
            start = found.end()
    return [*parts, text[start:]]
