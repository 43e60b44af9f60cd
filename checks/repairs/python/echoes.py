"""Tells a test that misses its set-up from one that only finds another test's result."""

from collections.abc import Sequence

from tree_sitter import Node

from flakewarden.checks.repairs.python import names, tree
from flakewarden.checks.repairs.python.project import Function, callee
from flakewarden.checks.repairs.python.slices import acts_in


def why_no_set_up(victim: Function, setters: Sequence[Function]) -> str | None:
    """Why a set-up would make the test's assertions true, whatever its own lines do."""
    for setter in setters if _checks(victim) else ():
        if target := _read_back(victim, setter):
            what = f"only reads back the {target} that {setter.name} assigns"
        elif _is_a_copy(victim, setter):
            what = f"makes calls of its own, and then checks the result of those in {setter.name}"
        else:
            continue
        return (
            f"{victim.name} {what}. A set-up would make it pass by itself, and hide that "
            "its assertion or the product is wrong. Decide which, and mend that."
        )
    return None


def only_reads(test: Function) -> bool:
    """Whether it calls nothing that it tests, so that a reset at its start would decide it."""
    return not (_acts(test) or _acts_in_checks(test))


def _acts_in_checks(test: Function) -> bool:
    checks = _checks(test)
    return any(one.child_by_field_name("body") or acts_in(test.module, one) for one in checks)


def _checks(test: Function) -> list[Node]:
    found = (one for one in tree.nodes(test.node) if one.type.endswith("_statement"))
    return [one for one in found if names.is_assertion(test.module, one)]


def _acts(test: Function) -> set[str]:
    """What it calls outside its assertions."""
    checks, called = _checks(test), names.calls_in(tree.field(test.node, "body"))
    own = (one for one in called if not any(tree.holds(check, one) for check in checks))
    return {callee(test.module, one) for one in own} - {"print"}


def _read_back(victim: Function, setter: Function) -> str | None:
    module, checks = victim.module, _checks(victim)
    if _acts_in_checks(victim):
        return None
    own = names.locals_of(module, victim.node) - {"self", *module.parameters(victim.node)}
    if names.read(module, *checks) & own:
        return None
    for sides in tree.assignments(setter.node):
        target, value = map(setter.module.text, sides)
        # What the test calls may work on the value, unless it expects the same one afterwards.
        allowed = [{target, value}] if _acts(victim) else [{target}, {target, value}]
        if tree.is_constant(sides[1]) and all(_operands(victim, one) in allowed for one in checks):
            return target
    return None


def _operands(test: Function, check: Node) -> set[str]:
    called = tree.call(check)
    found, pending = set(), tree.arguments(called)[:2] if called else tree.parts(check)[:1]
    while pending:
        one = pending.pop()
        if one.type == "call":
            pending += tree.arguments(one)
        elif one.type in ("comparison_operator", "parenthesized_expression", "not_operator"):
            pending += tree.parts(one)
        else:
            found.add(test.module.text(one))
    return found


def _has_more(setter: Function, victim: Function) -> bool:
    """Whether it has a fixture, mark or statement, other than a call, that the victim may miss."""

    def surroundings(test: Function) -> set[str]:
        module, steps = test.module, tree.body(test.node)
        others = (one for one in steps if not tree.call(one) and one not in _checks(test))
        marks = tree.decorators(test.node)
        return {*map(module.text, (*others, *marks)), *module.parameters(test.node)}

    return bool(surroundings(setter) - surroundings(victim))


def _is_a_copy(victim: Function, setter: Function) -> bool:
    """Whether it calls the same functions, and expects the same of state that both share."""
    module, checks = victim.module, _checks(victim)
    if (setter.module, setter.cls) != (module, victim.cls) or _has_more(setter, victim):
        return False
    own = names.bound(module, *tree.body(victim.node))
    is_same = {*map(module.text, checks)} <= {*map(setter.module.text, _checks(setter))}
    theirs = _acts(setter)
    return is_same and not names.read(module, *checks) & own and set() < theirs <= _acts(victim)
