"""Undoes a leak where it is made, or else gives the victim a clean start."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile

from tree_sitter import Node

from flakewarden.checks.repairs.python import echoes, guards, hooks, names, resets, restoring, tree
from flakewarden.checks.repairs.python.guards import Guard
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import (
    Draft,
    Function,
    Project,
    called_name,
    tests_in,
)
from flakewarden.checks.repairs.python.reach import Reach

_CLEANS = re.compile(r"(?i)^_?(?:reset|clea[rn]|restore|remove|delete|un|rm|stop|close|chdir|tear)")
_COUNTS = re.compile(r"[+-]=? ?1$")
_HEADER = re.compile(r"(?m)^def .*:\n")
_MOST_PRIVATE_STEPS = 2  # a module's own, or that of one of its classes
_MANY = 3  # tests that pollute alike


def reach_of(leak: Leak, module: Module, function: Node | None = None) -> Reach | None:
    if not (clues := leak.clues):
        return None
    is_hidden = leak.project.is_hidden(clues.module_file)
    attributes = (step.name for step in clues.path if step.by == "attribute")
    private = (name for name in attributes if name.startswith("_") and not name.endswith("__"))
    is_library = clues.module and not clues.module_file
    foreign = frozenset(name for name in private if is_library or leak.project.is_foreign(name))
    imports = leak.project.imports(module)
    return Reach(module, imports, clues, function, is_hidden, foreign, leak.pries)


def _guards(leak: Leak, module: Module, function: Node | None = None) -> Iterator[Guard]:
    """The project's own resets come before what reaches into its private state."""
    reach = reach_of(leak, module, function)
    own = (
        [*resets.with_the_old_value(leak, reach), *resets.defined_resets(leak, reach)]
        if reach
        else []
    )
    own += resets.library_resets(reach) if reach else ()
    own += resets.borrowed_resets(leak, module)
    general = [*restoring.restorers(reach)] if reach else []
    if reach and _sets_its_neighbours(leak):
        general[:0] = restoring.as_a_whole(reach, reach.clues.path[:-1])
    is_set = leak.clues and (leak.clues.what, leak.clues.change) == ("value", "rebound")
    is_private = leak.clues and any(step.name.startswith("_") for step in leak.clues.path)
    is_plain = is_set and not is_private and not (reach and reach.is_hidden)
    yield from dict.fromkeys(general + own if is_plain else own + general)


def _sets_its_neighbours(leak: Leak) -> bool:
    """Whether the product sets more of the same object or module, which would be left behind."""
    clues = leak.clues
    return bool(clues and clues.neighbours and clues.holder_type != "type" and leak.stack[1:])


def _first_step(maker: Function) -> Node | None:
    """Where to guard from. The state may have changed before the line that was traced."""
    steps = tree.body(maker.node)
    return next((one for one in steps if one.type not in tree.IMPORTS), None)


def by_its_opposite(leak: Leak) -> Iterator[Draft]:
    return _beside_the_statement(leak, resets.opposites(leak))


def by_its_receiver(leak: Leak) -> Iterator[Draft]:
    return _beside_the_statement(leak, resets.of_the_receiver(leak))


def _beside_the_statement(leak: Leak, found: Iterator[Guard]) -> Iterator[Draft]:
    maker, step = leak.maker, leak.statement
    if maker and step and step in tree.body(maker.node):
        for guard in found:
            if edits := guards.in_function(guard, maker, step):
                yield Draft(f"{guard.summary} after {maker.title}", maker.module, edits)


def whatever_happens(leak: Leak) -> Iterator[Draft]:
    """The polluter ends by cleaning up, and fails before it gets there."""
    module, maker = leak.module, leak.maker
    if not maker or not maker.is_test or not leak.statement:
        return
    steps = tree.body(maker.node)
    start = steps.index(step := tree.step_of(leak.statement, maker.node))
    # If the first statement fails, there may be nothing to clean.
    start += not names.is_assertion(module, step)
    ending = [*takewhile(partial(_cleans, module, step), reversed(steps[start:]))][::-1]
    middle = steps[start : len(steps) - len(ending)]
    if not ending or not middle or names.bound(module, *middle) & names.read(module, *ending):
        return
    *opening, closing = module.wrap(middle, "try:", "finally:")
    # The blank lines above the clean-up go.
    edits = [*opening, closing._replace(end=module.before(ending[0]).start), *module.indent(ending)]
    yield Draft(f"Clean up after {maker.name} even if it fails", module, edits)


