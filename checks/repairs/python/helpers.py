"""Moves a long set-up out of the test that has it, so that another can run it too."""

from typing import NamedTuple

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import guards, hooks, names, tree
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Function
from flakewarden.checks.repairs.python.slices import Slice, changes, height

_FEWEST_LINES = 5  # fewer are as well written twice


class Helper(NamedTuple):
    """A new function, which the setter calls in place of its own lines."""

    edits: list[Edit]
    call: str
    fixtures: list[str]  # that the call passes


def _is_read(module: Module, name: str, steps: list[Node]) -> bool:
    """Whether they may read its value before they give it another."""
    for step in steps:
        if step.type == "with_statement":
            if name in names.read(module, *tree.parts(step)[:-1]):
                return True
            return _is_read(module, name, [*tree.body(step), *steps[steps.index(step) + 1 :]])
        sides = tree.assignment(step)
        if name in (names.read if sides else names.used)(module, step):
            return True
        if sides and module.text(sides[0]) == name:
            return False
    return False


def as_a_helper(piece: Slice, setter: Function, user: Function) -> Helper | None:
    module, steps, all_steps = setter.module, piece.steps, tree.body(setter.node)
    if not steps or not setter.is_test or module is not user.module:
        return None
    start, end = all_steps.index(steps[0]), all_steps.index(steps[-1]) + 1
    kinds = {one.type for step in steps for one in tree.nodes(step)}
    has_checks = names.has_assertion(module, *steps)
    if has_checks or kinds & {"await", "return_statement", "global_statement"}:
        return None
    # It may pass over a check of the state before, which then still runs before it.
    between = [one for one in all_steps[start:end] if one not in steps]
    own, bound = names.locals_of(module, setter.node), names.bound(module, *steps)
    are_checks = all(names.is_assertion(module, one) for one in between)
    early = [one for one in steps if between and one.start_byte < between[-1].start_byte]
    is_idle = not any(map(names.calls_in, early)) and all(
        changes(module, one) <= own for one in early
    )
    if not are_checks or not is_idle or names.read(module, *between) & bound:
        return None
    read = names.read(module, *steps) - bound
    is_method = any(name.startswith("self") for name in read | bound)
    given = sorted(read & own - {"self"})
    wanted = sorted(name for name in bound & own if _is_read(module, name, all_steps[end:]))
    can_ask = guards.takes_fixtures(user) and not tree.decorators(setter.node)
    at_hand = {*module.parameters(user.node), *module.parameters(setter.node) * can_ask}
    if (is_method and setter.cls != user.cls) or len(wanted) > 2 or not set(given) <= at_hand:
        return None
    lines = [line for one in steps for line in hooks.lines_of(module, one, keeps_text=True) or ()]
    if height(lines) < _FEWEST_LINES:
        return None
    name = module.unused("set_up_" + setter.name.removeprefix("test").strip("_"), module.root)
    call = f"{'self.' * is_method}{name}({', '.join(given)})"
    results, kept = ", ".join(wanted), sorted(names.declared_global(module, setter.node) & bound)
    lines = [*[f"global {', '.join(kept)}"] * bool(kept), *lines]
    header = f"def {name}({', '.join(['self'] * is_method + given)}):"
    helper = [header, *hooks.deeper([*lines, *[f"return {results}"] * bool(wanted)])]
    called = module.instead(steps[-1], f"{results} = {call}" if wanted else call)
    edits = [hooks.define(module, (setter.cls if is_method else None) or module.root, helper)]
    if between:
        edits += [*hooks.remove(module, *steps[:-1]), called]
    else:
        edits.append(called._replace(start=module.line_start(steps[0].start_byte)))
    return Helper(edits, call, given)
