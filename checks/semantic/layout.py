"""The ways in which languages give meaning to layout. Each turns tokens into those that count."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from flakewarden.checks.semantic.tokens import Token

_OPENS, _CLOSES = {"(", "[", "{"}, {")", "]", "}"}
_NOTHING = Token("code", "", 0)
# After one of these, or before one of those, a line's end changes nothing.
_LEADS_ON = {
    "else",
    "do",
    "then",
    "begin",
    "try",
    "finally",
    "ensure",
    "in",
    "and",
    "or",
}
_GOES_ON = {"else", "elsif", "end", "then", "catch", "finally", "rescue", "when", "do", "extends"}
_STARTS_OR_CONTINUES = {"(", "[", "-", "+"}


def free(tokens: Sequence[Token]) -> Iterator[str]:
    """Layout means nothing. Nor does the comma that a formatter adds to a list's last line."""
    for token, after in pairwise([*tokens, _NOTHING]):
        if not _is_last_comma(token, after):
            yield token.text


def preprocessed(tokens: Sequence[Token]) -> Iterator[str]:
    """As `free`, but a directive ends with its line, and `#define F (a)` has no parameter."""
    row = [_NOTHING, _NOTHING, *tokens, _NOTHING]
    for earlier, last, token, after in zip(row, row[1:], row[2:], row[3:], strict=False):
        if last.kind == "directive" and last.text != "\\" and "\n" in token.gap:
            yield "\n"
        elif token.kind == "directive" and earlier.text == "define" and token.text == "(":
            yield " " * bool(token.gap)
        if not _is_last_comma(token, after) and not (token.text == "\\" and "\n" in after.gap):
            yield token.text


def selectors(tokens: Sequence[Token]) -> Iterator[str]:
    """As `free`, but `a .b` is not `a.b`."""
    for last, token in pairwise([_NOTHING, *tokens]):
        if (
            token.gap
            and token.text in (".", "#", ":", "[")
            and (_is_word(last) or last.text == "&")
        ):
            yield " "
        yield token.text


def statements(tokens: Sequence[Token]) -> Iterator[str]:
    """A line's end is a semicolon. Either counts only where the two sides could be read as one."""
    opened, earlier, last = [""], _NOTHING, _NOTHING
    has_ended = is_continued = False
    for token, after in pairwise([*tokens, _NOTHING]):
        in_a_list = opened[-1] in ("(", "[")
        if token.text == ";" and not in_a_list:
            has_ended = True
            continue
        if _is_last_comma(token, after) or (token.text == "\\" and "\n" in after.gap):
            is_continued = True
            continue
        has_ended |= "\n" in token.gap and not in_a_list and not is_continued
        if has_ended and earlier.text != "@" and _could_join(last, token):
            yield ";"
        yield token.text
        _nest(opened, token)
        earlier, last, has_ended, is_continued = last, token, False, False


def indented(tokens: Sequence[Token]) -> Iterator[str]:
    """Lines count, and how deep each is, but not by how many columns."""
    opened, columns = [""], [0]
    for at, (token, after) in enumerate(pairwise([*tokens, _NOTHING])):
        if at and "\n" in token.gap and not opened[-1]:
            column = len(token.gap.rpartition("\n")[2].expandtabs())
            columns = [one for one in columns if one < column] + [column]
            yield f"\n{len(columns)}"
        if not _is_last_comma(token, after):
            yield token.text
        _nest(opened, token)


def words(tokens: Sequence[Token]) -> Iterator[str]:
    """Lines count, and where a word ends."""
    for at, token in enumerate(tokens):
        if at and token.gap:
            yield "\n" if "\n" in token.gap else " "
        yield token.text


def _could_join(last: Token, token: Token) -> bool:
    if last.text in _LEADS_ON or token.text in _GOES_ON:
        return False
    if token.text in _STARTS_OR_CONTINUES:
        return _is_word(last) or last.kind == "string" or last.text in _CLOSES
    return _is_word(last) and (_is_word(token) or token.kind == "string")


def _is_word(token: Token) -> bool:
    return token.kind != "string" and re.match(r"\w", token.text) is not None


def _is_last_comma(token: Token, after: Token) -> bool:
    return token.text == "," and after.text in _CLOSES and "\n" in after.gap


def _nest(opened: list[str], token: Token) -> None:
    if token.kind == "code" and token.text in _OPENS:
        opened.append(token.text)
    elif token.kind == "code" and token.text in _CLOSES and opened[-1]:
        opened.pop()
