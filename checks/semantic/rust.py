"""Reads Rust as its tokens."""

import re
from collections.abc import Iterator
from typing import Any, ClassVar

from pygments.lexer import inherit
from pygments.lexers.rust import RustLexer
from pygments.token import Name, Punctuation, String

from flakewarden.checks.semantic.form import DoesNotParse, Reading
from flakewarden.checks.semantic.tokens import Token, check_size, reading_of, text_of, tokens_of

_CLOSED_BY = {"(": ")", "[": "]", "{": "}"}
_ENDS_A_LIST = {")", "]", "}", ">", ";", ","}
_JUMPS = {"return", "break", "continue"}  # rustfmt ends them with a semicolon in a block
_ESCAPE = re.compile(r"\\\n\s*+|(\\.)")


class _Lexer(RustLexer):
    """Pygments' lexer, kept out of the states in which it takes a quote for the wrong thing.

    It has no comments or raw strings in an attribute, and reads `c: '"'` as a lifetime.
    """

    tokens: ClassVar[dict[str, list[Any]]] = {
        "base": [
            (r'(?s)[bc]?r(#*+)".*?(?:"\1|\Z)', String),
            (r"(?!b['\"])\w++", Name),
            (r"[:#$]|->", Punctuation),
            inherit,
        ]
    }


def lex(source: bytes) -> list[Token]:
    check_size(source)
    return [*tokens_of(_Lexer(), text_of(source))]


def read(source: bytes) -> Reading:
    tokens = lex(source)
    code = _without_wrapping([one for one in tokens if one.kind != "comment"])
    # rustfmt adds a last comma to a list that it breaks into lines.
    kept = [
        _on_one_line(one).text
        for one, after in zip(code, [*(one.text for one in code), ""][1:], strict=True)
        if one.text != "," or after not in _ENDS_A_LIST
    ]
    return reading_of(kept, (one.text for one in tokens if one.kind == "comment"))


def _without_wrapping(code: list[Token]) -> list[Token]:
    """Drops the braces that rustfmt puts round a long expression in a closure or a match arm."""
    kept: dict[int, Token] = dict(enumerate(code))
    for start, end in _blocks_of_one_expression(code):
        before = "".join(one.text for one in code[max(start - 2, 0) : start])
        if before == "=>":
            del kept[start]
            kept[end] = code[end]._replace(text=",")
            if code[end - 1].text == ";":
                del kept[end - 1]
        elif before.endswith("|"):
            del kept[start], kept[end]
    return list(kept.values())


def _blocks_of_one_expression(code: list[Token]) -> Iterator[tuple[int, int]]:
    """Where their braces are. Brackets pair up in all Rust, even in a macro."""
    opened: list[int] = []
    with_statements: set[int] = set()
    for at, one in enumerate(code):
        if one.text in _CLOSED_BY:
            opened.append(at)
        elif one.text == ";" and opened and code[opened[-1] + 1].text not in _JUMPS:
            with_statements.add(opened[-1])
        elif one.text in _CLOSED_BY.values():
            if not opened or _CLOSED_BY[code[start := opened.pop()].text] != one.text:
                raise DoesNotParse(f"near line {one.line}")
            if one.text == "}" and start not in with_statements and at > start + 1:
                yield start, at
    if opened:
        raise DoesNotParse(f"near line {code[opened[-1]].line}")


def _on_one_line(token: Token) -> Token:
    """A string that is not raw goes on after a backslash, past the next line's indentation."""
    if token.text.startswith(('"', 'b"')):
        return token._replace(text=_ESCAPE.sub(r"\1", token.text))
    return token
