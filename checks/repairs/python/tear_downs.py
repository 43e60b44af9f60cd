"""Mends a tear-down that is itself the leak, as it puts back something other than it found."""

from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.python import hooks, names, subjects, tree
from flakewarden.checks.repairs.python.imports import meaning
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.project import Draft, Function, callee, is_product

_LONGEST_LITERAL = 40
_SET_UP = {tear_down: set_up for set_up, tear_down in hooks.TEAR_DOWN.items()}


def is_in_one(function: Function, statement: Node) -> bool:
    """Whether this statement of the function runs once the test is over."""
    if not function.fixture:
        return function.name in _SET_UP
    found = (one for one in tree.nodes(function.node) if one.type == "yield")
    own = (one for one in found if tree.around(one, tree.FUNCTION) == function.node)
    return any(one.end_byte <= statement.start_byte for one in own)


def hooks_after(test: Function) -> list[Function]:
    """The tear-downs of its classes and its file."""
    module = test.module
    scopes = [*(module.lineage(test.cls) if test.cls else ()), module.root]
    found = (Function(module, one) for scope in scopes for one in tree.definitions(scope))
    return [one for one in found if one.name in _SET_UP]


def to_what_was_there(leak: Leak) -> Iterator[Draft]:
    module, maker, statement = leak.module, leak.maker, leak.statement
    if not maker or not statement or not is_in_one(maker, statement):
        return
    sides, called = tree.assignment(statement), tree.call(statement)
    if sides:
        subject, value = module.text(sides[0]), sides[1]
        reading = subject
    elif called and meaning(module, callee(module, called)) == "os.chdir":
        subject, value = "the cwd", tree.arguments(called)[0]
        reading = f"{leak.project.imports(module).of('os', 'getcwd')}()"
    else:
        return
    summary = f"Have {maker.title} put {subjects.plain(subject)} back as it was"
    for first in _first_values(leak) if sides and tree.is_constant(value) else ():
        if first != module.text(value):
            yield Draft(summary, module, [module.replace(value, first)])
    name = f"original_{names.word_for(subject)}"
    if maker.fixture:
        saving = module.at_start(maker.node, f"{name} = {reading}")
    elif maker.cls and (set_up := module.member(maker.cls, _SET_UP[maker.name])):
        owners = [[*module.parameters(one), "self"][0] for one in (set_up, maker.node)]
        saving = module.at_start(set_up, f"{owners[0]}.{name} = {reading}")
        name = f"{owners[1]}.{name}"
    else:
        return
    yield Draft(summary, module, [saving, module.replace(value, name)])


def _first_values(leak: Leak) -> list[str]:
    """The literal that the product starts it with, if there is just one."""
    if not leak.clues or not leak.clues.path or leak.clues.path[-1].by != "attribute":
        return []
    name, found = leak.clues.path[-1].name, set()
    for home in (one for one in leak.project.mentioning(name) if is_product(one.path)):
        for scope in (home.root, *tree.definitions(home.root, tree.CLASS)):
            values = names.values_of(home, name, tree.body(scope))
            found |= {home.text(one) if tree.is_constant(one) else "\n" for one in values}
    return [
        one for one in found if len(found) == 1 and len(one) <= _LONGEST_LITERAL and "\n" not in one
    ]
