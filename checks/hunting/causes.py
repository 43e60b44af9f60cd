"""Which flakes share a cause."""

from collections.abc import Iterable

from flakewarden.checks.hunting.model import Flake
from flakewarden.checks.identity.ids import without_parameters


def by_cause(flakes: Iterable[Flake]) -> list[list[Flake]]:
    """The flakes in groups, each led by one whose culprits are known if any has them.

    Those that fail by themselves come first, and then the larger groups.
    """
    groups: list[list[Flake]] = []
    for flake in sorted(flakes, key=lambda one: not one.culprits):
        if group := next((one for one in groups if _is_like(flake, one[0])), None):
            group.append(flake)
        else:
            groups.append([flake])
    return sorted(groups, key=lambda group: (not any(one.by_itself for one in group), -len(group)))


def _is_like(flake: Flake, first: Flake) -> bool:
    if flake.suite != first.suite or bool(flake.leans_on) != bool(first.leans_on):
        return False
    if flake.culprits:
        return _places(flake) == _places(first)
    if others := (flake.polluters or flake.leans_on):
        return others == (first.polluters or first.leans_on)
    is_a_case = without_parameters(flake.test) == without_parameters(first.test)
    return is_a_case and flake.mechanism == first.mechanism


def _places(flake: Flake) -> set[tuple[object, ...]]:
    return {(one.file, one.line) if one.line else (one.kind, one.name) for one in flake.culprits}
