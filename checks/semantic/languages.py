"""Reads any language that Pygments knows as its tokens, without comments and layout."""

import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

from pygments.lexers import get_all_lexers, get_lexer_by_name

from flakewarden.checks.semantic import layout
from flakewarden.checks.semantic.budget import within_budget
from flakewarden.checks.semantic.form import Reading
from flakewarden.checks.semantic.tokens import Token, check_size, reading_of, text_of, tokens_of

_Layout = Callable[[Sequence[Token]], Iterator[str]]

# By Pygments' first name for each language. In any other, layout means nothing.
_LAYOUTS: dict[str, _Layout] = {
    name: rule
    for rule, names in {
        layout.preprocessed: "c cpp csharp cuda objective-c objective-c++ glsl hlsl arduino",
        layout.selectors: "css scss less",
        layout.statements: "ruby kotlin swift scala groovy elixir crystal julia splus terraform "
        "powershell awk vb.net vbscript fortran",
        layout.indented: "python cython haskell fsharp elm nimrod coffeescript sass pug haml slim "
        "gdscript mojo idris agda lean yaml",
        layout.words: "bash fish tcsh batch tcl make gherkin robotframework apacheconf ini "
        "systemd desktop nasm",
    }.items()
    for name in names.split()
}
# What a tool reads in a comment.
_READ_IN_COMMENTS = {
    name: re.compile(pattern, re.MULTILINE)
    for name, pattern in {
        "ruby": r"#\s*(?:frozen_string_literal|(?:en)?coding|shareable_constant_value): *\S+",
        "sql": r"/\*[+!](?s:.*?)\*/|--\s*(?:\+\w.*|migrate:.*|name: .*|changeset .*)",
        "php": r"@(?:test|dataProvider|testWith|depends|requires|before\w*|after\w*|backup\w+"
        r"|run\w+|preserveGlobalState|group|ORM\\\w+)\b(?:(?!\*/).)*",
        "haskell": r"\{-#(?s:.*?)#-\}",
        "swift": r"swift-tools-version.*",
        "scala": r"//> using .*",
        "cython": r"#\s*(?:cython|distutils):.*",
    }.items()
}
_FOLDING_MARKS = re.compile(r"^[ \t]*#[ \t]*(?:(?:end)?region|pragma mark)\b", re.MULTILINE)
_IGNORING_CASE = {"sql", "fortran", "vb.net"}
# Prose, logs and transcripts.
_NO_LANGUAGE = re.compile(r"text|output|groff|irc|gap-\w+|.*(?:console|session|objdump|con|tb)")


def lexer_for(file: str) -> str | None:
    """The one language that has files of this name. None also where there are several."""
    for name in dict.fromkeys([file, file.lower()]):
        if found := {lexer for pattern, lexer in _file_names() if fnmatchcase(name, pattern)}:
            return found.pop() if len(found) == 1 else None
    return None


@cache
def _file_names() -> list[tuple[str, str]]:
    # Without plugins, so that what else is installed changes no verdict.
    return [
        (pattern, names[0])
        for _, names, patterns, _ in get_all_lexers(plugins=False)
        if names and not _NO_LANGUAGE.fullmatch(names[0])
        for pattern in patterns
    ]


def lex(language: str, source: bytes) -> list[Token]:
    check_size(source)
    return within_budget(_tokens, language, text_of(source))


def _tokens(language: str, text: str) -> list[Token]:
    return [*tokens_of(get_lexer_by_name(language), text)]


def read(language: str, source: bytes) -> Reading:
    check_size(source)
    return reading_of(*within_budget(_split, language, text_of(source)))


def _split(language: str, text: str) -> tuple[list[str], list[str]]:
    """The tokens that count, and the comments."""
    rule = _LAYOUTS.get(language, layout.free)
    if rule is layout.preprocessed:
        text = _FOLDING_MARKS.sub("//", text)
    code: list[Token] = []
    comments = []
    for token in _tokens(language, text):
        if token.kind == "comment":
            comments.append(token.text)
            code += _directives(language, token)
        elif token.kind == "code" and language in _IGNORING_CASE:
            code.append(token._replace(text=token.text.lower()))
        else:
            code.append(token)
    return [*rule(code)], comments


def _directives(language: str, comment: Token) -> Iterator[Token]:
    pattern = _READ_IN_COMMENTS.get(language)
    found = pattern.findall(comment.text) if pattern else []
    if comment.line == 1 and comment.text.startswith("#!"):
        found.append(comment.text.partition("\n")[0])
    return (Token("directive", "".join(text.split()), comment.line) for text in found)
