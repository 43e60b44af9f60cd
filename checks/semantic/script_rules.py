"""One spelling for each piece of JavaScript, with or without JSX."""

import html
import re
from decimal import Decimal

from flakewarden.checks.semantic.form import Form
from flakewarden.checks.semantic.grammar import Rule, Rules, braced, chain, drop, unwrap
from flakewarden.checks.semantic.literals import number, utf16_text

_BLOCK = "statement_block"
_ACCESSES = ("member_expression", "subscript_expression", "call_expression")
_ENTITY = re.compile(r"&(?:\w{1,32}|#\d{1,7}|#x[\da-fA-F]{1,6});")
_braced = braced(_BLOCK)


def _text(value: str) -> Form:
    return Form("string", text=value)


def _string(form: Form) -> Form:
    body = form.parts[1].text if form.parts else ""  # the keyword `string` has this kind too
    if form.within == "jsx_attribute":
        return _text(_entities(re.sub(r"\n\s+", " ", body)))
    return _text(utf16_text(body))


def _template(form: Form) -> Form:
    if form.field == "arguments":  # a tag can read the raw text
        return form
    parts = [_text(utf16_text(part.text)) if part.kind == "text" else part for part in form.parts]
    if len(parts) > 3:
        return Form(form.kind, parts)
    parts[1].parenthesized = True  # like a string in parentheses, it is never a directive
    return parts[1]


def _number(form: Form) -> Form:
    value, suffix = number(form.text)
    if suffix or isinstance(value, str):
        return Form("bigint", text=str(value))
    return Form("number", text=repr(float(Decimal(value))).removesuffix(".0"))


def _key(form: Form) -> Form:
    """Gives `a`, `'a'` and `['a']` one spelling as a property's name, and so `1` and `'1'`."""
    inner = form.parts[1] if form.parts else form
    is_constant = inner is form or inner.kind in ("string", "number")
    return _text(inner.text) if is_constant else form


def _pair(form: Form) -> Form:
    key, *rest = form.parts
    return Form(form.kind, [_key(key) if key.kind == "number" else key, *rest])


def _shorthand(form: Form) -> Form:
    kind = "pair" if form.within == "object" else "pair_pattern"
    return Form(kind, [_text(form.text), Form(":"), Form("identifier", text=form.text)])


def _shorthand_with_default(form: Form) -> Form:
    pair, *default = form.parts
    if pair.kind != "pair_pattern":
        return form
    *key, name = pair.parts
    return Form(pair.kind, [*key, Form("assignment_pattern", [name, *default])])


def _array(form: Form) -> Form:
    """Drops an array's commas, except those that make a hole."""
    pairs = zip(form.parts, form.parts[1:], strict=False)
    kept = [part for last, part in pairs if part.kind != "," or last.kind in ("[", ",")]
    return Form(form.kind, kept)


def _access(form: Form) -> Form:
    target, *rest = form.without(".", "[", "]", "optional_chain", "?.")
    kind = "call" if form.kind == "call_expression" else "member"
    if rest[0].kind == "template_string" and _is_each(target):
        rest = [_table_cell(part) for part in rest[0].parts]
    if form.has("optional_chain", "?."):
        return Form(kind, [target, Form("?."), *rest], text="optional")
    # `(a?.b).c` throws where `a?.b.c` gives undefined.
    goes_on = target.kind in ("call", "member") and not target.parenthesized
    return Form(kind, [target, *rest], text=target.text if goes_on else "")


def _is_each(tag: Form) -> bool:
    return tag.kind == "member" and tag.parts[-1].text == "each"


def _table_cell(part: Form) -> Form:
    """Drops the spaces in a `test.each` table: formatters align them, frameworks ignore them."""
    return _text("".join(part.text.split())) if part.kind == "text" else part


def _new(form: Form) -> Form:
    return Form(form.kind, [part for part in form.parts if part.parts or part.kind != "arguments"])


def _arrow(form: Form) -> Form:
    parts = list(form.parts)
    if lone := form.part("parameter"):
        parts[parts.index(lone)] = Form("formal_parameters", [lone])
    parts[-1] = _misread_block(parts[-1]) or parts[-1]
    if parts[-1].kind != _BLOCK:
        parts[-1] = Form(_BLOCK, [Form("return_statement", [Form("return"), parts[-1]])])
    return Form(form.kind, parts)


