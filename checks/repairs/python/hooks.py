"""Code that runs round each test of a class or module: added to a hook, or made a new one."""

from collections.abc import Sequence
from itertools import pairwise

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import tree
from flakewarden.checks.repairs.python.imports import Imports
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Function, functions_in

# Each set-up hook, and its tear-down.
PER_TEST = {
    "setUp": "tearDown",
    "setup_method": "teardown_method",
    "setup": "teardown",
    "setup_function": "teardown_function",
}
PER_CLASS = {"setUpClass": "tearDownClass", "setup_class": "teardown_class"}
PER_MODULE = {"setUpModule": "tearDownModule", "setup_module": "teardown_module"}
TEAR_DOWN = PER_TEST | PER_CLASS | PER_MODULE


def deeper(lines: Sequence[str]) -> list[str]:
    return [line and f"    {line}" for line in lines]


def gap(module: Module, scope: Node) -> list[str]:
    """The blank lines that this class or module has between its definitions."""
    members = tree.statements(scope)
    for before, one in pairwise(members):
        if tree.is_definition(before):
            lines = module.between(before.end_byte, one.start_byte).split("\n")[1:-1]
            return [""] * min(max(sum(not line.strip() for line in lines), 1), 2)
    return [""] * (2 if scope.type == "module" else 1)


def define(module: Module, scope: Node, lines: Sequence[str]) -> Edit:
    """A new function, above the first test."""
    found = [*map(tree.undecorated, filter(tree.is_definition, tree.statements(scope)))]
    tests = (
        one
        for one in found
        if any(test.is_test for test in functions_in(module, one) or [Function(module, one)])
    )
    if first := next(tests, found[0] if found and scope.type == tree.CLASS else None):
        return module.before(tree.statement_of(first), *lines, *gap(module, scope))
    if not tree.statements(scope):
        return module.insert(len(module.syntax.source), "", lines)
    return module.after(tree.statements(scope)[-1], *gap(module, scope), *lines)


def set_up_of(module: Module, scope: Node) -> Node | None:
    names = [*PER_TEST] if scope.type == tree.CLASS else ["setup_function"]
    return module.member(scope, *names)


def _calls_super(module: Module, cls: Node) -> bool:
    return any(base.rpartition(".")[2] != "TestCase" for base in module.bases(cls))


def is_super_call(module: Module, statement: Node) -> bool:
    return module.text(statement).startswith("super(")


def to_set_up(module: Module, cls: Node, lines: Sequence[str]) -> Edit:
    """Has the lines run first, before each test of the class."""
    if hook := set_up_of(module, cls):
        first = tree.body(hook)[:1]
        is_super = first and is_super_call(module, first[0])
        return module.after(first[0], *lines) if is_super else module.at_start(hook, *lines)
    name = "setUp" if module.is_unittest(cls) else "setup_method"
    inherits = name == "setUp" and _calls_super(module, cls)
    inherits = inherits or any(module.member(one, name) for one in module.lineage(cls))
    inner = [f"super().{name}()"] * inherits + [*lines]
    new = [f"def {name}(self):", *deeper(inner)]
    if tear_down := module.member(cls, PER_TEST[name]):
        return module.before(tree.statement_of(tear_down), *new, *gap(module, cls))
    return define(module, cls, new)


def at_end(module: Module, hook: Node, lines: Sequence[str]) -> Edit:
    last = tree.statements(hook)[-1]
    if last.type == "pass_statement":
        return module.instead(last, *lines)
    return (module.before if is_super_call(module, last) else module.after)(last, *lines)


def after_each(module: Module, scope: Node, lines: Sequence[str]) -> Edit | None:
    """Has the lines run after each test. None where a fixture would be the usual way."""
    names = [*PER_TEST.values()] if scope.type == tree.CLASS else ["teardown_function"]
    if hook := module.member(scope, *names):
        return at_end(module, hook, lines)
    if set_up := set_up_of(module, scope):
        return to_tear_down(Function(module, set_up), lines)
    if not module.is_unittest(scope):
        return None
    inner = [*lines, *["super().tearDown()"] * _calls_super(module, scope)]
    return define(module, scope, ["def tearDown(self):", *deeper(inner)])


def to_tear_down(set_up: Function, lines: Sequence[str]) -> Edit:
    """Has the lines run in the counterpart of a set-up hook."""
    module, name = set_up.module, TEAR_DOWN[set_up.name]
    scope = set_up.cls or module.root
    if hook := module.member(scope, name):
        return at_end(module, hook, lines)
    marks = [f"@{module.text(one)}" for one in tree.decorators(set_up.node)]
    given = module.parameters(set_up.node)[: 2 if set_up.name == "setup_method" else 1]
    inherits = any(is_super_call(module, one) for one in tree.body(set_up.node))
    inherits = inherits or (name == "tearDown" and _calls_super(module, scope))
    header = [*(one for one in marks if one == "@classmethod"), f"def {name}({', '.join(given)}):"]
    new = [*header, *deeper([*lines, *[f"super().{name}()"] * inherits])]
    return module.after(tree.statement_of(set_up.node), *gap(module, scope), *new)


def autouse(
    imports: Imports, scope: Node, name: str, fixtures: Sequence[str], lines: Sequence[str]
) -> list[str]:
    given = ", ".join(["self"] * (scope.type == tree.CLASS) + [*fixtures])
    mark = f"@{imports.of('pytest', 'fixture')}(autouse=True)"
    return [mark, f"def {name}({given}):", *deeper(lines)]


def lines_of(
    module: Module,
    node: Node,
    edits: Sequence[Edit] = (),
    end: int = 0,
    *,
    keeps_text: bool = False,
) -> list[str] | None:
    """A statement as lines for another place, with those of the edits that are in it.

    None if a string in it spans lines, since a new margin would change its text. With
    `keeps_text`, such a string is a part of one line.
    """
    end = end or node.end_byte
    texts = [one for one in module.tall_strings(node) if one.start_byte < end]
    if texts and not keeps_text:
        return None
    edits = [*edits, *(module.replace(one, module.text(one).replace("\n", "\0")) for one in texts)]
    first, *rest = module.between(node.start_byte, end, edits).split("\n")
    lines = [first, *(_spaced(module, line.removeprefix(module.margin(node))) for line in rest)]
    return [line.replace("\0", "\n") for line in lines]


def _spaced(module: Module, line: str) -> str:
    levels = 0
    while line.startswith(module.level):
        line, levels = line.removeprefix(module.level), levels + 1
    return ("    " * levels + line).rstrip()


def remove(module: Module, *statements: Node) -> list[Edit]:
    """Takes statements out, with the blank lines that would be left over."""
    runs: list[list[Node]] = []
    for one in sorted(statements, key=lambda one: one.start_byte):
        if runs and runs[-1][-1].next_named_sibling == one:
            runs[-1].append(one)
        else:
            runs.append([one])
    return [_removal(module, run[0], run[-1]) for run in runs]


def _removal(module: Module, first: Node, last: Node) -> Edit:
    source = module.syntax.source
    start = module.before(first).start
    end = module.line_end(last.end_byte)
    above = len(source[:start]) - len(source[:start].rstrip(b"\n")) - 1
    below = len(source[end:]) - len(source[end:].lstrip(b"\n"))
    if not source[end:].strip():
        return Edit(start - max(above, 0), len(source), "")
    function = tree.around(first, tree.FUNCTION)
    opens = not first.prev_named_sibling or (function and tree.body(function)[0] == first)
    extra = below if opens else min(above, below)
    return Edit(start, end + max(extra, 0), "")
