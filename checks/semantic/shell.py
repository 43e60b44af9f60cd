"""Reads shell scripts and Dockerfiles as their words, in which a space or a line's end is code."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from pygments.lexer import bygroups, inherit, this, using
from pygments.lexers.shell import BashLexer
from pygments.token import Comment, Operator, String, Text

from flakewarden.checks.semantic.budget import within_budget
from flakewarden.checks.semantic.form import Reading
from flakewarden.checks.semantic.tokens import Token, check_size, reading_of, text_of, tokens_of

_STRING = "\0"  # stands for one in the text
_WORD = re.compile(r"\d*[<>]+[&|]?|&>>?|&&|\|[|&]?|;;&?|[;&(\n]|\)?[^\s;&|()<>]+|\)")
# A command may follow these on the same line or on the next.
_LEADS_ON = {";", "&", "&&", "|", "||", "|&", ";;", "(", "{", "then", "do", "else", "in"}
_COMMENT_LINE = re.compile(r"^[ \t]*#.*\n", re.MULTILINE)
_PARSER_DIRECTIVES = re.compile(r"(?i)(?:#[ \t]*(?:syntax|escape|check)[ \t]*=.*\n)*")
_INSTRUCTION = re.compile(
    r"(?im)(?<!\\\n)^[ \t]*(FROM|RUN|CMD|ENTRYPOINT|SHELL|COPY|ADD|ENV|ARG|LABEL|USER|WORKDIR"
    r"|EXPOSE|VOLUME)[ \t]+(\[\s*\".*\][ \t]*$)?"
)


class _Lexer(BashLexer):
    """Pygments' lexer ends a here-document early, and starts a comment inside a word."""

    tokens: ClassVar[dict[str, list[Any]]] = {
        "basic": [
            (r"\\\n", lambda lexer, found: ()),
            (r"(?<=[^\s;&|(])#|<<<", Text),
            (r"#.*\Z", Comment),  # on the first line of a here-document
            (
                r"""(<<-?)([ \t]*['"\\]?([A-Za-z_][\w.-]*+)['"]?)(.*)(\n(?:.*\n)*?\t*\3$)""",
                bygroups(Operator, Text, None, using(this), String.Heredoc),  # type: ignore[no-untyped-call]
            ),
            inherit,
        ]
    }


def read(source: bytes) -> Reading:
    check_size(source)
    return reading_of(*within_budget(_split, "shell", text_of(source)))


def read_dockerfile(source: bytes) -> Reading:
    check_size(source)
    return reading_of(*within_budget(_split_dockerfile, "docker", text_of(source)))


def _split_dockerfile(language: str, text: str) -> tuple[list[str], list[str]]:
    """Docker drops comment lines before it joins continued ones."""
    directives = _PARSER_DIRECTIVES.match(text)
    assert directives is not None

    def plainly(found: re.Match[str]) -> str:
        array = re.sub(r'("(?:[^"\\]|\\.)*")|\s', r"\1", found[2] or "")
        return f"{found[1].upper()} {array}"

    code, comments = _split(language, _INSTRUCTION.sub(plainly, _COMMENT_LINE.sub("", text)))
    return [*directives[0].replace(" ", "").split(), *code], comments + _COMMENT_LINE.findall(text)


def _split(language: str, text: str) -> tuple[list[str], list[str]]:
    tokens = [*tokens_of(_Lexer(), text)]
    code = [one for one in tokens if one.kind != "comment"]
    strings = [one.text for one in code if one.kind == "string"]
    return [*_words(code), *strings], [one.text for one in tokens if one.kind == "comment"]


def _in_text(token: Token) -> str:
    if token.kind != "string":
        return token.text
    return f" {_STRING}" if token.text.startswith("\n") else _STRING  # a here-document is no word's


def _words(code: Iterable[Token]) -> Iterator[str]:
    text = "".join(one.gap + _in_text(one) for one in code)
    last, has_ended = ";", False
    depth = 0
    for word in _WORD.findall(text):
        if word in ("\n", ";"):
            has_ended = True
            continue
        if has_ended and last not in _LEADS_ON and word not in (";;", ")", "{"):
            yield ";"
        yield word
        depth += (word == "(") - word.startswith(")")
        # A bracket that closes nothing ends a pattern of `case`.
        last, has_ended, depth = ";" if depth < 0 else word, False, max(depth, 0)
