"""Reads C, before its macros are expanded."""

import re

import tree_sitter_c
from tree_sitter import Language

from flakewarden.checks.semantic.form import Form, Reading, decode, words_of
from flakewarden.checks.semantic.grammar import (
    Rules,
    braced,
    chain,
    drop_empty,
    fold,
    parse,
    require_clean,
    unwrap,
)
from flakewarden.checks.semantic.literals import byte_text, typed_number

_LANGUAGE = Language(tree_sitter_c.language())
# An unclosed string or comment matches too, so that no text is scanned twice.
_QUOTED = r""""(?>[^"\\\n]|\\.)*+"?|'(?>[^'\\\n]|\\.)*+'?"""
_NUMBER = r"\.?\d(?>[eEpP][+-]|'?\w|\.)*+"
_CONTINUED = re.compile(r"\\\n(?>.*\\\n)*+.*")
_COMMENT = re.compile(rf"(\b{_NUMBER}|{_QUOTED})|(//.*|/\*(?s:.*?)(?:\*/|\Z))")
_TOKEN = re.compile(
    rf"{_QUOTED}|{_NUMBER}|\w+|<<=|>>=|\+\+|--|&&|\|\||<<|>>|->|##|[-+*/%&|^<>=!]=|\S"
)
# As in `container_of(p, struct job, link)`, where the grammar wants a name.
_TYPE_AS_ARGUMENT = re.compile(r"(,\s*+(?:struct|union|enum)) ++(?=\w++\s*+,)")
# The guard of a header that C++ also reads leaves each brace alone in its own `#ifdef`.
_FOR_CPP = re.compile(r'(?m)^# *if.*\b__cplusplus\b.*\s*+(?:extern *"C"\s*+\{|\})\s*+^# *endif.*')


def read(data: bytes) -> Reading:
    # As a compiler does: join continued lines, then take out comments. The grammar does
    # neither inside a macro. Line breaks that go are made up for, so errors keep their lines.
    text = _CONTINUED.sub(_joined, decode(data) + "\n\n")
    comments = words_of(comment for _, comment in _COMMENT.findall(text))
    text = _COMMENT.sub(lambda found: found[1] or " " + "\r" * found[0].count("\n"), text)
    lines = (line.replace("\r", "").rstrip() + "\n" * line.count("\r") for line in text.split("\n"))
    text = _FOR_CPP.sub(lambda found: "\n" * found[0].count("\n"), "\n".join(lines))
    source = _TYPE_AS_ARGUMENT.sub(r"\1_", text).encode()
    tree = fold(require_clean(parse(_LANGUAGE, source), source), source, _RULES)
    return Reading([statement.digest() for statement in tree.form.parts], comments=comments)


def _joined(lines: re.Match[str]) -> str:
    return lines[0].replace("\\\n", "") + "\n" * lines[0].count("\n")


def _tokens(form: Form) -> Form:
    return Form("tokens", [Form("token", text=token) for token in _TOKEN.findall(form.text)])


def _quoted(form: Form) -> Form:
    return Form(form.kind, [Form(form.parts[0].kind)], text=byte_text(form.parts[1].text))


def _concatenation(form: Form) -> Form:
    """Joins neighbouring strings, since formatters break a long one into several."""
    parts: list[list[Form]] = []
    for part in form.parts:
        if parts and part.kind == parts[-1][0].kind == "string_literal":
            parts[-1].append(part)
        else:
            parts.append([part])
    joined = [Form(run[0].kind, run[0].parts, "".join(p.text for p in run)) for run in parts]
    return joined[0] if len(joined) == 1 else Form(form.kind, joined)


_RULES = Rules(
    {
        "parenthesized_expression": unwrap,
        "binary_expression": chain,
        "expression_statement": drop_empty,
        "number_literal": typed_number,
        "string_literal": _quoted,
        "char_literal": _quoted,
        "concatenated_string": _concatenation,
        "preproc_arg": _tokens,
        "preproc_directive": _tokens,
        **dict.fromkeys(
            ("if_statement", "else_clause", "for_statement", "while_statement", "do_statement"),
            braced("compound_statement"),
        ),
    },
    quoted={"string_literal", "char_literal"},
    punctuated={"for_statement"},
)
