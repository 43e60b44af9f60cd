"""What lets a borrowed set-up run when the setter has already done the same."""

import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from flakewarden.checks.repairs.python import names, tree
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.module import Module
from flakewarden.checks.repairs.python.project import Function, called_name, callee, functions_in
from flakewarden.checks.repairs.python.reach import Reach
from flakewarden.checks.repairs.python.slices import Slice

_RESETS = re.compile(r"(?i)(?:^|\.)(?:clear|reset|flush|truncate|purge|(?:delete|remove)_?all)\w*$")
_EMPTY = ("[]", "{}", "set()")


def resets(user: Function, touched: Collection[str]) -> list[str]:
    """The calls by which the file already empties one of these objects."""
    module = user.module
    steps = (step for one in functions_in(module, module.root) for step in tree.body(one.node))
    found = (
        module.text(called)
        for called in filter(None, map(tree.call, steps))
        if _RESETS.search(callee(module, called)) and not tree.arguments(called)
        if names.used(module, called) <= {*touched}
    )
    return list(dict.fromkeys(found))


def is_missing(piece: Slice, setter: Function | None, leaks: Collection[Leak]) -> str | None:
    """A condition that holds until the slice has run."""
    traced = (_as_traced(one) for one in leaks if one.maker == setter)
    return next(filter(None, (*(_as_checked(piece, setter) if setter else ()), *traced)), None)


def _as_checked(piece: Slice, setter: Function) -> Iterator[str | None]:
    """By what the setter itself asserts afterwards."""
    module, steps = setter.module, tree.body(setter.node)
    own = names.locals_of(module, setter.node) - {"self"}
    for step in steps[steps.index(piece.steps[-1]) + 1 :] if piece.steps else ():
        if not names.is_assertion(module, step):
            return
        if not names.read(module, step) & own and "\n" not in module.text(step):
            yield _opposite(module, step)


def _opposite(module: Module, assertion: Node) -> str | None:
    """Only of a check that something is there: a count or a value may have moved on since."""
    if called := tree.call(assertion):
        method, given = called_name(module, called), tree.arguments(called)
        if method == "assertIn" and len(given) > 1:
            return f"{module.text(given[0])} not in {module.text(given[1])}"
        if method == "assertIsNotNone" and given:
            return f"{module.text(given[0])} is None"
        claim = given[0] if method == "assertTrue" and given else None
    else:
        claim = tree.parts(assertion)[0] if assertion.type == "assert_statement" else None
    if claim and claim.type == "comparison_operator":
        left, *rest = map(module.text, claim.children)
        if rest[0] == "in" and len(rest) == 2:
            return f"{left} not in {rest[1]}"
        if " ".join(rest) == "is not None":
            return f"{left} is None"
        claim = claim.children[0] if rest in (["is", "True"], ["==", "True"]) else None
    is_plain = claim and claim.type in ("call", "attribute", "identifier")
    return f"not {module.text(claim)}" if claim and is_plain else None


def _as_traced(leak: Leak) -> str | None:
    module, clues = leak.victim.module, leak.clues
    if not clues:
        return None
    imports = leak.project.imports(module)
    if clues.is_on_disk and clues.change == "added":
        if clues.subject.startswith(("/", "~", "$")):
            return None
        return f"not {imports.of('os', 'path.exists')}({module.string(clues.subject)})"
    if clues.what != "value" or not clues.path or any(s.name[:1] == "_" for s in clues.path):
        return None
    reach, last = Reach(module, imports, clues, leak.victim.node), clues.path[-1]
    if not (state := reach.to(clues.path)):
        return None
    if clues.change == "added":
        holder, key = reach.to(clues.path[:-1]), reach.key(last)
        return holder and (
            f"{key} not in {holder}" if last.by == "item" else f"not hasattr({holder}, {key})"
        )
    if clues.before == "None":
        return f"{state} is None"
    return f"not {state}" if clues.before in _EMPTY else None
