"""Builds for each test what was built once for many."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import guards, hooks, names, scopes, tree
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.project import Draft, Function, Project
from flakewarden.checks.repairs.python.shared import Shared, shared_objects

_MOST_USERS = 20
_MOST_LINES_REPEATED = 3


def per_test(leak: Leak) -> Iterator[Draft]:
    for shared in shared_objects(leak):
        yield from _built_for_each(leak.project, shared)


def built_again(leak: Leak) -> Iterator[Draft]:
    """For an object of the module that helpers use too, so that no fixture can stand for it."""
    victim, module = leak.victim, leak.victim.module
    for shared in shared_objects(leak):
        if shared.cls or not shared.is_only_in_functions or not shared.is_handed_on(victim):
            continue
        lines = shared.building(shared.word)
        is_declared = shared.word in names.declared_global(module, victim.node)
        if lines and len(lines) <= _MOST_LINES_REPEATED and not is_declared:
            edit = module.at_start(victim.node, f"global {shared.word}", *lines)
            yield Draft(f"Build {shared.word} anew for {victim.name}", module, [edit])


def _built_for_each(project: Project, shared: Shared) -> Iterator[Draft]:
    module, summary = shared.module, f"Build {shared.word} for each test"
    if shared.cls is None:
        ways = [_out_of_module(project, shared)]
    else:
        ways = [_out_of_class(shared, shared.cls), _whole_hook(shared, shared.cls)]
    yield from (Draft(summary, module, edits) for edits in ways if edits)


def _is_needed_earlier(shared: Shared) -> bool:
    """Whether anything but a test's own run refers to it."""
    for one in tree.body(shared.home):
        if one not in shared.statements and not tree.is_definition(one) and shared.uses(one):
            return True
    once = {*hooks.PER_CLASS, *hooks.PER_CLASS.values(), *hooks.PER_MODULE.values()}
    return any(one.name in once or one.scope for one in shared.users())


def _out_of_class(shared: Shared, cls: Node) -> list[Edit]:
    module = shared.module
    is_all = shared.home != cls and all(
        one in shared.statements or hooks.is_super_call(module, one)
        for one in tree.body(shared.home)
    )
    if _is_needed_earlier(shared) or not (lines := shared.building(shared.name)):
        return []
    if is_all and not hooks.set_up_of(module, cls):
        return []  # the hook itself is renamed
    gone = [tree.statement_of(shared.home)] if is_all else shared.statements
    return [
        *hooks.remove(module, *gone),
        hooks.to_set_up(module, cls, lines),
        *_through_self(shared),
    ]


def _through_self(shared: Shared) -> list[Edit]:
    return [edit for one in shared.users() for edit in shared.renamed(one.node, shared.name)]


def _whole_hook(shared: Shared, cls: Node) -> list[Edit]:
    module = shared.module
    if shared.home == cls or not (edits := scopes.for_each(Function(module, shared.home))):
        return []
    users = (one for one in shared.users() if one.name not in hooks.PER_CLASS.values())
    return edits + [edit for one in users for edit in shared.renamed(one.node, shared.name)]


def _out_of_module(project: Project, shared: Shared) -> list[Edit]:
    module, users = shared.module, shared.users()
    if not users or len(users) > _MOST_USERS or not shared.is_only_in_functions:
        return []
    if _is_needed_earlier(shared):
        return []
    if any(shared.word in names.declared_global(module, one.node) for one in users):
        return []
    gone, classes = hooks.remove(module, *shared.statements), {one.cls for one in users}
    word = shared.word.lower().strip("_") if shared.word.isupper() else shared.word
    if word != shared.word and word in module.names(module.root):
        return []
    renamed = [edit for one in users for edit in shared.renamed(one.node, word)]
    if len(users) == 1 and users[0].is_test and (lines := shared.building(word)):
        return [*gone, module.at_start(users[0].node, *lines), *renamed]
    if all(map(guards.takes_fixtures, users)) and (lines := shared.building(word)):
        asked = [edit for one in users for edit in module.add_parameters(one.node, word)]
        return [*_as_fixture(project, shared, word, lines), *asked, *renamed]
    cls = users[0].cls
    if cls and len(classes) == 1 and (lines := shared.building(f"self.{word}")):
        renamed = [edit for one in users for edit in shared.renamed(one.node, f"self.{word}")]
        is_free = f"self.{word}" not in names.used(module, cls)
        return [*gone, hooks.to_set_up(module, cls, lines), *renamed] * is_free
    return []


def _as_fixture(project: Project, shared: Shared, word: str, lines: list[str]) -> list[Edit]:
    module = shared.module
    if len(shared.statements) == 1:
        start = re.sub(rf"{word}\b[^=]*=\s*", "return ", lines[0], count=1)
        shift = len(lines[0]) - len(start)
        is_aligned = not lines[0].endswith(("(", "[", "{"))
        rest = [_shifted(line, shift) if is_aligned else line for line in lines[1:]]
        lines = [start, *rest]
    else:
        lines = [*lines, f"return {word}"]
    mark = project.imports(module).of("pytest", "fixture")
    new = [f"@{mark}", f"def {word}():", *hooks.deeper(lines)]
    return [*hooks.remove(module, *shared.statements), hooks.define(module, module.root, new)]


def _shifted(line: str, left: int) -> str:
    return " " * max(len(line) - len(line.lstrip()) - left, 0) + line.lstrip()
