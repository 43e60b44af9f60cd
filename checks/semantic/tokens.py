"""Reads any kind of file that Pygments knows as its tokens, without comments and layout."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, String, _TokenType, is_token_subtype

from flakewarden.checks.semantic.form import Form, Reading, TooLarge, decode, words_of

_MAX_BYTES = 500_000
# Pygments files these under comments.
_DIRECTIVES = (Comment.Preproc, Comment.PreprocFile, Comment.Hashbang)
_WORD_OR_MARK = re.compile(r"\w++|\S")

_Kind = Literal["code", "string", "comment"]


class Token(NamedTuple):
    kind: _Kind
    text: str
    line: int


def read(suffix: str, source: bytes) -> Reading:
    return reading_of(tokens_of(get_lexer_for_filename(f"file{suffix}"), source))


def tokens_of(lexer: Lexer, source: bytes) -> list[Token]:
    if len(source) > _MAX_BYTES:
        raise TooLarge(f"over {_MAX_BYTES:,} bytes")
    return list(_split(lexer, decode(source).rstrip("\n") + "\n"))


def reading_of(tokens: list[Token]) -> Reading:
    code = [Form(one.kind, text=one.text) for one in tokens if one.kind != "comment"]
    comments = words_of(one.text for one in tokens if one.kind == "comment")
    return Reading([Form("tokens", code).digest()] if code else [], comments=comments)


def _split(lexer: Lexer, text: str) -> Iterator[Token]:
    """Takes from the lexer only what is a comment or a string.

    Where it cuts the rest, and what it calls each piece, can depend on the layout. What it calls
    an error is often syntax that is newer than it, and is code like the rest.
    """
    line = 1
    for kind, pieces in groupby(lexer.get_tokens_unprocessed(text), lambda one: _kind(one[1])):
        whole = "".join(piece for _, _, piece in pieces)
        if kind == "code":
            for down, row in enumerate(whole.split("\n")):
                yield from (Token(kind, word, line + down) for word in _WORD_OR_MARK.findall(row))
        else:
            yield Token(kind, whole, line)
        line += whole.count("\n")


def _kind(type: _TokenType) -> _Kind:
    if is_token_subtype(type, String.Doc) or (
        is_token_subtype(type, Comment) and type not in _DIRECTIVES
    ):
        return "comment"
    return "string" if is_token_subtype(type, String) else "code"
