"""Has a fixture or a hook that serves many tests run for each of them."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import hooks, tree
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.paths import spellings
from flakewarden.checks.repairs.python.project import Draft, Function, functions_in
from flakewarden.checks.repairs.python.shared import shared_fixtures

_FOR_EACH = {
    "setUpClass": "setUp",
    "tearDownClass": "tearDown",
    "setup_class": "setup_method",
    "teardown_class": "teardown_method",
    "addClassCleanup": "addCleanup",
    "setup_module": "setup_function",
    "teardown_module": "teardown_function",
}


def of_what_holds_it(leak: Leak) -> Iterator[Draft]:
    return filter(None, map(narrowed, shared_fixtures(leak)))


def of_what_names_it(leak: Leak) -> Iterator[Draft]:
    """A set-up that makes the file, or its folder, is where it would be made anew."""
    if leak.clues and leak.clues.is_on_disk:
        path = PurePosixPath(leak.clues.subject)
        places = [*map(str, (path, *path.parents[:-1]))]
        found = (one for one in _wide_set_ups(leak) if any(spellings(one, at) for at in places))
        yield from filter(None, map(narrowed, found))


def of_any_set_up(leak: Leak) -> Iterator[Draft]:
    """One may give a clean start by ways that its lines do not show."""
    return filter(None, map(narrowed, _wide_set_ups(leak)))


def _wide_set_ups(leak: Leak) -> Iterator[Function]:
    """The fixtures and hooks that ran for the victim, and had already run for an earlier test."""
    victim, module = leak.victim, leak.victim.module
    own = (one for one in functions_in(module, module.root) if one.cls in (None, victim.cls))
    unasked = [one for one in own if one.is_autouse]
    used = [*module.parameters(victim.node), *(one.name for one in unasked)]
    yield from leak.project.wide_fixtures(used, victim)
    # `setup_function` serves no class.
    scope, names = (victim.cls, [*hooks.PER_CLASS]) if victim.cls else (None, ["setup_module"])
    if hook := module.member(scope or module.root, *names):
        yield Function(module, hook)


def narrowed(set_up: Function) -> Draft | None:
    module = set_up.module
    if not set_up.scope:
        edits = for_each(set_up)
        return Draft(f"Run {set_up.title} for each test", module, edits) if edits else None
    # Those that are built on it cannot outlive it.
    chain, others = [set_up], functions_in(module, module.root)
    for one in chain:
        wide = (other for other in others if other.scope and other not in chain)
        chain += [other for other in wide if one.name in module.parameters(other.node)]
    return Draft(f"Build the {set_up.name} fixture for each test", module, [*map(_unscoped, chain)])


def _unscoped(fixture: Function) -> Edit:
    module, scope = fixture.module, fixture.scope
    assert scope is not None
    assert scope.parent is not None
    if scope.parent.named_child_count > 1:
        return module.take_out(scope)
    return module.replace(scope.parent, "()" * (".fixture()" in module.text(module.root)))


def for_each(hook: Function) -> list[Edit]:
    """`setUpClass` becomes `setUp`, and its tear-down goes along."""
    module, scope = hook.module, hook.cls or hook.module.root
    if hooks.set_up_of(module, scope):
        return []
    tear_down = module.member(scope, hooks.TEAR_DOWN[hook.name])
    if tear_down and all(one.type == "pass_statement" for one in tree.body(tear_down)):
        tear_down = None
    first = "self" if hook.cls else "function"
    return [edit for one in (hook.node, tear_down) if one for edit in _renamed(module, one, first)]


def _renamed(module: Module, hook: Node, first: str) -> list[Edit]:
    marks = [one for one in tree.decorators(hook) if module.text(one) == "classmethod"]
    edits = [module.instead(mark) for mark in marks]
    words = _FOR_EACH | dict.fromkeys(module.parameters(hook)[:1], first)
    if module.is_unittest(hook):
        words |= {"setup_class": "setUp", "teardown_class": "tearDown"}
    for one in tree.nodes(hook):
        text = module.text(one) if one.type == "identifier" else ""
        if words.get(text, text) != text:
            edits.append(module.replace(one, words[text]))
    return edits