def _misread_block(form: Form) -> Form | None:
    """Rereads `{ a: 1 }` as a labelled block, which it is where a statement may start."""
    if form.kind != "object" or form.parenthesized or [p.kind for p in form.parts] != ["pair"]:
        return None
    key, colon, value = form.parts[0].parts
    label = [Form("statement_identifier", text=key.text), colon]
    return Form(
        _BLOCK, [Form("labeled_statement", [*label, Form("expression_statement", [value])])]
    )


def _identifier(form: Form) -> Form:
    """Restores `import('a')`, shown to the parser as a name where it fails on it as a type."""
    if not form.text.startswith("import("):
        return form
    module = _text(utf16_text(form.text.removeprefix("import(")[:-1].strip()[1:-1]))
    return Form("call", [Form("import"), Form("arguments", [module])])


def _statement(form: Form) -> Form | None:
    if not form.parts:  # it was a namespace of types
        return None
    value = form.parts[0]
    if value.kind == "string" and (value.parenthesized or not value.text.startswith("use ")):
        return None
    return value if value.kind == "namespace" else _misread_block(value) or form


def _for(form: Form) -> Form:
    clauses = [form.part(name) or Form("") for name in ("initializer", "condition", "increment")]
    header = [Form("clause", [clause]) for clause in clauses]
    return _braced(Form(form.kind, header + [part for part in form.parts if part.field == "body"]))


def _entities(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _jsx_text(text: str) -> str:
    """JSX text as React's compilers read it: a line break and its indent are at most a space."""
    lines = text.replace("\t", " ").split("\n")
    lines[1:] = [line.lstrip(" ") for line in lines[1:]]
    lines[:-1] = [line.rstrip(" ") for line in lines[:-1]]
    return _entities(" ".join(line for line in lines if line))


def _jsx_element(form: Form) -> Form:
    children: list[Form] = []
    words: list[str] = []
    for part in form.parts[1:]:
        if part.kind in ("text", "string"):
            words.append(_jsx_text(part.text) if part.kind == "text" else part.text)
        elif part.parts or part.kind != "jsx_expression":
            children += [_text("".join(words)), part]
            words = []
    children = [child for child in children[:-1] if child.text or child.kind != "string"]
    return Form("jsx_element", [*form.parts[0].parts, *children])


def _jsx_tag(form: Form) -> Form:
    return Form("jsx_element", [Form("tag", form.without("<", ">", "/>"))])


def _jsx_attribute(form: Form) -> Form:
    name, *value = form.without("=")
    return Form(form.kind, [name, *(value or [Form("true", text="true")])])


_BY_KIND: dict[str, Rule] = {
    "parenthesized_expression": unwrap,
    "jsx_expression": unwrap,
    "empty_statement": drop,
    "binary_expression": chain,
    "identifier": _identifier,
    "import": lambda form: Form(form.kind),
    "string": _string,
    "template_string": _template,
    "number": _number,
    "regex_flags": lambda form: Form(form.kind, text="".join(sorted(form.text))),
    "property_identifier": _key,
    "computed_property_name": _key,
    "pair": _pair,
    "pair_pattern": _pair,
    "shorthand_property_identifier": _shorthand,
    "shorthand_property_identifier_pattern": _shorthand,
    "object_assignment_pattern": _shorthand_with_default,
    "array": _array,
    "array_pattern": _array,
    **dict.fromkeys(_ACCESSES, _access),
    "new_expression": _new,
    "arrow_function": _arrow,
    "expression_statement": _statement,
    "for_statement": _for,
    **dict.fromkeys(("if_statement", "else_clause", "for_in_statement"), _braced),
    **dict.fromkeys(("while_statement", "do_statement", "with_statement"), _braced),
    "jsx_element": _jsx_element,
    "jsx_opening_element": _jsx_tag,
    "jsx_self_closing_element": _jsx_tag,
    "jsx_attribute": _jsx_attribute,
}
RULES = Rules(
    _BY_KIND,
    quoted={"string", "template_string", "jsx_element"},
    punctuated={"array", "array_pattern"},
)
