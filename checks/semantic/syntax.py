"""The trees behind the semantic forms, for rules that look for something in code."""

from checks.semantic._data import parse_json_with_comments, parse_toml
from checks.semantic._form import DoesNotParse, Form, TooLarge, decode
from checks.semantic._python import parse_python

__all__ = [
    "DoesNotParse",
    "Form",
    "TooLarge",
    "decode",
    "parse_json_with_comments",
    "parse_python",
    "parse_toml",
    "tree_of",
]


def tree_of(path: str, source: bytes) -> Form:
    """JavaScript, TypeScript, Go or Java. A form's offsets are in `source`, which has LF ends."""
    if path.endswith(".go"):
        from checks.semantic import _go

        return _go.syntax_tree(source).form
    if path.endswith(".java"):
        from checks.semantic import _java

        return _java.syntax_tree(source).form
    from checks.semantic import _script

    if path.endswith(("ts", "tsx")):
        language = _script.TSX if path.endswith("x") else _script.TYPESCRIPT
        return _script.typescript_tree(source, language).form
    return _script.javascript_tree(source).form
