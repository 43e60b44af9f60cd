"""Turns a plain change of someone else's state into one that the framework undoes."""

from collections.abc import Iterator

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import by_hand, guards, hooks, names, tree
from flakewarden.checks.repairs.python.changes import (
    Change,
    change_by,
    changes_in,
    is_local,
    monkeypatched,
)
from flakewarden.checks.repairs.python.guards import Guard
from flakewarden.checks.repairs.python.imports import imports_of, uses_mock
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.project import (
    Draft,
    Function,
    callee,
    functions_in,
    is_product,
    tests_in,
)

_MOST_FUNCTIONS = 8
_MANY = 3  # tests that set it


def _is_new(leak: Leak) -> bool:
    return bool(leak.clues and leak.clues.is_new)


def _can_be_read(leak: Leak) -> bool:
    """Whether reading the attribute gives what must be put back."""
    return not _is_new(leak) and not (leak.clues and leak.clues.type.endswith("method"))


def _saved(change: Change) -> Guard:
    return guards.putting_back(change.subject, change.arguments)


def _patched(leak: Leak, function: Function, change: Change, is_alone: bool) -> list[Edit]:
    """For unittest, and for hooks and fixtures that cannot ask for `monkeypatch`."""
    module, statement, value = function.module, change.statement, change.value
    imports, is_new = leak.project.imports(module), _is_new(leak)
    step = tree.step_of(statement, function.node)
    subject, register = change.subject, guards.registrar(function)
    if change.method == "chdir":
        here = f"{imports.of('os', 'getcwd')}()"
        guard = Guard(subject=subject, function=imports.of("os", "chdir"), saved=here)
        return guards.in_function(guard, function, step)
    if not value or change.method == "syspath_prepend" or "\n" in module.text(value):
        return []
    key, written = change.arguments[-1], module.text(value)
    steps = tree.body(function.node)
    if change.method == "setattr":
        manager = imports.patcher("object", change.holder, key, written, *["create=True"] * is_new)
    else:
        manager = imports.patcher("dict", change.holder, f"{{{key}: {written}}}")
    if not module.stands_alone(statement):
        return []
    can_save = change.method == "setattr" and _can_be_read(leak)
    if can_save and step == statement and not uses_mock(module):
        return guards.in_function(_saved(change), function, step)
    # A decorator's arguments are worked out once, at import.
    is_fixed = tree.is_constant(value) and value.type not in ("list", "dictionary", "set")
    is_fixed = is_fixed and not is_local(function, change)
    if is_fixed and register and function.takes_patchers and steps[0] == statement and steps[1:]:
        return [module.decorate(function.node, manager), *hooks.remove(module, statement)]
    rest = steps[steps.index(step) + 1 :]
    if (
        is_alone
        and function.is_test
        and step == statement
        and rest
        and guards.is_short(module, rest)
    ):
        # The blank lines below the statement go.
        header = module.instead(statement, f"with {manager}:")
        return [header._replace(end=module.before(rest[0]).start), *module.indent(rest)]
    is_idiom = register and not function.is_test and not tree.is_constant(value)
    if can_save and not is_idiom:
        return guards.in_function(_saved(change), function, step) if step == statement else []
    if not register:
        return []
    lines = Guard(subject=subject, manager=manager).cleanup(register)
    return [module.instead(statement, *lines)]


def _in(leak: Leak, function: Function, subjects: set[str]) -> list[Edit]:
    module, found = function.module, changes_in(function, subjects)
    if not found:
        return []
    if guards.takes_fixtures(function):
        gone = by_hand.needless(function, found) if function.is_test else []
        kept = (c for c in found if not any(tree.holds(step, c.statement) for step in gone))
        edits = [edit for one in kept for edit in monkeypatched(module, one, _is_new(leak))]
        asked = module.add_parameters(function.node, "monkeypatch")
        return [*asked, *edits, *hooks.remove(module, *gone)]
    firsts = {one.subject: one for one in reversed(found)}.values()
    first, is_alone = found[0], len(firsts) == 1
    if not is_alone and all(one.method.endswith(("env", "item")) for one in firsts):
        manager = leak.project.imports(module).patcher("dict", first.holder)
        guard = Guard(subject=first.holder, manager=manager)
        return guards.in_function(guard, function, tree.step_of(first.statement, function.node))
    return [edit for one in firsts for edit in _patched(leak, function, one, is_alone)]


def _in_a_helper(leak: Leak, helper: Function, change: Change) -> Iterator[Draft]:
    """Its few callers hand it their `monkeypatch`."""
    module, given = helper.module, tree.field(helper.node, "parameters")
    found = [one for one in names.calls_in(module.root) if callee(module, one) == helper.name]
    uses = names.places_of(module, helper.name, module.root)
    callers = [module.function_at(module.line(one)) for one in found]
    asking = [Function(module, one) for one in dict.fromkeys(callers) if one]
    if helper.cls or len(uses) != len(found) + 1 or not 0 < len(found) < _MOST_FUNCTIONS:
        return
    others = (one for one in leak.project.mentioning(helper.name) if one is not module)
    if any(any(one.name == helper.name for one in imports_of(other)) for other in others):
        return
    if not all(callers) or not all(map(guards.takes_fixtures, asking)):
        return
    edits = [
        edit
        for one in changes_in(helper, {change.subject})
        for edit in monkeypatched(module, one, _is_new(leak))
    ]
    if "monkeypatch" not in module.parameters(helper.node):
        edits += [edit for one in asking for edit in module.add_parameters(one.node, "monkeypatch")]
        lists = [given, *(tree.field(one, "arguments") for one in found)]
        edits += [module.put_first(one, "monkeypatch") for one in lists]
    yield Draft(f"Restore {change.subject} after the callers of {helper.name}", module, edits)


