"""How often a test flakes in CI, and what that costs. Plain breakage is no part of either."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from flakewarden.checks.runs.breakage import STEADY, spell_of
from flakewarden.checks.runs.history import FailingRow, History, Run, Toll


def flakes_among(rows: Sequence[FailingRow], believed: Callable[[Run], bool]) -> list[FailingRow]:
    """Those of one test's failures that were its flake.

    They passed again with no fix, or say the same as one that did. Failures in a row, with no pass
    on their own code, are a breakage whatever they say.
    """
    rows = [row for row in rows if believed(row.run)]
    proven = {row.id for row in rows if any(map(believed, row.passes))}
    spells = defaultdict(set)
    for row in rows:
        if row.id not in proven:
            spells[spell_of(row)].add(row.run.attempt)
    rows = [row for row in rows if row.id in proven or len(spells[spell_of(row)]) < STEADY]
    kinds = {it for row in rows if row.id in proven or row.went_away for it in row.likeness}
    if not kinds:  # a test may be leased at its first failure
        return [row for row in rows if row.is_open]
    return [row for row in rows if row.likeness & kinds]


def toll_of(rows: Sequence[FailingRow]) -> Toll:
    """The toll of one test's flakes in the repository's own runs.

    A run's time is shared among its failures, so that an outage is not charged to each test.
    """
    flakes = flakes_among(rows, lambda run: not run.fork)
    runs = {row.run.id: row.run for row in flakes}.values()
    lost = (row.run for row in flakes if row.run.failed_its_job and row.run not in row.passes)
    return Toll(
        flakes=len(runs),
        pulls_blocked=len({run.origin.pull for run in runs if not run.forgiven} - {None}),
        seconds_lost=round(sum(run.seconds / max(run.failed, 1) for run in lost)),
    )


def with_forks(history: History, believed: Callable[[Run], bool]) -> History:
    """Adds the flakes of the forks that count here, which the ledger's counts leave out."""
    forks = history.recall("forks", None, lambda: [row for row in history.rows if row.run.fork])
    rows = [row for row in forks if believed(row.run)]
    rows = [row for row in rows if row.went_away or any(map(believed, row.passes))]
    if not rows:
        return history
    failed = {row.run.id for row in rows}
    passed = {run.id for row in rows for run in row.passes if run.fork and believed(run)}
    toll = history.toll + Toll(flakes=len(failed))
    return replace(history, toll=toll, passed=history.passed + len(passed - failed))
