"""Seeds what a Python function draws at random."""

from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import names, tree
from flakewarden.checks.repairs.python.imports import Imports, meaning
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import callee

GENERATORS = {"random": "Random", "numpy.random": "RandomState"}


def calls(module: Module, scope: Node) -> Iterator[tuple[Node, str]]:
    """Each call in the scope, with the full name of what it calls."""
    for call in names.calls_in(scope):
        yield call, meaning(module, callee(module, call))


def own_generator(module: Module, function: Node, origin: str, seed: int) -> list[Edit]:
    """Has the function draw from a seeded generator of its own, and leave the shared one be."""
    draws = [
        (tree.field(call, "function"), name.rpartition(".")[2])
        for call, name in calls(module, function)
        if name.rpartition(".")[0] == origin
    ]
    if not draws:
        return shared_generator(module, function, origin, seed)
    imports, rng = Imports(module), module.unused("rng", function)
    made = f"{rng} = {imports.of(origin, GENERATORS[origin])}({seed})"
    uses = (module.replace(called, f"{rng}.{name}") for called, name in draws)
    return [*imports.edits, module.at_start(function, made), *uses]


def shared_generator(module: Module, function: Node, origin: str, seed: int) -> list[Edit]:
    imports = Imports(module)
    line = f"{imports.of(origin, 'seed')}({seed})"
    return [*imports.edits, module.at_start(function, line)]
