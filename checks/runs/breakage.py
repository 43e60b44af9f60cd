"""Tells plain breakage from a flake."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from flakewarden.checks.runs.history import FailingRow, Run

STEADY = 3  # runs. Retries within one share its state, and so count once

_Spell = tuple[str, str, str, bool, int | None]


def plain_breakage(rows: Iterable[FailingRow], believed: Callable[[Run], bool]) -> set[str]:
    """The ids of one test's failures on the trees where it was simply broken.

    It never passed there, and either it failed steadily or a change that bears on it ended that.
    What failed steadily stays broken on later trees, until the test passes. Rows come oldest first.
    """
    by_tree = defaultdict(list)
    for row in rows:
        if believed(row.run):
            by_tree[row.run.tree, row.run.suite, row.run.variant].append(row)
    found: set[str] = set()
    steady: set[_Spell] = set()
    for alike in by_tree.values():
        if any(believed(run) for row in alike for run in row.passes):
            continue
        spells = set(map(spell_of, alike))
        if len({row.run.id for row in alike}) >= STEADY:
            steady |= spells
        if spells & steady or any(row.was_mended for row in alike):
            found.update(row.id for row in alike)
    return found


def spell_of(row: FailingRow) -> _Spell:
    """The same for the failures of one lane that no pass came between."""
    run = row.run
    return run.lane, run.suite, run.variant, row.ended, row.went_away.id if row.went_away else None
