"""Puts a value back by the `set` function that a test calls, and the `get` that goes with it."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.python import guards, names, tree
from flakewarden.checks.repairs.python.guards import Guard
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Draft, callee

_SETS = re.compile(r"(?i)set|use|select|switch|change|choose|put|store|write")


def by_its_accessors(leak: Leak) -> Iterator[Draft]:
    module, maker = leak.module, leak.maker
    if not maker or (leak.clues and leak.clues.what != "value"):
        return
    steps, seen = tree.body(maker.node), set()
    start = steps.index(tree.step_of(leak.statement, maker.node)) if leak.statement else 0
    for at, step in enumerate(steps[start:], start):
        if not (called := tree.call(step)) or not (given := tree.arguments(called)):
            continue
        mutator = callee(module, called)
        if mutator in seen or not _SETS.match(mutator.rpartition(".")[2]) or "(" in mutator:
            continue
        seen.add(mutator)
        *keys, value = given
        if any(one.type == "keyword_argument" for one in given) or not all(
            map(tree.is_constant, keys)
        ):
            continue
        arguments = tuple(map(module.text, keys))
        getter = _compared(module, steps[at:], value) or _named_alike(leak, mutator, arguments)
        if getter:
            subject = re.sub(r"(?i)(?:^|(?<=\.))get_?|\(.*", "", getter).rstrip(".")
            guard = Guard(subject=subject, function=mutator, arguments=arguments, saved=getter)
            if edits := guards.in_function(guard, maker, step):
                yield Draft(f"Restore what {maker.title} sets with {mutator}()", module, edits)


def to_what_it_expects(leak: Leak) -> Iterator[Draft]:
    """The victim opens by checking a value that it goes on to set, so it can set that one too."""
    victim, module = leak.victim, leak.victim.module
    steps = tree.body(victim.node)
    first = next((one for one in steps if names.is_assertion(module, one)), None)
    if not first or (leak.clues and leak.clues.what != "value"):
        return
    expected = _equals(module, first)
    for at in range(steps.index(first) + 1, len(steps)):
        if not (called := tree.call(steps[at])) or not (given := tree.arguments(called)):
            continue
        mutator, getter = callee(module, called), _compared(module, steps[at:], given[-1])
        values = [one for one in expected if module.text(one) != getter]
        is_pair = _SETS.match(mutator.rpartition(".")[2]) and len(values) == 1
        if is_pair and tree.is_constant(values[0]):
            line = f"{mutator}({', '.join(map(module.text, (*given[:-1], values[0])))})"
            summary = f"Have {victim.name} set the value that it starts from"
            yield Draft(summary, module, [module.before(first, line)])
            return


def _equals(module: Module, assertion: Node) -> list[Node]:
    """The two sides that it holds equal, or none."""
    if called := tree.call(assertion):
        is_equal = callee(module, called).endswith(("assertEqual", "assertIs", "assert_equal"))
        return tree.arguments(called)[:2] if is_equal else []
    test = tree.bare(tree.parts(assertion)[0])
    is_equal = len(test.children) == 3 and test.children[1].type in ("==", "is")
    return tree.parts(test) if is_equal else []


def _compared(module: Module, steps: list[Node], value: Node) -> str | None:
    """What the next assertions hold equal to the value, if that could be read before it is set."""
    for step in steps[1:]:
        if not names.is_assertion(module, step):
            return None
        sides = _equals(module, step)
        others = [one for one in sides if module.text(one) != module.text(value)]
        if len(sides) == 2 and len(others) == 1 and others[0].type in ("call", "attribute"):
            return module.text(others[0])
    return None


def _named_alike(leak: Leak, mutator: str, arguments: tuple[str, ...]) -> str | None:
    """`a.get_level()` for `a.set_level`, if the project has it."""
    receiver, _, name = mutator.rpartition(".")
    getter = f"get{name.removeprefix('set')}"
    if receiver and name.startswith("set") and any(leak.project.mentioning(f"def {getter}(")):
        return f"{receiver}.{getter}({', '.join(arguments)})"
    return None
