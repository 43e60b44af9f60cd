"""The plainest spelling of each piece of Python, grouped as Python groups it."""

from collections.abc import Callable
from functools import partial

from flakewarden.checks.semantic import python_literals
from flakewarden.checks.semantic.form import DoesNotParse, Form
from flakewarden.checks.semantic.grammar import Rule, Rules, drop, drop_empty, unwrap

_TUPLES = ("tuple", "tuple_pattern", "expression_list", "pattern_list")
_OPERATIONS = (
    *("attribute", "call", "subscript", "binary_operator", "boolean_operator", "not_operator"),
    *("comparison_operator", "conditional_expression", "unary_operator", "lambda", "await"),
)
# The grammar has two sets of rules for annotations, and picks by where the parentheses are.
_OF_A_TYPE = {
    *("type", "generic_type", "type_parameter", "union_type", "member_type", "splat_type"),
    *("constrained_type", "subscript", "attribute", "tuple", "list_splat", "slice"),
}


def rules_for(source: bytes) -> Rules:
    return Rules(
        _RULES
        | {
            "string": partial(python_literals.string, source),
            "block": partial(_block, source),
            "type_parameter": partial(_type_parameters, source),
        },
        punctuated={
            *_TUPLES,
            *("subscript", "expression_statement", "match_statement", "case_clause"),
            *("except_clause", "type_parameter"),
        },
    )


def check_indentation(source: bytes, block: Form) -> None:
    """The grammar takes almost any."""
    first = None
    for statement in block.parts:
        start = statement.start
        while start and source[start - 1] in b" \t":
            start -= 1
        if start == 0 or (source[start - 1] in b"\n\f" and source[start - 2 : start] != b"\\\n"):
            indent = source[start : statement.start]
            first = indent if first is None and block.kind == "block" else first or b""
            if indent != first:
                raise _broken(source, start)


def _block(source: bytes, form: Form) -> Form:
    if not form.parts:
        raise _broken(source, form.start)
    check_indentation(source, form)
    return form


def _broken(source: bytes, offset: int) -> DoesNotParse:
    line = source.count(b"\n", 0, offset) + 1
    return DoesNotParse(f"near line {line}")


def _listed(parts: list[Form]) -> Form:
    """A tuple if there is a comma or a star, and else the one part."""
    items = [part for part in parts if part.kind not in ("(", ")", ",")]
    if len(items) == 1 and not any(part.kind in (",", "list_splat") for part in parts):
        return unwrap(Form("", items))
    return Form("tuple", items)


def _listed_after_first(form: Form, *ends: str) -> Form:
    """Gives `a[b, c]`, `except A, B:` and the like the tuple that they stand for."""
    start = 1 + (form.kind == "subscript" or form.parts[1].kind == "*")
    end = next(at for at in range(start, len(form.parts)) if form.parts[at].kind in ends)
    inside = [_listed([*form.parts[start:end]])] if end > start else []
    return Form(form.kind, [*form.parts[:start], *inside, *form.parts[end:]])


def _regrouped(form: Form) -> Form:
    """The grammar binds `*`, `:=` and `as` to their nearest operand. Python binds them last."""
    first, last = form.parts[0], form.parts[-1]
    if last.kind == "as_pattern" and not last.parenthesized:
        inner = _regrouped(Form(form.kind, [*form.parts[:-1], last.parts[0]]))
        return Form(last.kind, [inner, *last.parts[1:]])
    if first.kind in ("list_splat", "named_expression") and not first.parenthesized:
        inner = _regrouped(Form(form.kind, [first.parts[-1], *form.parts[1:]]))
        return Form(first.kind, [*first.parts[:-1], inner])
    return _PLAINEST.get(form.kind, lambda same: same)(form)


def _chain(form: Form) -> Form:
    left, operator, right = form.parts
    return Form("chain &&" if operator.kind == "and" else "chain ||", [left, right])


def _bitwise(form: Form) -> Form:
    """The grammar has `^` bind tighter than `&`, so a run of the two stays as it is written.

    `group_bitwise` groups it.
    """
    if form.parts[1].kind not in ("&", "^"):
        return form
    return Form("bitwise", form.parts)


def group_bitwise(root: Form) -> None:
    """Groups each run of `&` and `^`, from the top down so that none is read twice."""
    for form in root.walk():
        if form.kind != "bitwise":
            continue
        pending, products = [*reversed(form.parts)], [Form("")]
        operator = "^"
        while pending:
            part = pending.pop()
            if part.kind == "bitwise" and not part.parenthesized:
                pending += reversed(part.parts)
            elif part.kind in ("&", "^") and not part.parts:
                operator = part.kind
            elif operator == "&":
                products[-1] = Form("&", [products[-1], part])
            else:
                products.append(part)
        whole = products[1]
        for product in products[2:]:
            whole = Form("^", [whole, product])
        form.kind, form.parts = whole.kind, whole.parts


