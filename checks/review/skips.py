"""Skips and expected failures."""

import re
from collections.abc import Iterator, Sequence

from flakewarden.checks.review.code import Code
from flakewarden.checks.review.model import Mark, Rule
from flakewarden.checks.review.outline import Definition, Outline, is_hook

_DECORATOR = re.compile(r"skip\w*|xfail\w*|expectedFailure|Disabled\w*|Enabled\w+|Ignore")
_MODIFIER = re.compile(r"^x|\.(?:skip|skipIf|runIf|todo|fixme|fail|fails|failing)\b")
_CALL = re.compile(
    r"pytest\.(?:skip|xfail)|self\.skipTest|(?:unittest\.)?SkipTest"
    r"|(?:this|t|ctx|context)\.(?:skip|todo)|(?:test|testInfo)\.(?:skip|fixme|fail)|skip|xfail"
    r"|(?:t|tb|\w+\.T)\.Skip(?:f|Now)?|(?:Assum\w+\.)?assume(?:True|False|That)"
)
_OFF = ("false", "False")


def skips(outline: Outline) -> Iterator[Mark]:
    for definition in outline.definitions.values():
        for code, name in _declared(definition, outline):
            yield Mark(Rule.SKIP, code.line, f"`{name}`", definition.scope)
    for code in outline.code:
        for skip, name in _stated(code, outline):
            certain = code.kind != "pair" and _reaches_all(code, outline)
            yield Mark(Rule.SKIP, skip.line, f"`{name}`", outline.scope_of(code), certain=certain)


def _stated(code: Code, outline: Outline) -> Iterator[tuple[Code, str]]:
    values: Sequence[Code] = ()
    if (code.kind, code.text) in (("assign", "pytestmark"), ("pair", "marks")):
        values = code.parts
    elif code.kind == "call" and code.last_name in ("add_marker", "applymarker"):
        values = code.arguments
    elif _is_statement(code) and _CALL.fullmatch(code.name) and code not in outline.definitions:
        yield code, code.name
    for value in values:
        for mark in value.parts if value.kind == "array" else [value]:
            if name := _skip_mark(mark, outline):
                yield mark, name


def _is_statement(code: Code) -> bool:
    return (
        code.kind == "call" and code.parent is not None and code.parent.kind in ("block", "throw")
    )


def _declared(definition: Definition, outline: Outline) -> Iterator[tuple[Code, str]]:
    code = definition.code
    for decorator in code.decorators:
        enabled = decorator.option("enabled")
        if name := _skip_mark(decorator, outline):
            yield decorator, f"@{name}"
        elif enabled and enabled.text in _OFF and decorator.last_name == "Test":
            yield decorator, "enabled = false"
    if code.kind == "call" and _MODIFIER.search(code.name):
        yield code, code.name
    for options in (argument for argument in code.arguments if argument.kind == "object"):
        value = options.option("skip", "todo", "fails")
        if value and value.parent and value.text not in _OFF:
            yield value, value.parent.text


def _skip_mark(mark: Code, outline: Outline) -> str | None:
    is_skip = any(_DECORATOR.fullmatch(each.last_name) for each in (mark, outline.resolved(mark)))
    return mark.name if is_skip else None


def _reaches_all(code: Code, outline: Outline) -> bool:
    """Whether it skips all of its scope. In a helper or a fixture, it skips those that call it."""
    function = next((outer for outer in code.above() if outer.kind == "function"), None)
    if function is None or outline.in_case(code):
        return True
    if function.parent in outline.definitions:  # the body of a `describe`
        return True
    return is_hook(function)
