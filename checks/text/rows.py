"""The JSON that the lease file and the decision file share: one key that holds a list of rows."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator, ConfigDict, TypeAdapter

from flakewarden.checks.text.documents import (
    TOO_DEEP,
    KeyPath,
    decode,
    refusal,
    shown,
    syntax_refusal,
    validate,
)

T = TypeVar("T")

MAX_BYTES = 5_000_000
NO_OTHER_KEYS = ConfigDict(extra="forbid")

_TOKEN = re.compile(r'"(?>[^"\\]++|\\.)*+"|[{}\[\],:\n]|[^\s"{}\[\],:]+')


def read_day(value: object) -> date:
    written = str(value).strip()
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", written):
        raise ValueError(f"should be a date written YYYY-MM-DD; it is {shown(value)}")
    try:
        return date.fromisoformat(written)
    except ValueError:
        raise ValueError(f"is {written}, which is no day of the calendar (YYYY-MM-DD)") from None


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty")
    return text


Day = Annotated[date, BeforeValidator(read_day)]
Filled = Annotated[str, AfterValidator(_filled)]


def read_rows(
    path: str, key: str, model: TypeAdapter[T], data: bytes
) -> tuple[T, Callable[[KeyPath], int]]:
    """The file's content, and a way to find the line of anything in it."""
    text = decode(path, data, json.detect_encoding(data), MAX_BYTES)
    if not text.strip():
        raise refusal(path, 1, f'the file is empty; for no {key}, write {{"{key}": []}}')
    value = _parse(path, text)
    if not isinstance(value, dict):
        raise refusal(path, 1, f'the rows belong inside {{"{key}": [...]}}')
    lines: dict[KeyPath, int] = {(): 1}
    for keys, line in _entries(text):
        if keys in lines:
            cause = f"the key {shown(keys[-1])} is given twice, first on line {lines[keys]}"
            raise refusal(path, line, cause)
        lines[keys] = line
    return validate(path, model, value, lines.__getitem__), lines.__getitem__


def write_json(value: Mapping[str, object]) -> bytes:
    text = json.dumps(value, indent=2, ensure_ascii=False, default=date.isoformat)
    return f"{text}\n".encode(errors="backslashreplace")


def _parse(path: str, text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        before, after = text[: error.pos].rstrip(), text[error.pos :]
        line, cause = error.lineno, f"this is not JSON ({error.msg}: column {error.colno})"
        if after.startswith(("//", "/*", "#")):
            cause = "JSON has no comments; put the remark in the row's reason"
        elif after.startswith("'"):
            cause = 'JSON takes double quotes ("), not single ones'
        # Python 3.13 points at a trailing comma, and earlier versions at the bracket after it.
        elif comma := re.match(r",\s*[\]}]", after) or re.match(r",[\]}]", before[-1:] + after):
            at = error.pos if after.startswith(comma[0]) else len(before)
            line, cause = text.count("\n", 0, at) + 1, "remove the trailing comma"
        raise syntax_refusal(path, text, line, error.colno, cause) from error
    except (RecursionError, ValueError) as error:
        raise refusal(path, 1, TOO_DEEP) from error


def _entries(text: str) -> Iterator[tuple[KeyPath, int]]:
    """Each key and list item of valid JSON, with its line. `json` reports neither."""
    keys: list[str | int] = []
    line, starts_entry = 1, False
    for token in _TOKEN.findall(text):
        if token == "\n":
            line += 1
            continue
        if token in ("}", "]"):
            keys.pop()
        elif starts_entry:
            keys[-1] = keys[-1] + 1 if isinstance(keys[-1], int) else json.loads(token)
            yield tuple(keys), line
        if token in ("{", "["):
            keys.append("" if token == "{" else -1)
        starts_entry = token in ("{", "[", ",")
