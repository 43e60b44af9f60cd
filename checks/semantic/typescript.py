"""Which parts of TypeScript are only types, and how the rest is spelled without them."""

import re
from dataclasses import replace

from tree_sitter import Node

from flakewarden.checks.semantic import script_rules
from flakewarden.checks.semantic.form import Form
from flakewarden.checks.semantic.grammar import Rule, Span, unwrap

_DECLARATIONS = {
    *("interface_declaration", "type_alias_declaration", "ambient_declaration"),
    "function_signature",
}
_TYPES = _DECLARATIONS | {
    *("type_annotation", "asserts_annotation", "type_predicate_annotation", "implements_clause"),
    *("type_parameters", "type_arguments"),
    *("method_signature", "abstract_method_signature", "index_signature"),
}
_MODIFIERS = {"accessibility_modifier", "override_modifier", "readonly"}
_MEMBERS = {"public_field_definition", "method_definition"}
_PARAMETERS = {"required_parameter", "optional_parameter"}
_CASTS = {"as_expression", "satisfies_expression"}
_REST_OF_NAME = re.compile(rb"(?>\.[\w$]++)++")
# Words and signs that are types only inside these kinds.
_MARKS = {
    "?": _MEMBERS | _PARAMETERS,
    "!": {"public_field_definition", "variable_declarator", "non_null_expression"},
    "abstract": {"abstract_class_declaration"},
    "const": {"enum_declaration"},
    **dict.fromkeys(_MODIFIERS, _MEMBERS),
}
# A statement or member is a type as a whole when it has one of these children.
_TELLING_CHILDREN = {
    "export_statement": _DECLARATIONS | {"type", "namespace"},
    "export_specifier": {"type"},
    "public_field_definition": {"declare", "abstract"},
    **{kind: {"this"} for kind in _PARAMETERS},
}


def is_type(node: Node, form: Form, parent: Form) -> bool:
    if parent.kind in _CASTS:
        return form.start > parent.start
    if telling := _TELLING_CHILDREN.get(form.kind):
        return any(child.type in telling and not _is_value(node, child) for child in node.children)
    return form.kind in _TYPES or form.within in _MARKS.get(form.kind, ())


def _is_value(parent: Node, child: Node) -> bool:
    return child == parent.child_by_field_name("value")


def misleading(erased: Form, shown: bytes) -> Span | None:
    """The part of a type that makes the grammar misread the code round it.

    It takes `await f<T>(x)` for `(await f)<T>(x)`, `a && b!.c` for `(a && b)!.c`, and
    `x as A.B.C` for `(x as A.B).C`.
    """
    if erased.within in _CASTS:
        rest = _REST_OF_NAME.match(shown, erased.end)
        return rest.span() if rest else None
    is_argument = erased.kind == "type_arguments" and erased.within != "type_assertion"
    is_non_null = erased.within == "non_null_expression"
    return (erased.start, erased.end) if is_argument or is_non_null else None


def marks(program: Form) -> list[str]:
    """The types that `is_type` leaves in, because a rule has to read them first."""
    imports = [statement for statement in program.parts if statement.kind == "import_statement"]
    return [form.kind for each in imports for form in each.walk() if form.kind == "type"] + [
        form.field or "" for form in program.walk() if form.kind == "property"
    ]


def _value(form: Form) -> Form:
    return form.parts[0]


def _parameter(form: Form) -> Form:
    """A parameter without its types.

    Any modifier makes a constructor's parameter a property too; which one is only a type.
    """
    parts = form.without(*_MODIFIERS)
    if modifiers := [(p.parts or [p])[0].kind for p in form.parts if p.kind in _MODIFIERS]:
        parts.append(Form("property", field=" ".join(modifiers)))
    return parts[0] if len(parts) == 1 else Form("parameter", parts)


def _namespace(form: Form) -> Form | None:
    if not form.parts:  # the keyword `module` has this kind too
        return form
    body = form.part("body")
    return Form("namespace", form.parts[1:]) if body and body.parts else None


def _unless_empty(form: Form) -> Form | None:
    return form if form.without("export") else None


_BY_KIND: dict[str, Rule] = {
    **dict.fromkeys(_CASTS, _value),
    **dict.fromkeys(("non_null_expression", "instantiation_expression"), _value),
    "type_assertion": unwrap,
    **dict.fromkeys(_PARAMETERS, _parameter),
    **dict.fromkeys(("internal_module", "module"), _namespace),
    **dict.fromkeys(("class_heritage", "export_statement"), _unless_empty),
    "abstract_class_declaration": lambda form: Form("class_declaration", form.parts),
}
RULES = replace(
    script_rules.RULES, by_kind={**script_rules.RULES.by_kind, **_BY_KIND}, is_type=is_type
)
