"""Where tests take turns with one object, sets one of them apart."""

import re
from collections.abc import Iterable, Iterator

from flakewarden.checks.repairs.python import copies, hooks, names, tree
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.project import Draft, Function, Project, callee
from flakewarden.checks.repairs.python.scopes import narrowed
from flakewarden.checks.repairs.python.shared import shared_fixtures, shared_objects


def own_fixture(leak: Leak) -> Iterator[Draft]:
    """The victim gets a twin of the wide fixture, built for it alone."""
    yield from (draft for _, _, draft in _twins(leak.victim, shared_fixtures(leak)))


def on_its_own_fixture(project: Project, victim: Function, set_up: Draft) -> Iterator[Draft]:
    """The wide fixture is built for each test, or else the set-up works on a twin of it."""
    inner = [
        one for one in set_up.edits if victim.node.start_byte < one.start < victim.node.end_byte
    ]
    words = {word for one in inner for word in re.findall(r"\w+", one.text)}
    wide = [one for one in project.fixtures_of(victim) if one.name in words and one.scope]
    for draft in filter(None, (narrowed(one) for one in wide if one.module is victim.module)):
        summary = f"{draft.summary}, and set up {victim.name}"
        yield set_up._replace(summary=summary, edits=[*draft.edits, *set_up.edits])
    for name, twin, draft in _twins(victim, wide):
        used = re.compile(rf"""(?<![\w.'"]){name}\b(?!=)""")
        edits = [
            one._replace(text=used.sub(twin, one.text)) if one in inner else one
            for one in set_up.edits
        ]
        summary = f"{draft.summary}, and its set-up"
        yield set_up._replace(summary=summary, edits=[*draft.edits, *edits])


def _twins(victim: Function, fixtures: Iterable[Function]) -> Iterator[tuple[str, str, Draft]]:
    """For each fixture: its name, its twin's, and the draft that gives the victim the twin."""
    for fixture in fixtures:
        module, name = fixture.module, fixture.name
        asked = victim.module.parameters(victim.node)
        mark = fixture.fixture
        if module is not victim.module or fixture.cls or name not in asked or not mark:
            continue
        if len(tree.arguments(mark)) > 1 or len(tree.decorators(fixture.node)) > 1:
            continue
        maker, twin = (module.unused(f"{word}_{name}", module.root) for word in ("make", "fresh"))
        given = ", ".join(module.parameters(fixture.node))
        line = f"    {'yield from' if fixture.is_generator else 'return'} {maker}({given})"
        gap, whole = hooks.gap(module, module.root), tree.statement_of(fixture.node)
        wide = [f"@{module.text(mark)}", f"def {name}({given}):", line]
        narrow = [f"@{callee(module, mark)}", f"def {twin}({given}):", line]
        uses = names.places_of(module, name, victim.node)
        edits = [
            module.instead(mark),
            module.replace(tree.field(fixture.node, "name"), maker),
            module.after(whole, *gap, *wide, *gap, *narrow),
            *(module.replace(one, twin) for one in uses),
        ]
        yield name, twin, Draft(f"Give {victim.name} its own {name}", module, edits)


def victim_apart(leak: Leak) -> Iterator[Draft]:
    for shared in shared_objects(leak):
        if shared.is_data and not names.calls_in(leak.victim.node):
            continue  # it would check a literal against itself
        if edits := copies.with_its_own(shared, leak.victim):
            yield Draft(f"Give {leak.victim.name} its own {shared.word}", shared.module, edits)
