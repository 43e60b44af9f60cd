"""Users' regular expressions, globs and boolean expressions. None means "cannot be told"."""

import re
from collections.abc import Callable
from functools import lru_cache
from posixpath import normpath
from typing import Annotated

from pydantic import StringConstraints, TypeAdapter
from pydantic_core import SchemaError

_LONGEST = 2_000
_ALL_BUT = re.compile(r"(\(\?i\))?\^(?:\(\?!(.*)\)(?:\.[*+]\$?)?|\((?:\?:)?\(\?!(.*)\)\.\)[*+]\$)")
_GLOB = re.compile(r"\*\*/|/\*\*$|\*\*|[?*+@!]\(|\[[^\]]+\]|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "/**": "(?:/.*)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_WORD = re.compile(r"\w+\((?:/(?:[^/\\]|\\.)*/|[^()]*)\)|&&|\|\||[()!&|]|[^\s()!&|]+")


def search(pattern: str, text: str) -> bool | None:
    if len(pattern) > _LONGEST:
        return None
    if negated := _ALL_BUT.fullmatch(pattern):  # the one common use of a look-ahead
        flags, at_start, anywhere = negated.groups("")
        return _not(search(flags + (f"^(?:{at_start})" if at_start else anywhere), text))
    adapter = _compiled(pattern)
    return adapter.validator.isinstance_python(text) if adapter else None


@lru_cache(256)
def _compiled(pattern: str) -> TypeAdapter[str] | None:
    # Anyone can put a pattern in a pull request. Unlike `re`, this engine takes linear time.
    try:
        return TypeAdapter(Annotated[str, StringConstraints(pattern=pattern)])
    except (SchemaError, UnicodeError):
        return None


def glob(pattern: str, path: str, *, deep: bool = False) -> bool | None:
    """Whether it fits the path or a folder of it, from any folder on. If `deep`, `*` takes `/`."""
    pieces, closers = [], []
    for token in _GLOB.findall(normpath(pattern).lstrip("/")):
        if token == "!(":
            return None
        if token == "{" or (token.endswith("(") and len(token) == 2):
            pieces.append("(?:")
            closers.append(")" + token[0].strip("{@"))
        elif closers and token in ",|})":
            pieces.append("|" if token in ",|" else closers.pop())
        elif token.startswith("[") and len(token) > 2:
            pieces.append(token.replace("[!", "[^"))
        else:
            pieces.append(
                ".*" if deep and token == "*" else _WILDCARDS.get(token, re.escape(token))
            )
    return search(f"(?:^|/){''.join(pieces)}(?:/|$)", path)


def under(place: str, path: str) -> bool:
    """Whether the path is this file or in this folder. Where a command starts is not known."""
    place = normpath(place).strip("/")
    return place == "." or f"/{place}/" in f"/{path}/"


def holds(expression: str, atom: Callable[[str], bool | None]) -> bool | None:
    """The value of an expression of pytest, nextest, JUnit or a Go build constraint."""
    words = _WORD.findall(expression)[::-1] if len(expression) <= _LONGEST else []

    def takes(*operators: str) -> str:
        return str(words.pop()) if words and words[-1] in operators else ""

    def either() -> bool | None:
        values = [both()]
        while takes("or", "||", "|", "+"):
            values.append(both())
        return _any(values)

    def both() -> bool | None:
        misses = [_not(single())]
        while operator := takes("and", "&&", "&", "-"):
            misses.append(single() if operator == "-" else _not(single()))
        return _not(_any(misses))

    def single() -> bool | None:
        if takes("not", "!"):
            return _not(single())
        if takes("("):
            value = either()
            return value if takes(")") else None
        return atom(words.pop()) if words else None

    try:
        value = either()
    except RecursionError:
        return None
    return None if words else value


def _not(value: bool | None) -> bool | None:
    return None if value is None else not value


def _any(values: list[bool | None]) -> bool | None:
    return True if True in values else None if None in values else False
