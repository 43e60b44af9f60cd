"""A file's tokens, with a lexer of Pygments to tell comments and strings from the rest."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from pygments.lexer import Lexer
from pygments.token import Comment, String, _TokenType, is_token_subtype

from flakewarden.checks.semantic.form import Form, Reading, TooLarge, words_of

_MAX_BYTES = 500_000
# Pygments files these under comments.
_DIRECTIVES = (Comment.Preproc, Comment.PreprocFile, Comment.Hashbang)
_WORD_OR_MARK = re.compile(r"\w++|\S")
_IN_A_DIRECTIVE = re.compile(r'"(?>[^"\\\n]|\\.)*+"|\w++|\S')

_Kind = Literal["code", "directive", "string", "comment"]


class Token(NamedTuple):
    kind: _Kind
    text: str
    line: int
    gap: str = ""  # the layout since the last token that is no comment


def text_of(source: bytes) -> str:
    """With LF line ends. Bytes that are not UTF-8 stay different from each other."""
    if source.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        text = source.decode("utf-16", "backslashreplace")
    else:
        text = source.decode("utf-8-sig", "backslashreplace")
    return re.sub(r"\r\n?", "\n", text).rstrip("\n") + "\n"


def check_size(source: bytes) -> None:
    if len(source) > _MAX_BYTES:
        raise TooLarge(f"over {_MAX_BYTES:,} bytes")


def tokens_of(lexer: Lexer, text: str) -> Iterator[Token]:
    """Takes from the lexer only what is a comment or a string.

    Where it cuts the rest, and what it calls each piece, can depend on the layout. What it calls
    an error is often syntax that is newer than it, and is code like the rest.
    """
    line, gap = 1, ""
    for kind, pieces in groupby(lexer.get_tokens_unprocessed(text), lambda one: _kind(one[1])):
        whole = "".join(piece for _, _, piece in pieces)
        if kind == "comment":
            yield Token(kind, whole, line)
            gap += "\n" if "\n" in whole else " "
            line += whole.count("\n")
        elif kind == "string":
            if whole:
                yield Token(kind, whole, line, gap)
                line, gap = line + whole.count("\n"), ""
        else:
            end = 0
            for word in (_WORD_OR_MARK if kind == "code" else _IN_A_DIRECTIVE).finditer(whole):
                between, end = whole[end : word.start()], word.end()
                line += between.count("\n")
                yield Token(kind, word[0], line, gap + between)
                gap = ""
            line, gap = line + whole.count("\n", end), gap + whole[end:]


def reading_of(code: Iterable[str], comments: Iterable[str]) -> Reading:
    words = [Form("token", text=word) for word in code]
    return Reading([Form("tokens", words).digest()] if words else [], comments=words_of(comments))


def _kind(type: _TokenType) -> _Kind:
    if type in _DIRECTIVES:
        return "directive"
    if is_token_subtype(type, String.Doc) or is_token_subtype(type, Comment):
        return "comment"
    return "string" if is_token_subtype(type, String) else "code"
