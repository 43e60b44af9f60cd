"""Confines what a file of the tests changes while it is imported."""

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import hooks, names, resets, restoring, tree
from flakewarden.checks.repairs.python.guards import Guard
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import (
    Draft,
    Function,
    called_name,
    callee,
    functions_in,
    is_product,
    tests_in,
)
from flakewarden.checks.repairs.python.reach import Reach

_MOST_CLASSES = 3  # that each get the same set-up


def _statement(leak: Leak) -> Node | None:
    """The leaking one, if it stands at the top level of a file of the tests."""
    module, found = leak.module, leak.statement
    is_top = found and found.parent == module.root and module.stands_alone(found)
    return found if is_top and not is_product(module.path) else None


def for_its_tests(leak: Leak) -> Iterator[Draft]:
    """The statement moves into the set-up of the file's tests, and is undone after each."""
    module, statement = leak.module, _statement(leak)
    tests = tests_in(module, module.root)
    if not statement or not tests:
        return
    ways: list[tuple[list[Node], list[str], Guard]] = []
    if tree.call(statement) and (lines := hooks.lines_of(module, statement)):
        ways += [([statement], lines, guard) for guard in _undoings(leak, statement)]
    elif patch := _as_a_patcher(leak, statement):
        ways.append((patch[0], [], patch[1]))
    for moved, lines, guard in ways:
        if all(module.is_unittest(one.node) for one in tests):
            edits = _in_each_class(module, tests, guard, lines)
        else:  # a single assignment is better served by `monkeypatch`
            edits = _in_a_fixture(leak, guard, lines) if lines or moved[1:] else []
        if edits:
            summary = f"Change {guard.subject} only for the tests of its file"
            yield Draft(summary, module, [*hooks.remove(module, *moved), *edits])


def _in_each_class(
    module: Module, tests: list[Function], guard: Guard, lines: list[str]
) -> list[Edit]:
    classes = [*dict.fromkeys(one.cls for one in tests if one.cls)]
    classes = [one for one in classes if not {*module.lineage(one)[1:]} & {*classes}]
    if not (undo := guard.cleanup("self.addCleanup")) or len(classes) > _MOST_CLASSES:
        return []
    inner = [*undo, *lines] if guard.saved or guard.manager else [*lines, *undo]
    return [hooks.to_set_up(module, one, inner) for one in classes]


def _in_a_fixture(leak: Leak, guard: Guard, lines: list[str]) -> list[Edit]:
    module = leak.module
    if guard.function or guard.assigns:
        saving, undo = guard.around()
        inner = [*saving, *lines, "yield", undo]
    elif guard.manager:
        inner = [f"with {guard.manager}:", *hooks.deeper([*lines, "yield"])]
    else:
        return []
    name = module.unused(f"set_up_{names.word_for(guard.subject)}", module.root)
    new = hooks.autouse(leak.project.imports(module), module.root, name, [], inner)
    return [hooks.define(module, module.root, new)]


def for_its_imports(leak: Leak) -> Iterator[Draft]:
    """What the next imports need, such as a stand-in for a module, lasts as long as they do."""
    module, statement = leak.module, _statement(leak)
    if not statement or not (patch := _as_a_patcher(leak, statement)):
        return
    (moved, guard), steps = patch, tree.body(module.root)
    rest = steps[steps.index(moved[-1]) + 1 :]
    if imports := [*takewhile(lambda one: one.type in tree.IMPORTS, rest)]:
        header = module.instead(moved[0], f"with {guard.manager}:")
        edits = [header._replace(end=module.before(imports[0]).start), *module.indent(imports)]
        yield Draft(f"Change {guard.subject} only for the imports that need it", module, edits)


def for_its_own_lines(leak: Leak) -> Iterator[Draft]:
    """A file with no tests may need the call to build its data, and undoes it at its end."""
    module, statement = leak.module, _statement(leak)
    if not statement or not tree.call(statement):
        return
    if tests_in(module, module.root):
        return
    last = tree.body(module.root)[-1]
    for guard in _undoings(leak, statement):
        if (guard.function or guard.assigns) and last != statement:
            saving, undo = guard.around()
            gap = [""] * (2 if tree.is_definition(last) else 1)
            note = "# Leave nothing changed for the tests that run after this import."
            edits = [module.before(statement, *saving), module.after(last, *gap, note, undo)]
            name = module.path.rpartition("/")[2]
            yield Draft(f"Restore {guard.subject} at the end of {name}", module, edits)


