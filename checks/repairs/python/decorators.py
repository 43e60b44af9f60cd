"""Builds in the test what its `patch` decorator built once, at import."""

from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import hooks, tree
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Draft, callee

# How many plain arguments name what is patched. One more is its stand-in.
_TARGETS = {"patch": 1, "object": 2}


def _keywords(module: Module, mark: Node) -> dict[str, Node]:
    given = (one for one in tree.arguments(mark) if one.type == "keyword_argument")
    return {module.name(one): one for one in given}


def _kind(module: Module, mark: Node) -> str:
    return callee(module, mark).rpartition(".")[2] if mark.type == "call" else ""


def _hands_a_mock(module: Module, mark: Node) -> bool:
    named = _keywords(module, mark)
    plain = len(tree.arguments(mark)) - len(named)
    return plain == _TARGETS.get(_kind(module, mark)) and "new" not in named


def into_the_test(leak: Leak) -> Iterator[Draft]:
    module, test = leak.module, leak.maker
    path = [step.name for step in leak.clues.path] if leak.clues else []
    if not test or "patchings" not in path[:-2] or not tree.body(test.node):
        return
    number, *below = path[path.index("patchings") + 1 :]
    every = reversed(tree.decorators(test.node))  # as `mock` counts them
    marks = [one for one in every if _kind(module, one) in (*_TARGETS, "multiple")]
    if not number.isdigit() or int(number) >= len(marks):
        return
    mark = marks[int(number)]
    if _hands_a_mock(module, mark):
        at = sum(_hands_a_mock(module, one) for one in marks[: int(number)]) + bool(test.cls)
        given = _keywords(module, mark).get("".join(below[1:2]).strip("'"))
        mock = module.parameters(test.node)[at : at + 1]
        if given and mock and (lines := _assigned(module, mock[0], given)):
            edits = [_without(given), module.at_start(test.node, *lines)]
            yield Draft(f"Build the {module.name(given)} of {mock[0]} for each run", module, edits)
    elif mark.parent and (manager := hooks.lines_of(module, mark)):
        steps = tree.body(test.node)
        header = ("with " + "\n".join(manager) + ":").split("\n")
        opening = module.insert(module.before(steps[0]).start, module.margin(steps[0]), header)
        edits = [module.instead(mark.parent), opening, *module.indent(steps)]
        yield Draft(f"Build the stand-in of {test.name} for each run", module, edits)


def _assigned(module: Module, mock: str, keyword: Node) -> list[str]:
    """The argument as a statement. Lines that were aligned with its value still are."""
    value, start = tree.field(keyword, "value"), f"{mock}.{module.name(keyword)} = "
    texts = (one for one in tree.nodes(value) if one.type == "string")
    if any("\n" in module.text(one) for one in texts):
        return []
    first, *rest = module.text(value).split("\n")
    if first.endswith(("(", "[", "{")):
        return [start + first, *(line.removeprefix(module.margin(value)) for line in rest)]
    column = value.start_byte - module.line_start(value.start_byte)
    return [start + first, *(" " * len(start) + line.removeprefix(" " * column) for line in rest)]


def _without(argument: Node) -> Edit:
    if after := argument.next_named_sibling:
        return Edit(argument.start_byte, after.start_byte, "")
    before = argument.prev_named_sibling or argument
    return Edit(before.end_byte, argument.end_byte, "")
