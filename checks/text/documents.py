"""Checks a file that people edit against its model, and says on which line it is wrong."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from flakewarden.checks.errors import BadInput

T = TypeVar("T")
KeyPath = tuple[str | int, ...]

_UNKNOWN_KEY = ("extra_forbidden", "unexpected_keyword_argument")
TOO_DEEP = "a value is too deeply nested, or a number too long"
_TABLE = "should hold keys with their values"
_EXPECTED = {
    "bool_type": "should be true or false, without quotes",
    "int_type": "should be a whole number, without quotes",
    "string_type": "should be text in double quotes",
    "tuple_type": "should be a list in square brackets",
    "dict_type": _TABLE,
    "model_type": _TABLE,
    "dataclass_type": _TABLE,
}
_STRAYS = {
    "“”‘’": 'curly quotes are not allowed; type straight ones (")',
    "`": "backticks are Markdown, and no part of the file; remove them",
    "\r": "a line ends in a lone carriage return; save the file with LF or CRLF line ends",
    "\u00a0": "a no-break space is not allowed; type an ordinary space",
}


def refusal(path: str, line: int, cause: str) -> BadInput:
    return BadInput(f"{path}, line {line}: {cause}")


def shown(value: object) -> str:
    """Someone's text as part of a one-line message."""
    text = repr(value)
    return text if len(text) <= 200 else f"{text[:200]}..."


def nearest(word: str, choices: Iterable[str]) -> str:
    return get_close_matches(word[:100].lower(), list(choices), n=1, cutoff=0)[0]


def decode(path: str, data: bytes, encoding: str, max_bytes: int) -> str:
    if len(data) > max_bytes:
        raise BadInput(f"{path} has {len(data):,} bytes, and the limit is {max_bytes:,}")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise refusal(path, line, "this is not UTF-8 text; save the file as UTF-8") from error


def syntax_refusal(path: str, text: str, line: int, column: int, cause: str) -> BadInput:
    """The error for a file that does not parse.

    It prefers what a merge or a word processor left behind to the parser's own account.
    """
    lines = text.replace("\r\n", "\n").split("\n")
    for number, content in enumerate(lines, 1):
        if content.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            return refusal(path, number, "a merge-conflict marker is left; finish the merge")
    found = set(lines[line - 1][column - 1 : column])
    strays = (advice for characters, advice in _STRAYS.items() if found & set(characters))
    return refusal(path, line, next(strays, cause))


def validate(
    path: str, model: TypeAdapter[T], value: object, line_of: Callable[[KeyPath], int]
) -> T:
    """The value as its model, or BadInput that gives the line of the first fault."""
    try:
        return model.validate_python(value)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the better thing to report.
        first = min(error.errors(), key=lambda found: found["type"] not in _UNKNOWN_KEY)
        keys = first["loc"][:-1] if first["type"] == "missing" else first["loc"]
        raise refusal(path, line_of(keys), _cause(first, model.json_schema())) from error


def _cause(error: ErrorDetails, schema: dict[str, Any]) -> str:
    keys = error["loc"]
    if error["type"] in _UNKNOWN_KEY:
        return _unknown_key(keys, schema)
    name = next((shown(key) for key in reversed(keys) if isinstance(key, str)), "the file")
    if keys and isinstance(keys[-1], int):
        name = f"an entry of {name}"
    if error["type"] == "missing":
        return f"{name} is missing"
    if error["type"] == "value_error":
        return f"{name} {error['ctx']['error']}"
    expected = _EXPECTED.get(error["type"], error["msg"].partition(" ")[2])
    return f"{name} {expected}; it is {shown(error['input'])}"


def _unknown_key(keys: KeyPath, schema: dict[str, Any]) -> str:
    node = schema
    for key in keys[:-1]:
        named = node.get("properties", {}).get(key)
        node = named or node.get("items") or node["additionalProperties"]
        node = node.get("anyOf", [node])[0]  # a table that may be left out
        if "$ref" in node:
            node = schema["$defs"][node["$ref"].rpartition("/")[2]]
    unknown = str(keys[-1])
    if unknown in schema["properties"]:
        return f"{unknown!r} belongs at the top level of the file, before any table"
    return f"unknown key {shown(unknown)}; the nearest is {nearest(unknown, node['properties'])!r}"
