"""The values of Python's numbers and strings, however they are spelled."""

import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from unicodedata import ucd_3_2_0  # the only version of Unicode that every interpreter has

from flakewarden.checks.semantic.form import Form
from flakewarden.checks.semantic.grammar import text_at

_OPENING = re.compile(rb"""([A-Za-z]*+)('''|\"\"\"|.)""")
_BYTE_ESCAPES = r"""([\n\\'"abfnrtv])|([0-7]{1,3})|(x[0-9a-fA-F]{2}"""
_BYTE_ESCAPE = re.compile(rf"\\(?:{_BYTE_ESCAPES}))")
_TEXT_ESCAPE = re.compile(
    rf"\\(?:{_BYTE_ESCAPES}|u[0-9a-fA-F]{{4}}|U[0-9a-fA-F]{{8}})|N\{{([\w -]++)\}})"
)
_LETTERS = {**dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True)), "\n": ""}
_LONGEST_NUMBER = 400


def number(form: Form) -> Form:
    text = form.text.lower().replace("_", "")
    with suppress(ValueError):
        if len(text) <= _LONGEST_NUMBER:
            is_whole = form.kind == "integer" and not text.endswith("j")
            text = hex(int(text, 0)) if is_whole else repr(complex(text)) + "j" * ("j" in text)
    return Form("number", text=text)


def identifier(form: Form) -> Form:
    return (
        form
        if form.text.isascii()
        else Form(form.kind, text=ucd_3_2_0.normalize("NFKC", form.text))
    )


def string(source: bytes, form: Form) -> Form:
    opening = _OPENING.match(source, form.start)
    assert opening is not None
    prefix, start, end = opening[1].decode().lower(), opening.end(), form.end - len(opening[2])
    kind = "bytes" if "b" in prefix else "template" if "t" in prefix else "string"
    return _joined(kind, _pieces(source, form, start, end, prefix))


def concatenated(form: Form) -> Form:
    return _joined(form.parts[0].kind, (piece for part in form.parts for piece in part.parts))


def _pieces(source: bytes, form: Form, start: int, end: int, prefix: str) -> list[Form]:
    """The text and the fields of a string, or of a field's format."""
    pieces = []
    for part in form.parts:
        if part.kind in ("interpolation", "format_expression"):
            pieces.append(_text(text_at(source, (start, part.start)), prefix))
            pieces += _field(source, part, prefix)
            start = part.end
    return [*pieces, _text(text_at(source, (start, end)), prefix)]


def _field(source: bytes, form: Form, prefix: str) -> list[Form]:
    conversion, layout = form.part("type_conversion"), form.part("format_specifier")
    value, echo = form.parts[0], ""
    if form.has("="):  # f"{a=}" is f"a={a!r}"
        after = conversion or layout
        echo = text_at(source, (form.start + 1, after.start if after else form.end - 1))
    how = conversion.text if conversion else "!r" * bool(echo and not layout)
    # The format runs to the closing brace, whatever the grammar leaves out of it.
    shape = _pieces(source, layout, layout.start + 1, form.end - 1, prefix) if layout else []
    return [Form("text", text=echo), Form("field", [value, _joined("format", shape)], how)]


def _text(spelled: str, prefix: str) -> Form:
    if "f" in prefix or "t" in prefix:
        spelled = spelled.replace("{{", "{").replace("}}", "}")
    if "r" not in prefix:
        spelled = (_BYTE_ESCAPE if "b" in prefix else _TEXT_ESCAPE).sub(_character, spelled)
    return Form("text", text=spelled)


def _character(escape: re.Match[str]) -> str:
    letter, octal, code, *name = escape.groups()
    if letter:
        return _LETTERS.get(letter, letter)
    if octal or code:
        return chr(min(int(octal, 8) if octal else int(code[1:], 16), sys.maxunicode))
    with suppress(KeyError):
        if len(found := ucd_3_2_0.lookup(name[0])) == 1 and ucd_3_2_0.category(found) != "Cn":
            return found
    return escape[0].upper()


def _joined(kind: str, pieces: Iterable[Form]) -> Form:
    parts: list[Form] = []
    for is_text, run in groupby(pieces, lambda piece: piece.kind == "text"):
        if not is_text:
            parts += run
        elif text := "".join(piece.text for piece in run):
            parts.append(Form("text", text=text))
    return Form(kind, parts)
