"""What a test's decorators give it: cases, patches and mocks."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.python import tree
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Function, called_name, callee

_ROWS = ("list", "tuple")
_PATCHES = re.compile(r"\bpatch\b|\bmock_|\.activate\b|freeze_time|\.Mocker\b")
# How many plain arguments name what is patched. One more is its stand-in.
_TARGETS = {"patch": 1, "object": 2}


def _parametrized(function: Function) -> Iterator[tuple[Node, list[str], Node]]:
    """Each `parametrize`, with the parameters that it fills and its cases."""
    module = function.module
    for mark in tree.decorators(function.node):
        given = tree.arguments(mark) if _kind(module, mark).endswith("parametrize") else []
        if len(given) > 1:
            yield mark, re.findall(r"\w+", module.text(given[0])), given[1]


def first_case(function: Function, name: str) -> Node | None:
    """What `parametrize` first gives this parameter, or the decorator if that is not plain."""
    for mark, asked, cases in _parametrized(function):
        if name in asked:
            case = (tree.parts(cases) or [mark])[0] if cases.type in _ROWS else mark
            if len(asked) == 1:
                return case
            is_row = case.type in _ROWS and len(tree.parts(case)) == len(asked)
            return tree.parts(case)[asked.index(name)] if is_row else mark
    return None


def cases_from(function: Function, tables: set[str]) -> set[str]:
    """The parameters that `parametrize` fills from one of these names."""
    return {
        name
        for _, asked, cases in _parametrized(function)
        if function.module.names(cases) & tables
        for name in asked
    }


def patches(function: Function) -> list[str]:
    """Those that stand in for something while it runs, as they are written."""
    module, marks = function.module, tree.decorators(function.node)
    return [module.text(one) for one in marks if _PATCHES.search(callee(module, one))]


def mocks(function: Function) -> dict[Node, str]:
    """For each `patch` that hands it a mock, the parameter that this fills."""
    module = function.module
    handing = (one for one in mock_patches(function) if _hands_a_mock(module, one))
    return dict(zip(handing, module.parameters(function.node)[bool(function.cls) :], strict=False))


def mock_patches(function: Function) -> list[Node]:
    """Those of `mock`, innermost first, as it counts them."""
    every = reversed(tree.decorators(function.node))
    return [one for one in every if _kind(function.module, one) in (*_TARGETS, "multiple")]


def keywords(module: Module, mark: Node) -> dict[str, Node]:
    given = (one for one in tree.arguments(mark) if one.type == "keyword_argument")
    return {module.name(one): one for one in given}


def _kind(module: Module, mark: Node) -> str:
    return called_name(module, mark) if mark.type == "call" else ""


def _hands_a_mock(module: Module, mark: Node) -> bool:
    named = keywords(module, mark)
    plain = len(tree.arguments(mark)) - len(named)
    return plain == _TARGETS.get(_kind(module, mark)) and "new" not in named
