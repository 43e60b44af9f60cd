"""Reads settings and lock files, whose lines are their statements."""

import hashlib
import io
import re
from collections.abc import Iterator

from flakewarden.checks.semantic.form import Reading
from flakewarden.checks.semantic.tokens import reading_of, text_of

# An unclosed string matches too, so that no text is scanned twice.
_QUOTED = r""""(?>[^"\\\n]|\\.)*+"?|'[^'\n]*+'"""
_WORD = re.compile(rf"(?>{_QUOTED}|\S)++")
# Each finds a comment, or else a string in which there is none.
_HASH = re.compile(rf"{_QUOTED}|(?<!\S)(#.*)")
_SLASHES = re.compile(rf"{_QUOTED}|(?<!\S)(//.*)")
_IN_MAKE = re.compile(rf"{_QUOTED}|\\#|((?<![^\s@])#.*)")
_IN_PROPERTIES = re.compile(r"^[ \t]*+([#!].*)", re.MULTILINE)
# Not a value such as `#fff`, nor the marker of a requirement.
_IN_INI = re.compile(
    rf"{_QUOTED}|=[ \t]*+#\w|(?<!\S)(#.*|;(?![ \t]*+(?:python|sys|platform|os)_).*)"
)
_CONTINUATION = re.compile(r"\\\n[ \t]*+")
_SETTING = re.compile(r"([^=:]*+)[=:](.*)")
_MAKE_OPERATOR = re.compile(r"(?:::?|[?+!])?=|::?")


def read_words(source: bytes) -> Reading:
    lines, comments = _lines(source, _HASH)
    return reading_of(map(_spaced, lines), comments)


def read_go_module(source: bytes) -> Reading:
    lines, comments = _lines(source, _SLASHES)
    return reading_of(map(_spaced, lines), comments)


def read_requirements(source: bytes) -> Reading:
    lines, comments = _lines(source, _HASH)
    return reading_of(("".join(line.split()) for line in lines), comments)


def read_properties(source: bytes) -> Reading:
    lines, comments = _lines(source, _IN_PROPERTIES, joint="")
    return reading_of(map(_setting, lines), comments)


def read_ini(source: bytes) -> Reading:
    lines, comments = _lines(source, _IN_INI)
    return reading_of(_ini_settings(lines), comments)


def read_makefile(source: bytes) -> Reading:
    lines, comments = _lines(source, _IN_MAKE)
    return reading_of(map(_make_line, lines), comments)


def read_lock(source: bytes) -> Reading:
    """A tool wrote it, so no space in it means anything. It is read at any size."""
    digest, comments, has_code = hashlib.sha256(), [], False
    for line in io.BytesIO(source.removeprefix(b"\xef\xbb\xbf")):
        if (packed := b"".join(line.split())).startswith(b"#"):
            comments.append(packed.decode(errors="replace"))
        elif packed:
            digest.update(packed)
            has_code = True
    return Reading([digest.digest()] * has_code, comments=comments)


def _lines(
    source: bytes, comment: re.Pattern[str], joint: str = " "
) -> tuple[list[str], list[str]]:
    """The lines that hold something, with continued ones joined, and the comments."""
    text = text_of(source)
    code = comment.sub(lambda found: "" if found[1] else found[0], text)
    lines = _CONTINUATION.sub(joint, code).split("\n")
    return [line for line in lines if line.strip()], comment.findall(text)


def _spaced(line: str) -> str:
    return " ".join(_WORD.findall(line))


def _setting(line: str) -> str:
    found = _SETTING.match(line)
    return f"{found[1].strip()}={found[2].strip()}" if found else line.strip()


def _ini_settings(lines: list[str]) -> Iterator[str]:
    """A line that is indented further than its key goes on with that key's value."""
    key_column = None
    for line in lines:
        column = len(line) - len(line.lstrip())
        if key_column is not None and column > key_column:
            yield f" {_spaced(line)}"
        else:
            key_column = None if line.lstrip().startswith("[") else column
            yield _spaced(_setting(line))


def _make_line(line: str) -> str:
    if line.startswith("\t"):  # a recipe
        return f"\t{_spaced(line)}"
    return _spaced(_MAKE_OPERATOR.sub(r" \g<0> ", line, count=1))
