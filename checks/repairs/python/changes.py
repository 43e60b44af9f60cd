"""The statements that `monkeypatch` has a method for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import names, tear_downs, tree
from flakewarden.checks.repairs.python.imports import imports_of, meaning
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Function, callee

_PLAIN_TEXT = re.compile(r"""["']([^"']*)["']""")
_CONTINUED = re.compile(rb" *\\(?=\n)")


class Change(NamedTuple):
    """One such statement, in the terms of that method."""

    statement: Node
    subject: str
    method: str
    arguments: tuple[str, ...]  # before the value
    value: Node | None = None
    holder: str = ""


def change_by(module: Module, statement: Node) -> Change | None:
    if sides := tree.assignment(statement):
        return _to(module, statement, "set", *sides)
    if statement.type == "delete_statement":
        return _to(module, statement, "del", tree.parts(statement)[0], None)
    if not (called := tree.call(statement)):
        return None
    name, given = meaning(module, callee(module, called)), tree.arguments(called)
    if name == "os.chdir" and len(given) == 1:
        return Change(statement, "the cwd", "chdir", (), given[0])
    if name in ("sys.path.insert", "sys.path.append") and given:
        return Change(statement, "sys.path", "syspath_prepend", (), given[-1], "sys.path")
    if name == "os.environ.pop" and given:
        key, holder = module.text(given[0]), callee(module, called).rpartition(".")[0]
        subject = _variable(holder, key)
        return Change(statement, subject, "delenv", (key, "raising=False"), None, holder)
    if name == "setattr" and len(given) == 3:
        holder, key = map(module.text, given[:2])
        subject = holder + "." + key.strip("'\"")
        return Change(statement, subject, "setattr", (holder, key), given[2], holder)
    return None


def _to(
    module: Module, statement: Node, verb: str, target: Node, value: Node | None
) -> Change | None:
    if target.type not in ("attribute", "subscript") or len(tree.parts(target)) != 2:
        return None
    if tree.parts(target)[1].type == "slice" or (value and value.type == "expression_list"):
        return None
    holder, key = map(module.text, tree.parts(target))
    if holder in ("self", "cls"):
        return None
    if target.type == "attribute":
        given = (holder, module.string(key))
        return Change(statement, module.text(target), f"{verb}attr", given, value, holder)
    if meaning(module, holder).endswith("os.environ"):
        return Change(statement, _variable(holder, key), f"{verb}env", (key,), value, holder)
    return Change(statement, module.text(target), f"{verb}item", (holder, key), value, holder)


def _variable(environ: str, key: str) -> str:
    """Its name, or the code that stands for it where the name is worked out."""
    found = _PLAIN_TEXT.fullmatch(key)
    return found[1] if found else f"{environ}[{key}]"


def changes_in(function: Function, subjects: set[str]) -> list[Change]:
    inner = (one for one in tree.nodes(function.node) if one.type.endswith("_statement"))
    # What a fixture hands out runs while the fixture lasts.
    own = (
        one for one in inner if function.fixture or tree.around(one, tree.FUNCTION) == function.node
    )
    own = (one for one in own if not tear_downs.is_in_one(function, one))
    found = filter(None, (change_by(function.module, one) for one in own))
    return [one for one in found if one.subject in subjects]


def monkeypatched(module: Module, change: Change, is_new: bool) -> list[Edit]:
    """Turns the statement into the call of `monkeypatch`. The value keeps its own lines."""
    statement, value = change.statement, change.value
    start = f"monkeypatch.{change.method}({', '.join(change.arguments)}"
    end = ", raising=False)" if is_new and change.method == "setattr" else ")"
    if not value:
        return [module.replace(statement, start + end)]
    start += ", " * bool(change.arguments)
    return [
        Edit(statement.start_byte, value.start_byte, start),
        *_without_backslashes(module, value),
        Edit(value.end_byte, statement.end_byte, end),
    ]


def _without_backslashes(module: Module, value: Node) -> Iterator[Edit]:
    """Drops those that continue a line, which in brackets goes on without one."""
    texts = [one for one in tree.nodes(value) if one.type == "string"]
    for found in _CONTINUED.finditer(module.syntax.source, value.start_byte, value.end_byte):
        if not any(one.start_byte < found.end() < one.end_byte for one in texts):
            yield Edit(*found.span(), "")


def is_local(function: Function, change: Change) -> bool:
    root = change.holder.replace("[", ".").partition(".")[0]
    imported = {one.name for one in imports_of(function.module, function.node)}
    return root in names.locals_of(function.module, function.node) - imported
