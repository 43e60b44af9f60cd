"""Where tests take turns with one object, setting one apart takes something from the next."""

from collections.abc import Iterator

from flakewarden.checks.repairs.python import copies, per_test
from flakewarden.checks.repairs.python.borrowing import Borrowing
from flakewarden.checks.repairs.python.leaks import Leak
from flakewarden.checks.repairs.python.project import Draft, Function, Project
from flakewarden.checks.repairs.python.shared import Shared, shared_objects
from flakewarden.checks.repairs.python.slices import effects, sliced


def and_the_next(
    project: Project, shared: Shared, setter: Function, draft: Draft
) -> Iterator[Draft]:
    """The draft, and the next test does for itself what the setter did to the object."""
    tests = [one for one in shared.users() if one.is_test]
    for user in tests[tests.index(setter) + 1 :][:1] if setter in tests else ():
        borrowing = Borrowing(project, user)
        piece = sliced(setter.module, setter.node, effects(setter, {shared.name}))
        if borrowing.take(piece, setter) and (more := borrowing.draft("")):
            summary = f"{draft.summary}, and have {user.name} set it up"
            yield draft._replace(summary=summary, edits=[*draft.edits, *more.edits])


def built_for_each(leak: Leak) -> Iterator[Draft]:
    for shared in shared_objects(leak):
        if draft := next(per_test.built_for_each(leak.project, shared), None):
            for setter in filter(None, dict.fromkeys((leak.maker, leak.victim))):
                yield from and_the_next(leak.project, shared, setter, draft)


def victim_apart(leak: Leak) -> Iterator[Draft]:
    for shared in shared_objects(leak):
        if edits := copies.with_its_own(shared, leak.victim):
            draft = Draft(f"Give {leak.victim.name} its own {shared.word}", shared.module, edits)
            yield draft
            yield from and_the_next(leak.project, shared, leak.victim, draft)