def _in_set_up(leak: Leak, change: Change, setters: list[Function]) -> Iterator[Draft]:
    """One line for a `TestCase` in which several tests set the same attribute."""
    module, cls = setters[0].module, setters[0].cls
    is_one_class = cls and module.is_unittest(cls) and all(one.cls == cls for one in setters)
    is_many = len(setters) >= _MANY and change.method == "setattr"
    is_in_reach = not is_local(setters[0], change) and _can_be_read(leak)
    if cls and is_one_class and is_many and is_in_reach:
        lines, set_up = _saved(change).cleanup("self.addCleanup"), hooks.set_up_of(module, cls)
        is_last = set_up and tree.body(set_up)
        edit = (
            hooks.at_end(module, set_up, lines)
            if set_up and is_last
            else hooks.to_set_up(module, cls, lines)
        )
        yield Draft(f"Restore {change.subject} after each test", module, [edit])


def as_a_patch(leak: Leak) -> Iterator[Draft]:
    """First in every test of the file that makes the same change, and then in the polluter."""
    module, maker, statement = leak.module, leak.maker, leak.statement
    deepest = leak.deepest
    if deepest and deepest[0] != maker and change_by(deepest[0].module, deepest[1]):
        module, (maker, statement) = deepest[0].module, deepest
    if not statement or not (change := change_by(module, statement)):
        return
    if not maker:
        yield from _at_import(leak, change)
        return
    is_array = leak.clues and leak.clues.type.endswith("ndarray")  # `setitem` needs a mapping
    if (not leak.culprit and is_local(maker, change)) or (is_array and change.method == "setitem"):
        return
    if not (maker.is_test or maker.fixture or maker.cls or maker.name in hooks.TEAR_DOWN):
        yield from _in_a_helper(leak, maker, change)
        return
    subjects = {change.subject}
    if not (edits := _in(leak, maker, subjects)):
        return
    # Its neighbours that leak in the same way would look forgotten.
    steps = filter(None, (change_by(module, one) for one in tree.body(maker.node)))
    beside = {one.subject for one in steps if one.holder == change.holder} - subjects
    if beside and not is_local(maker, change):
        summary = f"Restore what {maker.name} sets in {change.holder}"
        yield Draft(summary, module, _in(leak, maker, subjects | beside))
    others = [one for one in functions_in(module, module.root) if one != maker]
    others = [one for one in others if one.is_test or one.name == maker.name]
    setters = [one for one in others if changes_in(one, subjects) and not is_local(one, change)]
    yield from _in_set_up(leak, change, [maker, *setters])
    alike = [some for one in setters if (some := _in(leak, one, subjects))]
    if 0 < len(alike) < _MOST_FUNCTIONS and not is_local(maker, change):
        every = [*edits, *(edit for some in alike for edit in some)]
        yield Draft(f"Restore {change.subject} after the tests that set it", module, every)
    yield Draft(f"Restore {change.subject} after {maker.title}", module, edits)


def as_patches_everywhere(leak: Leak) -> list[Draft]:
    """For the same change in several files."""
    change = leak.statement and leak.culprit and change_by(leak.module, leak.statement)
    if not change or (leak.maker and is_local(leak.maker, change)):
        return []
    drafts, summary = [], f"Restore {change.subject} after the tests that set it"
    for module in leak.project.mentioning(change.subject):
        found = [] if is_product(module.path) else functions_in(module, module.root)
        found = [one for one in found if not is_local(one, change)]
        if edits := [edit for one in found for edit in _in(leak, one, {change.subject})]:
            drafts.append(Draft(summary, module, edits))
    return drafts


def _at_import(leak: Leak, change: Change) -> Iterator[Draft]:
    """What a file sets for all its tests becomes a fixture of that file."""
    module, statement = leak.module, change.statement
    lines = hooks.lines_of(module, statement, monkeypatched(module, change, _is_new(leak)))
    if lines and tests_in(module, module.root) and statement.parent == module.root:
        name = module.unused(f"patch_{names.word_for(change.subject)}", module.root)
        new = hooks.autouse(leak.project.imports(module), module.root, name, ["monkeypatch"], lines)
        edits = [*hooks.remove(module, statement), hooks.define(module, module.root, new)]
        yield Draft(f"Set {change.subject} only for the tests of its file", module, edits)


def stopped(leak: Leak) -> Iterator[Draft]:
    """For `patch(...).start()`, whose patcher nobody keeps."""
    module, maker, statement = leak.module, leak.maker, leak.statement
    if not maker or not statement or statement not in tree.body(maker.node):
        return
    for called in names.calls_in(statement):
        written = callee(module, called)
        if written.endswith(").start") and "patch" in written.partition("(")[0]:
            patch = leak.project.imports(module).out_of("unittest", "mock.patch")
            guard = Guard(subject="patches", function=f"{patch}.stopall")
            if edits := guards.in_function(guard, maker, statement):
                yield Draft(f"Stop the patches of {maker.name}", module, edits)
