"""The trees and tokens behind the semantic forms, for rules that look for something in code."""

from flakewarden.checks.semantic.data import parse_json_with_comments, parse_toml
from flakewarden.checks.semantic.form import DoesNotParse, Form, TooLarge, decode
from flakewarden.checks.semantic.tokens import Token

__all__ = [
    "DoesNotParse",
    "Form",
    "Token",
    "TooLarge",
    "decode",
    "parse_json_with_comments",
    "parse_toml",
    "tokens_in",
    "tree_of",
]


def tokens_in(path: str, source: bytes) -> list[Token]:
    """The code and strings of a Rust file, or of one that has a lexer of Pygments."""
    from flakewarden.checks.semantic import languages, rust

    language = languages.lexer_for(path.rpartition("/")[2])
    found = rust.lex(source) if path.endswith(".rs") else languages.lex(language or "text", source)
    return [token for token in found if token.kind != "comment"]


def tree_of(path: str, source: bytes) -> Form:
    """The form of a JavaScript, TypeScript, Go or Java file.

    Its offsets are in `source`, which has LF line ends.
    """
    if path.endswith(".go"):
        from flakewarden.checks.semantic import go

        return go.syntax_tree(source).form
    if path.endswith(".java"):
        from flakewarden.checks.semantic import java

        return java.syntax_tree(source).form
    from flakewarden.checks.semantic import script

    if script.is_typed(path):
        return script.typescript_tree(source, script.language_of(path)).form
    return script.javascript_tree(source).form
