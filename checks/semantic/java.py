"""Reads Java. Its types choose overloads and its annotations are read at run time: both count."""

import re

import tree_sitter_java
from tree_sitter import Language

from flakewarden.checks.semantic.form import Form, Reading, TooLarge, decode
from flakewarden.checks.semantic.grammar import (
    Rules,
    Tree,
    braced,
    chain,
    drop_empty,
    fold,
    parse,
    require_clean,
    unwrap,
)
from flakewarden.checks.semantic.literals import typed_number, utf16_text

LANGUAGE = Language(tree_sitter_java.language())
# Each `<` may open a type or compare, and the parser's memory grows with the square of a run.
_OPEN_TYPES = re.compile(rb"(?:<[^<>;{}]++){200}")
_NUMBERS = (
    *(f"{base}_integer_literal" for base in ("decimal", "hex", "octal", "binary")),
    *(f"{base}_floating_point_literal" for base in ("decimal", "hex")),
)
_BRANCHES = ("if", "for", "enhanced_for", "while", "do")


def read(data: bytes) -> Reading:
    source = decode(data).encode()
    tree = syntax_tree(source)
    rest = tree.form.without("import_declaration")
    imports = [part for part in tree.form.parts if part.kind == "import_declaration"]
    used = {form.text for declaration in rest for form in declaration.walk()}
    return Reading(
        code=sorted(each.digest() for each in imports) + [form.digest() for form in rest],
        comments=tree.comment_words(source),
        for_types=frozenset(each.digest() for each in imports if _is_unused(each, used)),
    )


def syntax_tree(source: bytes) -> Tree:
    if _OPEN_TYPES.search(source):
        raise TooLarge("nested too deeply")
    return fold(require_clean(parse(LANGUAGE, source), source), source, _RULES)


def _is_unused(declaration: Form, used: set[str]) -> bool:
    name = declaration.parts[-1].part("name")
    return name is not None and name.text not in used


def _string(form: Form) -> Form:
    body = form.parts[1].text
    if form.parts[0].kind == '"""':
        body = _without_margin(body.split("\n")[1:])
    return Form("string", text=utf16_text(body, s=" "))


def _without_margin(lines: list[str]) -> str:
    """Strips a text block's margin: that of its least indented line, closing quotes included."""
    counted = [line for line in lines[:-1] if line.strip()] + lines[-1:]
    margin = min((len(line) - len(line.lstrip()) for line in counted), default=0)
    return "\n".join(line[margin:].rstrip() for line in lines)


def _modifiers(form: Form) -> Form:
    """Sorts the keywords, whose order is layout. That of annotations can be read back."""
    keywords = sorted((part for part in form.parts if not part.parts), key=lambda part: part.kind)
    return Form(form.kind, [part for part in form.parts if part.parts] + keywords)


def _lambda(form: Form) -> Form:
    """Gives `x -> f(x)`, `(x) -> { return f(x); }` and `x -> { f(x); }` one spelling."""
    parameters, arrow, body = form.parts
    if parameters.kind == "identifier":
        parameters = Form("inferred_parameters", [parameters])
    if body.kind == "block" and len(body.parts) == 1:
        statement = body.parts[0]
        if statement.kind in ("return_statement", "expression_statement") and statement.without(
            "return"
        ):
            body = statement.parts[-1]
    return Form(form.kind, [parameters, arrow, body])


_RULES = Rules(
    {
        "parenthesized_expression": unwrap,
        "binary_expression": chain,
        "enum_body_declarations": drop_empty,
        "string_literal": _string,
        "character_literal": lambda form: Form("char", text=utf16_text(form.text[1:-1], s=" ")),
        "modifiers": _modifiers,
        "lambda_expression": _lambda,
        **dict.fromkeys(_NUMBERS, typed_number),
        **dict.fromkeys((f"{name}_statement" for name in _BRANCHES), braced("block")),
    },
    quoted={"string_literal"},
    punctuated={"for_statement"},
)
