"""Which flakes share a cause."""

from collections.abc import Iterable

from flakewarden.checks.hunting.model import Flake
from flakewarden.checks.identity.ids import without_parameters


def by_cause(flakes: Iterable[Flake]) -> list[list[Flake]]:
    """The flakes in groups. Those that fail by themselves come first, then the larger groups.

    Each is led by the best one to repair: its culprits are known, and it does not lean on the leak.
    """
    groups: list[list[Flake]] = []
    for flake in sorted(flakes, key=lambda one: (not one.culprits, bool(one.leans_on))):
        if group := next((one for one in groups if _is_like(flake, one[0])), None):
            group.append(flake)
        else:
            groups.append([flake])
    return sorted(groups, key=lambda group: (not any(one.by_itself for one in group), -len(group)))


def _is_like(flake: Flake, first: Flake) -> bool:
    if flake.suite != first.suite:
        return False
    if flake.culprits:
        return _places(flake) == _places(first)
    if _at_fault(flake):
        return _at_fault(flake) == _at_fault(first)
    is_a_case = without_parameters(flake.test) == without_parameters(first.test)
    return is_a_case and flake.mechanism == first.mechanism


def _at_fault(flake: Flake) -> set[str]:
    """The tests that leave the state behind."""
    itself = (flake.test,) if flake.mechanism == "shared-state" else ()
    return set(map(without_parameters, flake.polluters or flake.leans_on or itself))


def _places(flake: Flake) -> set[tuple[object, ...]]:
    return {(one.file, one.line) if one.line else (one.kind, one.name) for one in flake.culprits}
