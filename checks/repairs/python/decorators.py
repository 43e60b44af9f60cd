"""Builds in the test what its `patch` decorator built once, at import."""

from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.python import hooks, marks, tree
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Draft, Function
from flakewarden.checks.repairs.python.shared import BUILT


def into_the_test(leak: Leak) -> Iterator[Draft]:
    module, test = leak.module, leak.maker
    if not test or not tree.body(test.node):
        return
    asked = marks.mocks(test)
    for mark, keyword in _suspected(leak, test):
        given, mock = marks.keywords(module, mark).get(keyword), asked.get(mark)
        if given and mock and (lines := _assigned(module, mock, given)):
            edits = [module.take_out(given), module.at_start(test.node, *lines)]
            yield Draft(f"Build the {keyword} of {mock} for each run", module, edits)
        elif mark not in asked and mark.parent and (manager := hooks.lines_of(module, mark)):
            steps, header = tree.body(test.node), ("with " + "\n".join(manager) + ":").split("\n")
            opening = module.insert(module.before(steps[0]).start, module.margin(steps[0]), header)
            edits = [module.instead(mark.parent), opening, *module.indent(steps)]
            yield Draft(f"Build the stand-in of {test.name} for each run", module, edits)


def _suspected(leak: Leak, test: Function) -> Iterator[tuple[Node, str]]:
    """The decorator that holds the state, and the name of its argument."""
    path = [step.name for step in leak.clues.path] if leak.clues else []
    patches = marks.mock_patches(test)
    if "patchings" in path[:-2]:
        number, *below = path[path.index("patchings") + 1 :]
        if number.isdigit() and int(number) < len(patches):
            yield patches[int(number)], "".join(below[1:2]).strip("'")
    elif not leak.clues or leak.clues.what == "statement" or test.name in path[:2]:
        # How far a generator has run is out of sight, and a wrapper's closure has no number.
        for mark in patches if test == leak.victim else ():
            given = marks.keywords(test.module, mark)
            for keyword in filter(given.get, ("side_effect", "return_value")):
                is_built = tree.field(given[keyword], "value").type.endswith(BUILT)
                if is_built and ("kwargs" not in path or repr(keyword) in path):
                    yield mark, keyword
            yield from [(mark, "")] * (path[-1:] == ["new"])


def _assigned(module: Module, mock: str, keyword: Node) -> list[str]:
    """The argument as a statement. Lines that were aligned with its value still are."""
    value, start = tree.field(keyword, "value"), f"{mock}.{module.name(keyword)} = "
    if module.tall_strings(value):
        return []
    first, *rest = module.text(value).split("\n")
    if first.endswith(("(", "[", "{")):
        return [start + first, *(line.removeprefix(module.margin(value)) for line in rest)]
    column = value.start_byte - module.line_start(value.start_byte)
    return [start + first, *(" " * len(start) + line.removeprefix(" " * column) for line in rest)]