def _cleans(module: Module, leaking: Node, step: Node) -> bool:
    if called := tree.call(step):
        return bool(_CLEANS.search(called_name(module, called)))
    sides, first = tree.assignment(step), tree.assignment(leaking)
    is_put_back = sides and first and module.text(sides[0]) == module.text(first[0])
    return bool(is_put_back) or step.type == "delete_statement"


def in_the_maker(leak: Leak) -> Iterator[Draft]:
    if not (maker := leak.maker) or not (first := _first_step(maker)):
        return
    step = tree.step_of(leak.statement, maker.node) if leak.statement else None
    for guard in _guards(leak, maker.module, maker.node):
        at = step if guard.follows else first
        if at and (edits := guards.in_function(guard, maker, at)):
            yield Draft(f"{guard.summary} after {maker.title}", maker.module, edits)


def where_many_pollute(leak: Leak) -> Iterator[Draft]:
    alike = leak.alike()
    if len(alike) < _MANY or not leak.maker:
        return
    module, classes = leak.module, {one.maker.cls for one in alike if one.maker}
    is_one = len(classes) == 1 or module.is_unittest(leak.maker.node)
    scope = (leak.maker.cls if is_one else None) or module.root
    yield from _after_each(leak, module, scope)


def _after_each(leak: Leak, module: Module, scope: Node) -> Iterator[Draft]:
    place = f" of {module.name(scope)}" if scope.type == tree.CLASS else ""
    for guard in _guards(leak, module):
        if edits := guards.in_scope(guard, module, leak.project.imports(module), scope):
            yield Draft(f"{guard.summary} after each test{place}", module, edits)


def in_the_whole_file(leak: Leak) -> Iterator[Draft]:
    """For polluters that are not alike, and that only the trials can show."""
    if maker := leak.maker:
        scope = maker.cls if leak.module.is_unittest(maker.node) else None
        yield from _after_each(leak, leak.module, scope or leak.module.root)


def round_a_tear_down(leak: Leak) -> Iterator[Draft]:
    """A hook that runs after each test leaks after each."""
    if leak.maker and leak.maker.name in hooks.PER_TEST.values():
        yield from in_the_whole_file(leak)


def in_the_whole_folder(leak: Leak) -> Iterator[Draft]:
    conftest = leak.project.conftest(leak.module.path, leak.victim.module.path)
    if leak.clues and leak.clues.what == "module":
        return  # each test would import anew, and get other classes than those already in use
    if not leak.clues or leak.clues.module_file in (leak.module.path, leak.victim.module.path):
        return
    steps = (
        one.text(step) for one in (leak.module, leak.victim.module) for step in _run_at_import(one)
    )
    if not leak.clues.module_file or not any("sys.path." in step for step in steps):
        yield from _after_each(leak, conftest, conftest.root)
        return
    # A conftest is loaded before the tests' files make the product importable.
    apart, package = Project(leak.project.sources), leak.clues.module.partition(".")[0]
    for draft in _after_each(replace(leak, project=apart), conftest, conftest.root):
        lines = apart.imports(conftest).used_in(draft.edits)
        late = [line for line in lines if line.split()[1].partition(".")[0] == package]
        inner = "".join(f"{conftest.level}{line}\n" for line in late) + "\n" * bool(late)
        text, count = _HEADER.subn(rf"\g<0>{inner}", draft.edits[0].text, count=1)
        if count and len(draft.edits) == 1:
            early = [line for line in lines if line not in late]
            yield draft._replace(edits=[draft.edits[0]._replace(text=text)], imports=early)


def _run_at_import(module: Module) -> list[Node]:
    return [one for one in tree.body(module.root) if not tree.is_definition(one)]


def through_private_names(leak: Leak) -> Iterator[Draft]:
    """A module's or a class's own state that has no public way out is put back as it was."""
    path = leak.clues.path if leak.clues else ()
    named = [*takewhile(lambda step: step.by == "attribute", path)]
    reach = reach_of(leak, leak.module)
    is_near = len(named) <= _MOST_PRIVATE_STEPS and len(path) <= len(named) + 1
    is_an_objects = len(named) > 1 and not named[0].name[0].isupper()
    if reach and is_near and not is_an_objects and not reach.to(named):
        prying = replace(leak, pries=True)
        yield from islice(where_many_pollute(prying), 2)
        yield from islice(in_the_maker(prying), 2)
        yield from islice(in_the_whole_file(prying), 2)


