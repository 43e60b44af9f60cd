"""Reads Python of any version, and the same whichever interpreter runs us."""

import re
from collections.abc import Iterator

from flakewarden.checks.semantic.form import Form, Reading, words_of
from flakewarden.checks.semantic.grammar import fold, text_at
from flakewarden.checks.semantic.python_rules import check_indentation, group_bitwise, rules_for
from flakewarden.checks.semantic.python_syntax import python_syntax

_TYPING = {"typing", "typing_extensions"}
_CODING = re.compile(r"#.*?coding[:=]")
_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")
_CONSTANTS = ("number", "bytes", "true", "false", "none", "ellipsis")


def read(data: bytes) -> Reading:
    syntax = python_syntax(data)
    module = fold(syntax.root, syntax.source, rules_for(syntax.source)).form
    check_indentation(syntax.source, module)
    group_bitwise(module)
    eraser = _Eraser()
    eraser.erase(module)
    used = {name for form in module.without("import") for name in _names(form)}
    typed = {name for form in eraser.types for name in _names(form, quoted=True)}
    comments = (text_at(syntax.source, span) for span in syntax.comments)
    return Reading(
        code=[form.digest() for form in module.parts],
        types=[form.digest() for form in eraser.types],
        comments=words_of([c[1:] for c in comments if not _CODING.match(c)] + eraser.docstrings),
        for_types=frozenset(
            form.digest() for form in module.parts if _imports_a_type(form, used, typed)
        ),
    )


class _Eraser:
    """Takes out of a tree what does not run, and keeps it for naming the refusal.

    A `type` statement runs, like `A = int`. So do a class's type parameters, like `Generic[T]`.
    """

    def __init__(self) -> None:
        self.types: list[Form] = []
        self.docstrings: list[str] = []

    def erase(self, module: Form) -> None:
        pending, done = [(module, False)], []
        while pending:
            form, in_class = pending.pop()
            if form.kind == "function_definition":
                in_class = False
                if form.within != "decorated_definition":
                    self._signature(form)
            in_class = in_class or form.kind == "class_definition"
            if form.kind in ("module", "block"):
                form.parts = self._statements(form, in_class)
            elif form.has("else_clause"):
                done.append(form)
            pending.extend((part, in_class) for part in form.parts if part.parts)
        for form in done:  # an `else` with nothing left in it
            form.parts = [p for p in form.parts if p.kind != "else_clause" or p.parts[-1].parts]

    def _signature(self, function: Form) -> None:
        self.types += [part for part in function.parts if part.kind in ("type", "type_parameter")]
        function.parts = function.without("type", "type_parameter", "->")
        if parameters := function.part("parameters"):
            parameters.parts = [self._parameter(one) for one in parameters.parts]

    def _parameter(self, form: Form) -> Form:
        if not (annotation := form.part("type")):
            return form
        self.types.append(annotation)
        rest = form.without(":", "type")
        return Form("default_parameter", rest) if rest[1:] else rest[0]

    def _statements(self, block: Form, in_class: bool) -> list[Form]:
        kept: list[Form] = []
        pending = [*reversed(block.parts)]
        while pending:
            statement = pending.pop()
            if statement.kind == "if_statement" and _is_type_checking(statement.parts[1]):
                self.types += statement.without("else_clause")
                if statement.has("else_clause"):
                    pending += reversed(statement.parts[-1].parts[-1].parts)
            elif statement.kind in _IMPORTS:
                how = kept.pop().parts[0].text if kept and _is_lazy(kept[-1]) else ""
                kept += _imports(statement, how)
            elif statement.kind == "expression_statement":
                kept += self._expression(statement, in_class)
            elif statement.kind != "pass_statement":
                kept.append(statement)
        return kept

    def _expression(self, statement: Form, in_class: bool) -> list[Form]:
        [value] = statement.parts
        if value.kind == "string" and not value.has("field"):
            self.docstrings += [part.text for part in value.parts]
            return []
        if value.kind == "assignment" and not in_class and (annotation := value.part("type")):
            self.types.append(annotation)
            value.parts = value.without(":", "type")
            return [statement] if value.has("=") else []
        return [] if value.kind in _CONSTANTS else [statement]


def _is_type_checking(test: Form) -> bool:
    name = test.parts[-1] if test.kind == "attribute" else test
    return (name.kind, name.text) == ("identifier", "TYPE_CHECKING")


def _is_lazy(statement: Form) -> bool:
    """`lazy import a` was parsed as `lazy; import a`."""
    return statement.kind == "expression_statement" and statement.parts[0].text == "lazy"


def _imports(statement: Form, how: str) -> Iterator[Form]:
    """One import for each name: its module, the name, and what that is bound to."""

    def spelled(form: Form) -> str:
        return "".join(leaf.text or leaf.kind for leaf in form.walk() if not leaf.parts)

    split = next(at for at, part in enumerate(statement.parts) if part.kind == "import")
    module = spelled(statement.parts[1]) if split else ""
    names = [
        (spelled(one.parts[0]), one.parts[-1].text)
        if one.kind == "aliased_import"
        else (spelled(one), "")
        for one in statement.parts[split + 1 :]
    ]
    for name in sorted(names) if module else names:
        yield Form("import", [Form("name", text=text) for text in (module, *name)], how)


def _names(root: Form, *, quoted: bool = False) -> Iterator[str]:
    """Those that the form looks up, and so no attribute's or keyword's."""
    for form in root.walk():
        if form.kind == "identifier" and form.field not in ("attribute", "name"):
            yield form.text
        elif form.kind == "text" and quoted:
            yield from re.findall(r"\w+", form.text)


def _imports_a_type(statement: Form, used: set[str], typed: set[str]) -> bool:
    """Whether an import serves only types.

    Any other unused import stays: it may bring in a fixture or a side effect.
    """
    if statement.kind != "import":
        return False
    module, name, alias = (part.text for part in statement.parts)
    bound = alias or name.partition(".")[0]
    if (module, bound) == ("__future__", "annotations"):
        return True
    return bound not in used and (bound in typed or (module or name) in _TYPING)
