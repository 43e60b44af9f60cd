"""Reads Go. Comments that its toolchain reads count as code."""

import re

import tree_sitter_go
from tree_sitter import Language

from flakewarden.checks.semantic.form import Form, Reading, decode
from flakewarden.checks.semantic.grammar import (
    Rules,
    Tree,
    chain,
    drop,
    drop_empty,
    fold,
    parse,
    require_clean,
    text_at,
    unwrap,
)
from flakewarden.checks.semantic.literals import as_bytes, byte_text, typed_number

LANGUAGE = Language(tree_sitter_go.language())
# Not `go:generate`, which no build or test runs, nor `+build`, which gofmt copies from `go:build`.
_DIRECTIVE = re.compile(r"//(?:go:(?!generate\b)[a-z]|export )")


def read(data: bytes) -> Reading:
    source = decode(data).encode()
    tree = syntax_tree(source)
    imports = [part for part in tree.form.parts if part.kind == "import_declaration"]
    specs = [form for each in imports for form in each.walk() if form.kind == "import_spec"]
    rest = tree.form.without("import_declaration") + _directives(tree, source)
    preambles = [_preamble(each, tree, source) for each in imports if _imports_c(each)]
    in_order = [*preambles, *sorted(rest, key=lambda form: form.start)]
    return Reading(
        code=sorted(spec.digest() for spec in specs) + [form.digest() for form in in_order],
        comments=tree.comment_words(source),
    )


def syntax_tree(source: bytes) -> Tree:
    return fold(require_clean(parse(LANGUAGE, source + b"\n"), source), source, _RULES)


def _directives(tree: Tree, source: bytes) -> list[Form]:
    comments = [(span[0], text_at(source, span)) for span in tree.comments]
    return [
        Form("directive", text="".join(text.split()), start=start)
        for start, text in comments
        if _DIRECTIVE.match(text)
    ]


def _imports_c(declaration: Form) -> bool:
    return any(form.kind == "string" and form.text == "C" for form in declaration.walk())


def _preamble(declaration: Form, tree: Tree, source: bytes) -> Form:
    """The comments right above `import "C"`, which cgo compiles."""
    texts, below = [], declaration.start
    for start, end in reversed([span for span in tree.comments if span[1] <= below]):
        if source[end:below].strip(b" \t") not in (b"", b"\n"):
            break
        texts.append(text_at(source, (start + 2, end)).removesuffix("*/"))
        below = start
    return Form("preamble", text="".join("".join(reversed(texts)).split()))


def _results(form: Form) -> Form:
    """Spells `func f() (int)` as `func f() int`."""
    if form.field == "result" and len(form.parts) == 1 and len(form.parts[0].parts) == 1:
        return form.parts[0].parts[0]
    return form


def _for_clause(form: Form) -> Form | None:
    """Spells `for ; a; {}` as `for a {}`."""
    clauses = form.without(";")
    if not clauses:
        return None
    return clauses[0] if [clause.field for clause in clauses] == ["condition"] else form


_RULES = Rules(
    {
        "parenthesized_expression": unwrap,
        "parenthesized_type": unwrap,
        "binary_expression": chain,
        "empty_statement": drop,
        "statement_list": drop_empty,
        "parameter_list": _results,
        "for_clause": _for_clause,
        **dict.fromkeys(("int_literal", "float_literal", "imaginary_literal"), typed_number),
        "rune_literal": lambda form: Form("rune", text=byte_text(form.text[1:-1])),
        "interpreted_string_literal": lambda s: Form("string", text=byte_text(s.parts[1].text)),
        "raw_string_literal": lambda s: Form("string", text=as_bytes(s.parts[1].text)),
    },
    quoted={"interpreted_string_literal", "raw_string_literal"},
    punctuated={"for_clause"},
)
