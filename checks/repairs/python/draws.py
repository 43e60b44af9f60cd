"""What a Python test draws at random: where it goes, and how it is seeded."""

import builtins
import re
import sys
from collections.abc import Collection, Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.links import Piece
from flakewarden.checks.repairs.python import names, tree
from flakewarden.checks.repairs.python.imports import Imports, imports_of, meaning
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Function, callee, functions_in, tests_in

GENERATORS = {"random": "Random", "numpy.random": "RandomState"}

# Any other import may be the product, or a way to it.
_NEUTRAL_MODULES = {*sys.stdlib_module_names, "faker", "mock", "numpy", "pytest"} - {
    *("http", "importlib", "runpy", "socket", "subprocess", "urllib")
}
_NEUTRAL_NAMES = {
    *dir(builtins),
    *("self", "cls", "self.addCleanup", "self.fail", "self.subTest"),
    *("caplog", "capsys", "faker", "monkeypatch", "tmp_path", "tmpdir"),
}
_ASSERTS = re.compile(r"self\.assert[A-Z]")


def calls(module: Module, scope: Node) -> Iterator[tuple[Node, str]]:
    """Each call in the scope, with the full name of what it calls."""
    for call in names.calls_in(scope):
        yield call, meaning(module, callee(module, call))


def pieces(module: Module, test: Node | None, draws: Collection[Node]) -> Iterator[Piece]:
    """The test's statements, and all else in its file but other tests. None may be any test."""
    every = functions_in(module, module.root)
    functions = [one for one in every if not one.is_test or test in (None, one.node)]
    scopes = (module.root, *(one.node for one in functions))
    found = (one for scope in scopes for one in imports_of(module, scope))
    imported = {one.name.partition(".")[0]: one.target.partition(".")[0] for one in found}
    neutral = _NEUTRAL_NAMES | {name for name in imported if imported[name] in _NEUTRAL_MODULES}
    # A fixture from another file may hand out anything, as an import may.
    asking = (one.node for one in functions if one.is_test or one.fixture)
    given = {*imported, *(name for one in asking for name in module.parameters(one))}
    own = {name.removeprefix("self.") for name in names.bound(module, module.root) - given}
    own |= {one.name for one in functions}
    for code in _parts(module, test, functions):
        used = names.used(module, code) - neutral
        if code.type == tree.FUNCTION:
            used -= names.locals_of(module, code) - given
        used = {name.removeprefix("self.") for name in used if not _ASSERTS.match(name)}
        yield Piece(used & own, any(tree.holds(code, one) for one in draws), bool(used - own))


def _parts(module: Module, test: Node | None, functions: list[Function]) -> Iterator[Node]:
    classes = tree.definitions(module.root, tree.CLASS)
    for scope in (module.root, *classes):
        yield from (one for one in tree.body(scope) if not tree.is_definition(one))
    yield from (one for one in classes if not tests_in(module, one))
    for function in functions:
        yield from tree.body(test) if test and function.node == test else [function.node]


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
