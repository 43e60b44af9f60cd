"""Tells plain breakage from a flake."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from flakewarden.checks.runs.history import FailingRow, Run

STEADY = 3  # runs. Retries within one share its state, and so count once


def plain_breakage(rows: Iterable[FailingRow], believed: Callable[[Run], bool]) -> set[str]:
    """The ids of one test's failures on the trees where it was simply broken.

    It never passed there, and either it failed steadily or a change that bears on it ended that.
    """
    by_tree = defaultdict(list)
    for row in rows:
        if believed(row.run):
            by_tree[row.run.tree, row.run.suite, row.run.variant].append(row)
    return {
        row.id
        for alike in by_tree.values()
        if not any(believed(run) for row in alike for run in row.passes)
        if len({row.run.id for row in alike}) >= STEADY or any(row.was_mended for row in alike)
        for row in alike
    }
