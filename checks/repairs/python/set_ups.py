"""Gives a test what its setters did: as little of it as may do first, and then more."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from tree_sitter import Node

from flakewarden.checks.repairs.python import copies, handing, moving, names, repeating, tree
from flakewarden.checks.repairs.python.borrowing import Borrowing
from flakewarden.checks.repairs.python.helpers import as_a_helper
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.project import Draft, Function, Project, callee
from flakewarden.checks.repairs.python.shared import may_be_held, shared_as, suspected
from flakewarden.checks.repairs.python.siblings import on_its_own_fixture
from flakewarden.checks.repairs.python.slices import Slice, acts_in, changes, effects, sliced

# These give the same object again, or a value that cannot change.
_LOOKS_UP = re.compile(r"(?:^|\.)(?:get_?[A-Za-z_]*|instance|path\.\w+|Path|str|join|format)$")
_FEW_SETTERS, _FEW_STARTS = 4, 2
_Pieces = list[tuple[Slice, Function | None]]  # each with the function that it is of


def its_set_up(
    project: Project, victim: Function, leaks: Sequence[Leak], setters: Sequence[Function]
) -> Iterator[Draft]:
    summary = f"Give {victim.title} the set-up that it leaned on"
    selections = [*_selections(leaks, setters, victim)]
    is_held = not leaks or any(map(_is_in_an_object_of_the_tests, leaks))
    holders = {name for leak in leaks for name in suspected(leak)}
    plain, later = list[Draft](), list[Draft]()
    for pieces in selections:
        if not (borrowing := _borrowed(Borrowing(project, victim), pieces)):
            continue
        if draft := borrowing.draft(summary):
            changed = _changed(pieces) if is_held else set()
            # An object of its own is of no use if the state is in another that it is given.
            changed &= holders or changed
            yield from filter(None, [is_held and handing.directly(borrowing, summary)])
            yield from _on_its_own(borrowing, pieces, draft, changed)
            yield draft
            later += _on_its_own(borrowing, pieces, draft, _touched(pieces) - changed)
            plain.append(draft)
        # The setter may have run as well, and not all can be done twice.
        for reset in repeating.resets(victim, _touched(pieces))[:1]:
            again = _borrowed(Borrowing(project, victim, [reset]), pieces)
            yield from filter(None, [again and again.draft(summary)])
    yield from later
    for piece, setter in (pieces[0] for pieces in selections if len(pieces) == 1):
        yield from moving.into_the_fixture(project, victim, piece, setter) if setter else ()
    for draft in plain:
        yield from on_its_own_fixture(project, victim, draft)
    for pieces in selections:
        unless = [repeating.is_missing(*piece, leaks) for piece in pieces]
        if any(unless) and (guarded := _borrowed(Borrowing(project, victim), pieces, unless)):
            yield from filter(None, [guarded.draft(summary)])


def _borrowed(
    borrowing: Borrowing, pieces: _Pieces, conditions: Sequence[str | None] = ()
) -> Borrowing | None:
    """With each piece in turn: a long one as a call of a helper, and a short one as it is."""
    for (piece, source), only_if in zip(pieces, conditions or [None] * len(pieces), strict=True):
        for head, rest in _splits(piece, may_split=not only_if):
            if source and (helper := as_a_helper(head, source, borrowing.user)):
                if not borrowing.call(helper, source, only_if):
                    return None
                piece = rest
                break
        if piece.steps and not borrowing.take(piece, source, only_if):
            return None
    return borrowing


def _splits(piece: Slice, may_split: bool) -> Iterator[tuple[Slice, Slice]]:
    """Its start, from all of it to ever less, with a rest that needs no name of that start."""
    module, steps = piece.module, piece.steps
    for at in range(len(steps), 0, -1) if may_split else [len(steps)]:
        if not names.bound(module, *steps[:at]) & names.read(module, *steps[at:]):
            yield replace(piece, steps=steps[:at]), replace(piece, steps=steps[at:])


def _is_in_an_object_of_the_tests(leak: Leak) -> bool:
    return may_be_held(leak) and not (leak.clues and leak.clues.is_on_disk)


def _touched(pieces: _Pieces) -> set[str]:
    return {name for piece, _ in pieces for name in names.used(piece.module, *piece.code())}


def _changed(pieces: _Pieces) -> set[str]:
    """The objects that they assign to, or call a method of."""
    found = set()
    for module, step in ((piece.module, step) for piece, _ in pieces for step in piece.code()):
        called = [callee(module, one) for one in names.calls_in(step)]
        owners = {
            name
            for name in names.used(module, step)
            for one in called
            if one.startswith(f"{name}.")
        }
        found |= (changes(module, step) | owners) - {*called}
    return found


def _on_its_own(
    borrowing: Borrowing, pieces: _Pieces, draft: Draft, objects: set[str]
) -> Iterator[Draft]:
    """With an object of its own, it finds the same whether or not the setters have run."""
    project, victim = borrowing.project, borrowing.user
    inline = Borrowing(project, victim)
    is_whole = all(inline.take(*piece) for piece in pieces) and inline.draft("")
    if not is_whole or inline.fixtures or inline.marks or inline.after:
        return
    for name in sorted(objects & names.used(victim.module, victim.node)):
        shared = shared_as(victim, name)
        is_found = shared and _LOOKS_UP.search(callee(shared.module, shared.value))
        if shared and not is_found and (edits := copies.with_its_own(shared, victim, inline.lines)):
            yield draft._replace(edits=edits, imports=inline.imports)


def _selections(
    leaks: Sequence[Leak], setters: Sequence[Function], victim: Function
) -> Iterator[_Pieces]:
    """Ever more of what the setters do. The test needs each, so each has its slice."""
    placed = [one for one in leaks if one.statement]
    common = names.used(victim.module, victim.node) - names.locals_of(victim.module, victim.node)

    def near(setter: Function) -> Slice:
        goals = effects(setter, common) or _opening(setter) or _acting(setter)[:1]
        return sliced(setter.module, setter.node, goals)

    if placed:
        yield _to_the_culprits(placed, setters, near, lambda leak, step: False)
        yield _to_the_culprits(
            placed, setters, near, lambda leak, step: bool(changes(leak.module, step) & common)
        )
    elif len(setters) == 1:
        # No line was traced, so each start of its work is tried before the whole.
        module, node = setter = setters[0]
        goals = [one for one in effects(setter, common) if names.calls_in(one)]
        for count in range(1, min(len(goals), _FEW_STARTS + 1)):
            yield [(sliced(module, node, goals[:count]), setter)]
    yield [(near(one), one) for one in setters]
    # One of them may only have undone another's work, or have failed and so done nothing.
    makers = {leak.maker for leak in placed}
    for spare in setters if 2 < len(setters) <= _FEW_SETTERS else ():
        if spare not in makers:
            yield [(near(one), one) for one in setters if one != spare]
    ways: list[Callable[[Function], list[Node]]] = [
        lambda one: _opening(one) or _acting(one)[:1],
        lambda one: effects(one, None) or _acting(one)[:1],
    ]
    if not placed or len(setters) > 1:  # else an assertion that matters is a culprit
        ways.append(lambda one: _acting(one)[:1] or effects(one, None))
        ways.append(lambda one: effects(one, None) + _acting(one))
    for goals_of in ways:
        yield [(sliced(one.module, one.node, goals_of(one)), one) for one in setters]


def _opening(setter: Function) -> list[Node]:
    """What it does before it first checks the result."""
    found: list[Node] = []
    for step in tree.body(setter.node):
        if not names.is_assertion(setter.module, step):
            found.append(step)
        elif any(map(names.calls_in, found)):
            break
    return found if any(map(names.calls_in, found)) else []


def _acting(setter: Function) -> list[Node]:
    """Its assertions that call something, which may be all that it does."""
    steps = tree.body(setter.node)
    checks = [one for one in steps if names.is_assertion(setter.module, one)]
    return [one for one in checks if acts_in(setter.module, one)]


def _to_the_culprits(
    leaks: Sequence[Leak],
    setters: Sequence[Function],
    otherwise: Callable[[Function], Slice],
    is_also: Callable[[Leak, Node], bool],
) -> _Pieces:
    by_maker = {(one.module, one.maker): one for one in leaks}
    found: _Pieces = []
    for leak in by_maker.values():
        own = (one for one in leaks if (one.module, one.maker) == (leak.module, leak.maker))
        goals = [one.statement for one in own if one.statement]
        scope = leak.maker.node if leak.maker else leak.module.root
        found.append((sliced(leak.module, scope, goals, partial(is_also, leak)), leak.maker))
    # A tracer may stop at the first thing that is missing.
    shown = {leak.project.test(leak.culprit.test or "") for leak in leaks if leak.culprit}
    if len(setters) > 1:
        found += [(otherwise(one), one) for one in setters if one not in shown]
    order: dict[Function | None, int] = {one: at for at, one in enumerate(setters)}
    return sorted(found, key=lambda piece: order.get(piece[1], -1))
