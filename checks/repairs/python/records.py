"""Resets a counter, flag or record that the tests' own file keeps."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from tree_sitter import Node

from flakewarden.checks.diagnosis.tracing.state_clues import Step
from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import hooks, names, restoring, tree
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Draft
from flakewarden.checks.repairs.python.undoing import reach_of

_EMPTY_MAPPING = re.compile(r"\{\}|[\w.]*(?:[dD]ict|Counter)\((?:int|list|set|dict)?\)")


def in_its_own_file(leak: Leak) -> Iterator[Draft]:
    return iter(()) if _is_in_an_object(leak) else _reset_by_its_reader(leak)


def inside_its_own_object(leak: Leak) -> Iterator[Draft]:
    """A flag or a count can be set by itself. A container is in step with the object's others."""
    is_plain = leak.clues and leak.clues.type in ("bool", "int", "str", "NoneType")
    return _reset_by_its_reader(leak) if is_plain and _is_in_an_object(leak) else iter(())


def _is_in_an_object(leak: Leak) -> bool:
    """Whether an instance of a class from another file holds the state."""
    home = leak.clues.holder_type.rpartition(".")[0] if leak.clues else ""
    return bool(leak.clues and home not in ("", "collections", "types", leak.clues.module))


def _reset_by_its_reader(leak: Leak) -> Iterator[Draft]:
    victim, module = leak.victim, leak.victim.module
    if not (reach := reach_of(leak, module, victim.node)):
        return
    clues = reach.clues
    if not reach.is_own or clues.what != "value" or not (whole := reach.to(clues.path)):
        return
    if _starts_empty(module, clues.path[:-1]) and (holder := reach.to(clues.path[:-1])):
        whole, line = holder, f"{holder}.clear()"
    elif len(clues.path) > 2 or any(step.name.startswith("_") for step in clues.path[1:]):
        return  # that is the inside of an object, which is better built anew or asked to reset
    elif clues.change == "mutated" and clues.before in restoring.EMPTY:
        line = f"{whole}.clear()"
    elif clues.change == "rebound" and clues.before:
        line = f"{whole} = {reach.literal(clues.before)}"
    else:
        return
    set_up = hooks.set_up_of(module, victim.cls or module.root)
    for host, when in ((set_up, "each test"), (victim.node, victim.name)):
        if host and tree.body(host):
            yield Draft(f"Reset {whole} before {when}", module, [_opening(module, host, line)])


def _opening(module: Module, function: Node, line: str) -> Edit:
    """The line at the function's start, with the `global` that it needs."""
    steps, target = tree.body(function), line.partition(" = ")[0]
    lines = [line]
    if target.isidentifier() and target not in names.declared_global(module, function):
        lines.insert(0, f"global {target}")
    kinds = ("global_statement", *tree.IMPORTS)
    above = [*takewhile(lambda one: one.type in kinds or hooks.is_super_call(module, one), steps)]
    return module.after(above[-1], *lines) if above else module.at_start(function, *lines)


def _starts_empty(module: Module, path: Sequence[Step]) -> bool:
    """Whether the file, or a class of it, defines this as an empty mapping."""
    scope = module.member(module.root, path[0].name) if len(path) == 2 else module.root
    if not scope or len(path) not in (1, 2):
        return False
    values = names.values_of(module, path[-1].name, tree.body(scope))
    return len(values) == 1 and bool(_EMPTY_MAPPING.fullmatch(module.text(values[0])))
