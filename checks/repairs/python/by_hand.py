"""The lines by which a test saves a value and puts it back, which a patch makes needless."""

from collections.abc import Collection
from itertools import takewhile

from tree_sitter import Node

from flakewarden.checks.repairs.python import names, tree
from flakewarden.checks.repairs.python.changes import Change
from flakewarden.checks.repairs.python.project import Function, called_name

_BRANCHES = ("elif_clause", "else_clause")


def needless(function: Function, changes: Collection[Change]) -> list[Node]:
    """The changes that end it, if an earlier one is of the same thing, and what only they read."""
    module, steps = function.module, tree.body(function.node)
    changing = {one.statement for one in changes}
    ending = [*takewhile(lambda step: _only_changes(step, changing), reversed(steps))]
    start = steps[: len(steps) - len(ending)]
    earlier = {c.subject for c in changes if any(tree.holds(step, c.statement) for step in start)}
    if not all(one.subject in earlier for one in changes):
        return []
    spare = names.read(module, *ending) - names.read(module, *start)
    saving = (step for step in start if _saves(function, step, spare))
    return [*filter(module.stands_alone, (*saving, *ending))]


def _only_changes(step: Node, changing: set[Node]) -> bool:
    if step.type not in ("if_statement", *_BRANCHES):
        return step in changing
    inner = [one for one in tree.parts(step) if one.type in _BRANCHES]
    inner += next(tree.parts(one) for one in tree.parts(step) if one.type == "block")
    return all(_only_changes(one, changing) for one in inner)


def _saves(function: Function, step: Node, spare: set[str]) -> bool:
    module, sides = function.module, tree.assignment(step)
    called = (called_name(module, one) for one in names.calls_in(step))
    only_reads = all(one in ("get", "getenv", "getattr", "getcwd") for one in called)
    return bool(sides and module.text(sides[0]) in spare and only_reads)
