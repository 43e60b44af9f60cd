"""Hands a test the value that its setter left in a shared place, with no detour through there."""

import re
from dataclasses import replace

from tree_sitter import Node

from flakewarden.checks.repairs.editing import Edit
from flakewarden.checks.repairs.python import hooks, names, tree
from flakewarden.checks.repairs.python.borrowing import Borrowing
from flakewarden.checks.repairs.python.inlining import parsed
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Draft, Function

_PLACES = ("attribute", "subscript")


def directly(borrowing: Borrowing, summary: str) -> Draft | None:
    """For a set-up that ends in `shared["id"] = made`, and a test that only reads that."""
    user, module, code = borrowing.user, borrowing.user.module, parsed(borrowing.lines)
    sides = code and tree.assignment(tree.statements(code.root)[-1])
    if not code or not sides or sides[0].type not in _PLACES or borrowing.edits:
        return None
    place, value = sides
    wanted, body = _spelled(user, code.text(place)), tree.field(user.node, "body")
    found = (one for one in tree.nodes(body) if one.type in _PLACES)
    uses = [one for one in found if _spelled(user, module.text(one)) == wanted]
    if not uses or any(map(names.is_bound, uses)) or tree.is_constant(value):
        return None
    step = tree.step_of(uses[0], user.node)
    named = tree.assignment(step)
    if named and named[1] == uses[0] and named[0].type == "identifier" and len(uses) == 1:
        name, edits = module.text(named[0]), hooks.remove(module, step)
    else:
        name = module.unused(names.word_for(wanted.replace("[", ".")), user.node)
        edits = [module.replace(one, name) for one in uses]
    if name in names.used(code, code.root) - {code.text(value)}:
        return None
    lines = code.with_edits(_named(code, place, value, name)).decode().split("\n")[:-1]
    if not (holder := _only_for(code, place, user, uses)):
        return None
    fixtures = [one for one in borrowing.fixtures if one != holder]
    draft = replace(borrowing, lines=lines, fixtures=fixtures).draft(summary)
    return draft and draft._replace(edits=[*draft.edits, *edits, *_without(user, holder)])


def _spelled(user: Function, place: str) -> str:
    """The same for each way to write it."""
    owners = ["self.__class__", "type(self)", *([user.module.name(user.cls)] if user.cls else ())]
    return re.sub(rf"^(?:{'|'.join(map(re.escape, owners))})\.", "self.", place).replace('"', "'")


def _named(code: Module, place: Node, value: Node, name: str) -> list[Edit]:
    """The value gets this name, in place of any that the lines gave it."""
    old = code.text(value)
    if old not in names.bound(code, code.root):
        return [code.replace(place, name)]
    last = tree.statement_of(place)
    found = names.places_of(code, old, code.root)
    return [*(code.replace(one, name) for one in found if one != value), code.instead(last)]


def _only_for(code: Module, place: Node, user: Function, uses: list[Node]) -> str | None:
    """What holds the place, unless the lines or the test have another use for it."""
    name = code.text(tree.root_of(place))
    theirs = names.places_of(code, name, code.root)
    found = names.mentions(user.module, tree.field(user.node, "body"))
    own = (node for _, node in found if user.module.text(node) == name)
    is_elsewhere = any(not tree.holds(place, one) for one in theirs) or any(
        not any(tree.holds(use, one) for use in uses) for one in own
    )
    return None if is_elsewhere else name


def _without(user: Function, fixture: str) -> list[Edit]:
    module, given = user.module, tree.parts(tree.field(user.node, "parameters"))
    if fixture == "self" or fixture not in (asked := module.parameters(user.node)):
        return []
    at = asked.index(fixture)
    if at:
        return [Edit(given[at - 1].end_byte, given[at].end_byte, "")]
    return [Edit(given[0].start_byte, given[1].start_byte if given[1:] else given[0].end_byte, "")]
