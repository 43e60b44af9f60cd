"""Has a fixture build the state that its first test built for the others."""

from collections.abc import Iterator

from flakewarden.checks.repairs.python import hooks, names, tree
from flakewarden.checks.repairs.python.project import Draft, Function, Project, functions_in
from flakewarden.checks.repairs.python.slices import Slice


def into_the_fixture(
    project: Project, victim: Function, piece: Slice, setter: Function
) -> Iterator[Draft]:
    """The slice must open the setter, which goes on to check what it did."""
    module, steps = setter.module, tree.body(setter.node)
    moved, rest = steps[: len(piece.steps)], steps[len(piece.steps) :]
    if not moved or moved != piece.steps or not setter.is_test or tree.decorators(setter.node):
        return
    if names.has_assertion(module, *moved):
        return
    if not rest or names.bound(module, *moved) & names.read(module, *rest):
        return
    read = names.read(module, *moved)
    asked = read & {*module.parameters(setter.node)}
    if len(asked) != 1 or any(one.startswith("self.") for one in read):
        return
    fixture = project.fixture(name := asked.pop(), setter)
    if not fixture or not fixture.scope or fixture.module is not module:
        return
    found = functions_in(module, module.root)
    users = [one for one in found if name in module.parameters(one.node)]
    if users[0] != setter or victim not in users:
        return
    for step in tree.body(fixture.node):
        end = tree.expression(step) or step
        if end.type not in ("return_statement", "yield") or not (given := tree.parts(end)):
            continue
        is_named = given[0].type == "identifier"
        own = module.text(given[0]) if is_named else name
        if names.bound(module, *moved) & names.locals_of(module, fixture.node):
            return
        renamed = [module.replace(one, own) for one in names.places_of(module, name, *moved)]
        lines = [
            line
            for one in moved
            for line in hooks.lines_of(module, one, renamed, keeps_text=True) or ()
        ]
        if not is_named:
            first, *more = hooks.lines_of(module, given[0], keeps_text=True) or [""]
            lines = [f"{own} = {first}", *more, *lines]
        edits = [module.before(step, *lines), module.replace(given[0], own)]
        summary = f"Have the {name} fixture build what its tests need"
        yield Draft(summary, module, [*edits, *hooks.remove(module, *moved)])