def _as_a_patcher(leak: Leak, statement: Node) -> tuple[list[Node], Guard] | None:
    """An assignment, with its neighbours that fill the same mapping, and their patcher."""
    module, steps = leak.module, tree.body(leak.module.root)
    sides = tree.assignment(statement)
    if not sides or sides[0].type not in ("attribute", "subscript"):
        return None
    holder, key = map(module.text, (tree.parts(sides[0])[0], tree.parts(sides[0])[-1]))
    patcher = leak.project.imports(module).patcher

    def entry(step: Node) -> str | None:
        found = tree.assignment(step)
        given = tree.parts(found[0]) if found and found[0].type == "subscript" else []
        is_alike = len(given) == 2 and given[1].type != "slice" and module.text(given[0]) == holder
        return f"{module.text(given[1])}: {module.text(found[1])}" if found and is_alike else None

    if sides[0].type == "attribute":
        new = ["create=True"] * bool(leak.clues and leak.clues.change == "added")
        moved, subject = [statement], module.text(sides[0])
        manager = patcher("object", holder, module.string(key), module.text(sides[1]), *new)
    elif entry(statement):
        at, subject = steps.index(statement), holder
        at -= len([*takewhile(entry, reversed(steps[:at]))])
        moved = [*takewhile(entry, steps[at:])]
        manager = patcher("dict", holder, f"{{{', '.join(filter(None, map(entry, moved)))}}}")
    else:
        return None
    return None if "\n" in manager else (moved, Guard(subject=subject, manager=manager))


def _undoings(leak: Leak, statement: Node) -> Iterator[Guard]:
    """The project's own ways to undo a call come before what reaches into the state."""
    yield from _as_in_tear_downs(leak, tree.parts(statement)[0])
    yield from resets.opposites(leak)
    if leak.clues:
        is_hidden = leak.project.is_hidden(leak.clues.module_file)
        reach = Reach(leak.module, leak.project.imports(leak.module), leak.clues, None, is_hidden)
        yield from resets.with_the_old_value(leak, reach)
        yield from resets.defined_resets(leak, reach)
        yield from restoring.restorers(reach)


def _as_in_tear_downs(leak: Leak, called: Node) -> Iterator[Guard]:
    """The same function, with the literals that the tests most often end on."""
    function, usual = callee(leak.module, called), Counter[tuple[str, ...]]()
    name = function.rpartition(".")[2]
    for module in leak.project.mentioning(f"{name}("):
        found = functions_in(module, module.root)
        ends = (one.node for one in found if one.name in hooks.TEAR_DOWN.values())
        for one in (one for end in ends for one in names.calls_in(end)):
            given = tree.arguments(one)
            if called_name(module, one) == name and all(map(tree.is_constant, given)):
                usual[tuple(map(module.text, given))] += 1
    del usual[tuple(map(leak.module.text, tree.arguments(called)))]
    subject = names.word_for(leak.name)
    for arguments, _ in usual.most_common(1):
        yield Guard(subject=subject, function=function, arguments=arguments)


def as_it_tears_down(leak: Leak) -> Iterator[Draft]:
    """The victim's class cleans up after each test, so only the first meets what others left."""
    module, cls = leak.victim.module, leak.victim.cls
    hook = cls and module.member(cls, *hooks.PER_TEST.values())
    if not cls or not hook or not leak.statement:
        return
    theirs = {callee(leak.module, one) for one in names.calls_in(leak.statement)}
    for step in tree.body(hook):
        called, lines = tree.call(step), hooks.lines_of(module, step)
        if called and lines and callee(module, called) in theirs:
            summary = f"Start each test of {module.name(cls)} as it leaves the next"
            yield Draft(summary, module, [hooks.to_set_up(module, cls, lines)])