def in_the_victim(leak: Leak) -> Iterator[Draft]:
    if not echoes.only_reads(leak.victim):
        yield from _clean_start(leak, leak.victim)


def as_its_siblings_do(leak: Leak) -> Iterator[Draft]:
    """Other tests of its file open with a reset, which the victim lacks."""
    victim, module = leak.victim, leak.victim.module
    tests = tests_in(module, module.root)
    openings = [module.text(step) for step in map(_first_step, tests) if step]
    if not (first := _first_step(victim)) or not module.stands_alone(first):
        return
    for guard in dict.fromkeys(resets.borrowed_resets(leak, module)):
        if guard.undo() in openings and guard.undo() != module.text(first):
            edit = module.before(first, guard.undo())
            yield Draft(f"{guard.summary} before {victim.name}", module, [edit])


def in_their_fixture(leak: Leak) -> Iterator[Draft]:
    """The victim's own fixture uses the state up, before the test itself could reset it."""
    maker, victim = leak.maker, leak.victim
    is_asked = maker and maker.name in victim.module.parameters(victim.node)
    if maker and is_asked and maker.fixture and not maker.scope:
        yield from _clean_start(leak, maker, only_resets=True)


def in_a_common_fixture(leak: Leak) -> Iterator[Draft]:
    """A reset in a fixture that the polluter asks for too serves the victim's siblings as well."""
    maker, victim, project = leak.maker, leak.victim, leak.project
    is_own = leak.clues and leak.clues.module_file == victim.module.path
    theirs = project.fixtures_of(maker) if maker and maker != victim and is_own else []
    for fixture in (one for one in project.fixtures_of(victim) if one in theirs):
        if fixture.module is victim.module and not fixture.scope:
            yield from _clean_start(leak, fixture, only_resets=True)


def in_a_fixture_of_the_victim(leak: Leak) -> Iterator[Draft]:
    """A fixture that names what holds the state has read it before the test starts."""
    victim, holders = leak.victim, {step.name for step in leak.clues.path[:1]} if leak.clues else ()
    for fixture in leak.project.fixtures_of(victim):
        if not fixture.module.names(tree.field(fixture.node, "body")).isdisjoint(holders):
            yield from _clean_start(leak, fixture)


def for_a_counter(leak: Leak) -> Iterator[Draft]:
    """Any test may move the product's counter on, so the one that counts on it sets it."""
    if leak.clues and leak.clues.type == "int" and _COUNTS.search(leak.last_statement):
        yield from in_a_fixture_of_the_victim(leak)
        yield from in_the_victim(leak)


def _clean_start(leak: Leak, host: Function, *, only_resets: bool = False) -> Iterator[Draft]:
    """Resets the state as the victim, or a fixture of it, starts."""
    module = host.module
    if not (first := _first_step(host)) or not module.stands_alone(first):
        return
    reach = reach_of(leak, module, host.node)
    found = [one for one in _guards(leak, module, host.node) if one.resets]
    home = leak.project.module(leak.clues.module_file) if leak.clues else None
    set_up = hooks.set_up_of(module, host.cls) if host.cls and host.is_test else None
    fresh = restoring.first_value(reach, home) if reach and not only_resets else ()
    # To take out one key is the last thing to try.
    for guard in sorted((*found, *fresh), key=lambda one: bool(one.arguments and not one.fixtures)):
        summary = f"{guard.summary.replace('Restore', 'Reset', 1)} before"
        if not guard.resets or (guard.monkeypatch and guards.takes_fixtures(host)):
            if edits := guards.in_function(guard, host, first):
                yield Draft(f"{summary} {host.title}", module, edits)
            continue
        if host.cls and set_up:
            edit = hooks.to_set_up(module, host.cls, [guard.undo()])
            yield Draft(f"{summary} each test", module, [edit])
        yield Draft(f"{summary} {host.title}", module, [module.before(first, guard.undo())])


def in_a_lone_polluter(leak: Leak) -> Iterator[Draft]:
    """A test that spoils its own next run wants a clean start, which holds against others too."""
    if leak.maker == leak.victim:  # to take out its own key is no clean start
        drafts = in_the_victim(leak)
        yield from (one for one in drafts if not any(".pop(" in edit.text for edit in one.edits))
