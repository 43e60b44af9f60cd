"""Moves a long set-up out of the test that has it, so that another can run it too."""

from collections.abc import Iterator

from flakewarden.checks.repairs.python import hooks, names, tree
from flakewarden.checks.repairs.python.project import Draft, Function
from flakewarden.checks.repairs.python.slices import Slice

_FEWEST_LINES = 5  # fewer are as well written twice


def as_a_helper(piece: Slice, setter: Function, user: Function) -> Iterator[Draft]:
    module, steps, all_steps = setter.module, piece.steps, tree.body(setter.node)
    if not steps or not setter.is_test or module is not user.module:
        return
    start, end = all_steps.index(steps[0]), all_steps.index(steps[-1]) + 1
    kinds = {one.type for step in steps for one in tree.nodes(step)}
    has_checks = any(names.is_assertion(module, one) for step in steps for one in tree.nodes(step))
    if all_steps[start:end] != steps or has_checks or kinds & {"await", "return_statement"}:
        return
    own, bound = names.locals_of(module, setter.node), names.bound(module, *steps)
    read = names.read(module, *steps) - bound
    is_method = any(name.startswith("self") for name in read | bound)
    given = sorted(read & own - {"self"})
    wanted = sorted(bound & own & names.read(module, *all_steps[end:]))
    if (is_method and setter.cls != user.cls) or names.declared_global(module, setter.node):
        return
    if len(wanted) > 2 or not set(given) <= set(module.parameters(user.node)):
        return
    found = [hooks.lines_of(module, step) for step in steps]
    lines = [line for some in found for line in some or ()]
    if not all(found) or len(lines) < _FEWEST_LINES:
        return
    name = module.unused("set_up_" + setter.name.removeprefix("test").strip("_"), module.root)
    call = f"{'self.' * is_method}{name}({', '.join(given)})"
    results = ", ".join(wanted)
    header = f"def {name}({', '.join(['self'] * is_method + given)}):"
    helper = [header, *hooks.deeper([*lines, *[f"return {results}"] * bool(wanted)])]
    called = module.instead(steps[0], f"{results} = {call}" if wanted else call)
    edits = [
        hooks.define(module, (setter.cls if is_method else None) or module.root, helper),
        called._replace(end=module.line_end(steps[-1].end_byte)),
        module.at_start(user.node, call),
    ]
    yield Draft(f"Give {user.name} the set-up that it leaned on", module, edits)
