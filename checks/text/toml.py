"""Reads a TOML file that people edit."""

import re
from bisect import bisect_left
from functools import partial, reduce
from operator import getitem
from typing import Any

import tomli
from pydantic import TypeAdapter

from flakewarden.checks.text.documents import (
    TOO_DEEP,
    KeyPath,
    T,
    refusal,
    syntax_refusal,
    validate,
)

_POSITION = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")


def read_toml(path: str, text: str, model: TypeAdapter[T]) -> T:
    """The text as its model, or BadInput that gives the line of the first fault."""
    return validate(path, model, _parse(path, text), partial(line_of, text))


def _parse(path: str, text: str) -> dict[str, Any]:
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        message, line, column = _POSITION.split(str(error))[:3]
        cause = f"this is not TOML ({message})"
        if message == "Invalid value":
            cause += "; text goes in quotes, and true and false are lower case"
        elif message.startswith(("Cannot overwrite", "Cannot declare")):
            cause = "this key or table is given twice"
        number = int(line or text.rstrip().count("\n") + 1)
        raise syntax_refusal(path, text, number, int(column or 1), cause) from error
    except (RecursionError, ValueError) as error:
        raise refusal(path, 1, TOO_DEEP) from error


def line_of(text: str, keys: KeyPath) -> int:
    """The line on which the key stands.

    tomli keeps no positions, so this finds the shortest start of the file with the key.
    """
    lines = text.split("\n")

    def reached_by(last: int) -> bool:
        for end in range(last, len(lines)):
            # A value that spans lines can only end on one that closes a bracket or a string.
            if end > last and not re.search(r"""([\]}]|"{3}|'{3})\s*(#|$)""", lines[end]):
                continue
            try:
                start: Any = tomli.loads("\n".join([*lines[: end + 1], ""]))
                reduce(getitem, keys, start)
            except tomli.TOMLDecodeError:
                continue
            except LookupError:
                return False
            return True
        return True

    first = bisect_left(range(len(lines)), True, key=reached_by)
    # Inside a list of inline tables, the key stands below the line that opens the list.
    name = next(key for key in reversed(keys) if isinstance(key, str))
    return next((at for at in range(first, len(lines)) if name in lines[at]), first) + 1
