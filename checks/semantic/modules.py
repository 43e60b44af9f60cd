"""Splits JavaScript's imports and exports by name, so that order within a statement is layout."""

from collections.abc import Collection, Iterator, Sequence

from flakewarden.checks.semantic.form import Form

_IMPORTED = "imported"


def split(statements: Sequence[Form]) -> Iterator[Form]:
    for statement in statements:
        if statement.kind in ("import_statement", "import_alias"):
            yield from _imports(statement)
        elif clause := next((p for p in statement.parts if p.kind == "export_clause"), None):
            origin = statement.without("export", "export_clause")
            names = sorted(map(_names, clause.parts))
            yield from (Form("exported", [*origin, Form(to)], text=name) for name, to in names)
        else:
            yield statement


def serving_types(statements: Sequence[Form], type_names: Collection[str]) -> list[Form]:
    """What TypeScript's compiler leaves out: imports that no value uses, and exports of types."""
    code = [statement for statement in statements if statement.kind != _IMPORTED]
    imports = [statement for statement in statements if statement.kind == _IMPORTED]
    marked = {statement.text for statement in imports if statement.field == "type"}
    values = {
        form.text
        for statement in code
        for form in statement.walk()
        if form.kind in ("identifier", "type_identifier")
    }
    local = [export for export in code if export.kind == "exported" and not export.has("from")]
    types = [
        e for e in local if e.text in marked or (e.text in type_names and e.text not in values)
    ]
    used = (values | {export.text for export in local}) - marked
    used |= {form.text for each in imports for form in each.walk() if form.kind == "identifier"}
    return types + [statement for statement in imports if statement.text not in used]


def _imports(statement: Form) -> list[Form]:
    clause = next((part for part in statement.parts if part.kind.endswith("_clause")), None)
    marked = "type" if statement.has("type") else None
    if statement.kind == "import_alias" or (clause and clause.kind == "import_require_clause"):
        name, *origin = (clause or statement).without("import", "type")
        return [Form(_IMPORTED, origin, text=name.text, field=marked)]
    if clause is None:
        return [statement]
    origin = statement.without("import", "type", clause.kind)
    bindings = [binding for part in clause.parts for binding in _bindings(part)]
    return [
        Form(_IMPORTED, [*origin, Form(name)], text=local, field="type" if is_type else marked)
        for name, local, is_type in sorted(bindings)
    ]


def _bindings(part: Form) -> list[tuple[str, str, bool]]:
    if part.kind == "named_imports":
        return [(*_names(specifier), specifier.has("type")) for specifier in part.parts]
    if part.kind == "namespace_import":
        return [("*", part.parts[-1].text, False)]
    return [("default", part.text, False)]


def _names(specifier: Form) -> tuple[str, str]:
    name = specifier.part("name") or specifier
    alias = specifier.part("alias") or name
    return name.text or name.kind, alias.text or alias.kind
