"""Gives a test the set-up for which it leaned on others."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from tree_sitter import Node

from flakewarden.checks.repairs.python import copies, guards, names, tree
from flakewarden.checks.repairs.python.borrowing import Borrowing, import_line
from flakewarden.checks.repairs.python.helpers import as_a_helper
from flakewarden.checks.repairs.python.imports import imports_of
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.project import Draft, Function, Project
from flakewarden.checks.repairs.python.reach import Reach
from flakewarden.checks.repairs.python.shared import shared_as
from flakewarden.checks.repairs.python.siblings import and_the_next
from flakewarden.checks.repairs.python.slices import Slice, acts_in, changes, effects, sliced


def its_fixture(leak: Leak) -> Iterator[Draft]:
    """The setter only asked for a fixture, which this test can do too."""
    victim, maker = leak.victim, leak.maker
    if not maker or not maker.fixture or leak.project.fixture(maker.name, victim) != maker:
        return
    module, summary = victim.module, f"Have {victim.name} ask for the {maker.name} fixture"
    if guards.takes_fixtures(victim):
        yield Draft(summary, module, module.add_parameters(victim.node, maker.name))
    else:
        mark = leak.project.imports(module).of("pytest", "mark.usefixtures")
        line, at = (
            f"@{mark}({module.string(maker.name)})",
            module.line_start(victim.node.start_byte),
        )
        yield Draft(summary, module, [module.insert(at, module.margin(victim.node), [line])])


def its_import(leak: Leak) -> Iterator[Draft]:
    """It uses a module, or what a module registers, that only another test imports."""
    module, clues, lines = leak.victim.module, leak.clues, []
    if clues and clues.what == "module":
        lines.append(f"import {clues.subject}")
    elif clues and clues.change == "added" and clues.holder_type == "module" and clues.path:
        is_module = clues.type == "module" and len(clues.path) == 1
        lines += [f"import {clues.module}.{clues.path[0].name}"] * is_module
    scope = leak.maker.node if leak.maker else None
    own = (one for one in imports_of(leak.module, scope) if one.statement == leak.statement)
    lines += filter(None, (import_line(one, leak.module, module) for one in own if one.name != "*"))
    for line in lines:
        name = line.split()[-1]
        is_used = name.partition(".")[0] in module.names(module.root)
        note = "" if is_used else f"  # noqa: F401 ({leak.victim.name} needs it loaded)"
        yield Draft(f"Import {name} where {leak.victim.name} needs it", module, [], [line + note])


def its_folder(leak: Leak) -> Iterator[Draft]:
    clues, victim = leak.clues, leak.victim
    if not clues or clues.what != "folder" or clues.change != "added":
        return
    if not clues.subject.startswith(("/", "~", "$")):
        module, first = victim.module, tree.body(victim.node)[0]
        make = leak.project.imports(module).of("os", "makedirs")
        edit = module.before(first, f"{make}({module.string(clues.subject)}, exist_ok=True)")
        yield Draft(f"Have {victim.name} make {clues.subject} itself", module, [edit])


def its_value(leak: Leak) -> Iterator[Draft]:
    """The setter assigns a literal, which this test can do for its own time."""
    clues, victim, module = leak.clues, leak.victim, leak.victim.module
    if not clues or not clues.after or not guards.takes_fixtures(victim):
        return
    if not leak.statement or not tree.assignment(leak.statement) or len(leak.stack) > 1:
        return
    reach = Reach(module, leak.project.imports(module), clues)
    value = reach.literal(clues.after)
    if clues.what == "variable":
        line = f"monkeypatch.setenv({module.string(clues.subject)}, {value})"
    elif clues.what == "value" and clues.path and (holder := reach.to(clues.path[:-1])):
        last = clues.path[-1]
        loose = ", raising=False" * (clues.change == "added" and last.by == "attribute")
        method = "setattr" if last.by == "attribute" else "setitem"
        line = f"monkeypatch.{method}({holder}, {reach.key(last)}, {value}{loose})"
    else:
        return
    asked = module.add_parameters(victim.node, "monkeypatch")
    edits = [*asked, module.at_start(victim.node, line)]
    yield Draft(f"Have {victim.name} set {leak.name} itself", module, edits)


def _selections(
    leaks: Sequence[Leak], setters: Sequence[Function], victim: Function
) -> Iterator[list[tuple[Slice, Function | None]]]:
    """Ever more of what the setters do."""
    placed = [one for one in leaks if one.statement]
    if placed:
        yield _to_the_culprits(placed, setters, lambda leak, step: False)
    common = {
        name
        for setter in setters
        for name in names.used(setter.module, setter.node) & names.used(victim.module, victim.node)
        if name not in names.locals_of(victim.module, victim.node)
    }
    if placed:
        yield _to_the_culprits(
            placed, setters, lambda leak, step: bool(changes(leak.module, step) & common)
        )
    for shared in (common, None):
        yield [(sliced(one.module, one.node, effects(one, shared)), one) for one in setters]
    if not placed:
        yield [(sliced(one.module, one.node, _acting(one)), one) for one in setters]


def _acting(setter: Function) -> list[Node]:
    """Up to its first assertion that calls something, which may be all that it does."""
    steps = tree.body(setter.node)
    checks = [one for one in steps if names.is_assertion(setter.module, one)]
    return [one for one in checks if acts_in(setter.module, one)][:1]


def _to_the_culprits(
    leaks: Sequence[Leak], setters: Sequence[Function], is_also: Callable[[Leak, Node], bool]
) -> list[tuple[Slice, Function | None]]:
    by_maker = {(one.module, one.maker): one for one in leaks}
    order: dict[Function | None, int] = {one: at for at, one in enumerate(setters)}
    found = []
    for leak in sorted(by_maker.values(), key=lambda one: order.get(one.maker, -1)):
        own = (one for one in leaks if (one.module, one.maker) == (leak.module, leak.maker))
        goals = [one.statement for one in own if one.statement]
        scope = leak.maker.node if leak.maker else leak.module.root
        found.append((sliced(leak.module, scope, goals, partial(is_also, leak)), leak.maker))
    return found


def its_set_up(
    project: Project, victim: Function, leaks: Sequence[Leak], setters: Sequence[Function]
) -> Iterator[Draft]:
    summary = f"Give {victim.name} the set-up that it leaned on"
    for pieces in _selections(leaks, setters, victim):
        moved = [
            next(as_a_helper(piece, one, victim), None) if one else None for piece, one in pieces
        ]
        if moved and moved[0] and all(moved):
            yield moved[0]._replace(edits=[edit for one in moved if one for edit in one.edits])
        borrowing = Borrowing(project, victim)
        touched = {name for piece, _ in pieces for name in names.used(piece.module, *piece.code())}
        if not all(borrowing.take(*piece) for piece in pieces):
            continue
        if not (draft := borrowing.draft(summary)):
            continue
        # With an object of its own, it finds the same whether or not the setter has run.
        own = []
        is_plain = not (borrowing.fixtures or borrowing.marks or borrowing.after)
        for name in sorted(touched & names.used(victim.module, victim.node)) if is_plain else ():
            shared = shared_as(victim, name)
            if shared and (edits := copies.with_its_own(shared, victim, borrowing.lines)):
                own.append((shared, draft._replace(edits=edits)))
        yield from (one for _, one in own)
        yield from (
            more for shared, one in own for more in and_the_next(project, shared, victim, one)
        )
        yield draft
