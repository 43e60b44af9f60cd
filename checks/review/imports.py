"""The files in which a function that a test calls may be defined. A wrong guess finds nothing."""

import re
from collections.abc import Iterator
from posixpath import dirname, join, normpath

from flakewarden.checks.review.code import Code
from flakewarden.checks.review.outline import Outline
from flakewarden.checks.review.patch import Patch

_SCRIPTS = [
    f"{index}.{end}" for index in ("", "/index") for end in ("ts", "js", "tsx", "jsx", "mjs")
]


def imported_paths(patch: Patch, outline: Outline, name: str) -> Iterator[str]:
    """For a call of this dotted name."""
    folder, first = dirname(outline.path), name.partition(".")[0]
    if outline.path.endswith((".go", ".java")):
        yield from patch.beside(folder)
    if outline.path.endswith(".py"):
        yield from (join(root, "conftest.py") for root in _upwards(folder))
    for statement in import_statements(outline):
        names = [each.text for each in statement.walk() if each.kind in ("name", "assign")]
        strings = [each.text for each in statement.walk() if each.kind == "string"]
        if outline.path.endswith(".go"):
            for package in (each for each in strings if each.rpartition("/")[2] == first):
                parts = package.split("/")
                yield from (p for n in range(len(parts)) for p in patch.beside("/".join(parts[n:])))
        elif outline.path.endswith((".py", ".java")):
            yield from _modules(outline.path, statement, first)
        elif first in names:
            for stem in (normpath(join(folder, each)) for each in strings if each.startswith(".")):
                yield stem
                yield from (re.sub(r"\.[cm]?js$", "", stem) + end for end in _SCRIPTS)


def import_statements(outline: Outline) -> Iterator[Code]:
    for statement in outline.module.parts:
        if "import" in statement.kind or any(call.name == "require" for call in statement.calls()):
            yield statement


def _modules(path: str, statement: Code, first: str) -> Iterator[str]:
    dotted = [each for each in statement.walk() if each.kind in ("dotted_name", "member")]
    names = [each.name.split(".") if each.text else [p.text for p in each.parts] for each in dotted]
    inside = {each.text or each.kind for each in statement.walk()}
    if not names or inside.isdisjoint({first, "wildcard_import", "asterisk"}):
        return
    end = path[path.rindex(".") :]
    for root in _upwards(dirname(path)):
        for parts in (names[0], [*names[0], first], names[0][:-1]):
            yield from (join(root, *parts) + end, join(root, *parts, f"__init__{end}"))


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder:
        yield (folder := dirname(folder))