def _await(form: Form) -> Form:
    """`await a ** b` raises what was awaited."""
    value = form.parts[-1]
    if value.kind == "binary_operator" and not value.parenthesized:
        return Form(
            value.kind, [Form(form.kind, [form.parts[0], value.parts[0]]), *value.parts[1:]]
        )
    return form


def _call(form: Form) -> Form:
    function, arguments = form.parts
    if arguments.kind == "generator_expression":
        return Form(form.kind, [function, Form("argument_list", [arguments])])
    # In f(a=1, *b), b is evaluated first.
    named = ("keyword_argument", "dictionary_splat")
    arguments.parts = sorted(arguments.parts, key=lambda part: part.kind in named)
    return form


def _slice(form: Form) -> Form:
    has_spare_colon = form.parts[-1].kind == ":" and len(form.parts) - len(form.without(":")) == 2
    return Form(form.kind, form.parts[:-1]) if has_spare_colon else form


def _type(form: Form) -> Form:
    """An annotation as a row of its tokens."""
    row, pending = [], [*reversed(form.parts)]
    while pending:
        part = pending.pop()
        is_union = part.kind == "binary_operator" and part.has("|")
        if part.parts and (part.kind in _OF_A_TYPE or is_union) and form.within != "type_parameter":
            pending += reversed(part.parts)
        else:
            row.append(part)
    return Form(form.kind, row)


def _type_parameters(source: bytes, form: Form) -> Form:
    """The `=` before a default was parsed as a comma."""
    kept = (one for one in form.parts if one.kind != "," or source.startswith(b"=", one.start))
    return Form(form.kind, [*kept])


def _if(form: Form) -> Form:
    """Spells `elif` as an `if` in an `else`."""
    head = form.without("elif_clause", "else_clause")
    rest = [part for part in form.parts if part.kind == "else_clause"]
    for clause in reversed([part for part in form.parts if part.kind == "elif_clause"]):
        inner = Form(form.kind, [Form("if"), *clause.parts[1:], *rest])
        rest = [Form("else_clause", [Form("else"), Form(":"), Form("block", [inner])])]
    return Form(form.kind, head + rest)


def _delete(form: Form) -> Form:
    keyword, target = form.parts
    return Form(form.kind, [keyword, *target.parts]) if target.kind == "tuple" else form


def _with_item(form: Form) -> Form:
    return form.parts[0]


def _with_clause(form: Form) -> Form:
    """`with (a,):` may be read as a tuple."""
    is_tuple = len(form.parts) == 1 and form.parts[0].kind == "tuple"
    return Form(form.kind, form.parts[0].parts) if is_tuple else form


def _pattern(form: Form) -> Form:
    """In a `case`, square and round brackets match the same."""
    parts = [Form("tuple", one.parts) if one.kind == "list" else one for one in form.parts]
    return parts[0] if len(parts) == 1 else Form(form.kind, parts)


def _renamed(kind: str) -> Rule:
    return lambda form: Form(kind, form.without("[", "]"))


_PLAINEST: dict[str, Callable[[Form], Form]] = {
    "boolean_operator": _chain,
    "binary_operator": _bitwise,
    "await": _await,
    "call": _call,
    "subscript": lambda form: _listed_after_first(form, "]"),
}
_RULES: dict[str, Rule] = {
    "line_continuation": drop,
    "identifier": python_literals.identifier,
    **dict.fromkeys(("integer", "float"), python_literals.number),
    "concatenated_string": python_literals.concatenated,
    "parenthesized_expression": unwrap,
    **dict.fromkeys(_TUPLES, lambda form: _listed([*form.parts])),
    "expression_statement": lambda form: Form(form.kind, [_listed([*form.parts])]),
    **dict.fromkeys(("list", "list_pattern"), _renamed("list")),
    "list_splat_pattern": _renamed("list_splat"),
    # `await` and `lambda` are also the names of their keywords.
    **dict.fromkeys(_OPERATIONS, lambda form: _regrouped(form) if form.parts else form),
    "argument_list": lambda form: drop_empty(form) if form.field == "superclasses" else form,
    "slice": _slice,
    "type": lambda form: _type(form) if form.parts else form,
    "if_statement": _if,
    "delete_statement": _delete,
    "with_item": _with_item,
    "with_clause": _with_clause,
    **dict.fromkeys(("case_pattern", "union_pattern", "keyword_pattern"), _pattern),
    "except_clause": lambda form: _listed_after_first(form, ":"),
    "match_statement": lambda form: _listed_after_first(form, ":"),
    "case_clause": lambda form: _listed_after_first(form, ":", "if_clause"),
}
