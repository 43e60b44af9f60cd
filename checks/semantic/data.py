"""Reads JSON and TOML as their canonical values."""

import json
import re
from decimal import Decimal
from typing import NoReturn

import tomli

from flakewarden.checks.semantic.form import DoesNotParse, Form, Reading, TooLarge, decode, words_of

# An unclosed string or comment matches too, so that no text is scanned twice.
_STRING = r'"(?>[^"\\\n]|\\.)*+"?'
_SLASH_COMMENT = re.compile(rf"({_STRING})|(//.*|/\*(?s:.*?)(?:\*/|\Z))")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")
_HASH_COMMENT = re.compile(rf"{_STRING}|'[^'\n]*+'|#(.*)")
# The parser's time and memory grow with the square of a key's length.
_MAX_KEY_PARTS = 100
_MAX_DEPTH = 200  # less than any interpreter's own limit
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?>[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(rf"(?:\.{_KEY_PART}){{{_MAX_KEY_PARTS}}}")


def read_json(source: bytes) -> Reading:
    return Reading([_form(_json(decode(source))).digest()])


def read_json_with_comments(source: bytes) -> Reading:
    text = decode(source)
    comments = words_of(comment for _, comment in _SLASH_COMMENT.findall(text))
    return Reading([_form(parse_json_with_comments(text)).digest()], comments=comments)


def parse_json_with_comments(text: str) -> object:
    text = _SLASH_COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
    return _json(_TRAILING_COMMA.sub(r"\1", text))


def read_toml(source: bytes) -> Reading:
    text = decode(source)
    table = parse_toml(text)
    return Reading([_form(table).digest()] if table else [], comments=hash_comments(text))


def parse_toml(text: str) -> dict[str, object]:
    if _LONG_KEY.search(text):
        raise TooLarge(f"a key has over {_MAX_KEY_PARTS} parts")
    try:
        return tomli.loads(text)
    except ValueError as error:
        line = re.search(r"\(at (line \d+), column \d+\)$", str(error))
        raise DoesNotParse(line[1] if line else "at its end") from error


def hash_comments(text: str) -> list[str]:
    return words_of(_HASH_COMMENT.findall(text))


def _json(text: str) -> object:
    try:
        return json.loads(text, parse_int=Decimal, parse_float=Decimal, parse_constant=_refuse)
    except json.JSONDecodeError as error:
        raise DoesNotParse(f"line {error.lineno}") from error
    except ArithmeticError as error:
        raise TooLarge("a number is out of range") from error


def _refuse(constant: str) -> NoReturn:
    raise DoesNotParse(f"JSON has no {constant}")


def _form(value: object, depth: int = 0) -> Form:
    if depth > _MAX_DEPTH:
        raise TooLarge("nested too deeply")
    match value:
        case dict():
            keys = [Form("key", [_form(value[key], depth + 1)], key) for key in sorted(value)]
            return Form("table", keys)
        case list():
            return Form("array", [_form(item, depth + 1) for item in value])
        case Decimal():
            return Form("number", text=_exact(value))
        case int():
            return Form(type(value).__name__, text=hex(value))
    return Form(type(value).__name__, text=str(value))


def _exact(number: Decimal) -> str:
    """One spelling for a number's exact value. Decimal.normalize would round a long one."""
    sign, digits, _ = number.as_tuple()
    return f"{sign} {''.join(map(str, digits)).rstrip('0')} {number.adjusted()}" if number else "0"
