"""The part of a tear-down that goes with a part of its set-up."""

from tree_sitter import Node

from flakewarden.checks.repairs.python import hooks, names, tree
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Function, called_name, callee
from flakewarden.checks.repairs.python.resets import opposites_of
from flakewarden.checks.repairs.python.slices import Slice


def calls_base_hook(module: Module, step: Node) -> bool:
    called = tree.call(step)
    name = called_name(module, called) if called else ""
    return name in (*hooks.TEAR_DOWN, *hooks.TEAR_DOWN.values())


def undoing(piece: Slice, hook: Function) -> list[Node]:
    """The calls that are the opposite of one in the slice, or that work on what it builds."""
    module, code = hook.module, [*piece.code()]
    end = module.member(hook.cls or module.root, hooks.TEAR_DOWN.get(hook.name, ""))
    made = (callee(module, one) for step in code for one in names.calls_in(step))
    opposites = {one for name in made for one in opposites_of(name.rpartition(".")[2])}
    built = names.bound(module, *code)
    steps = [one for one in tree.body(end) if not calls_base_hook(module, one)] if end else []
    return [
        called
        for called in filter(None, map(tree.call, steps))
        if called_name(module, called) in opposites or names.read(module, called) & built
    ]
