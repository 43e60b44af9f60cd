"""What the runner's results mean for the failures that it was asked about."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from flakewarden.checks.jobs.model import Job
from flakewarden.checks.runs.history import FailingRow, History


def settled(histories: Iterable[History], jobs: Sequence[Job]) -> list[History]:
    """The histories, with each failure as the first job that has a result for it leaves it."""
    asked = defaultdict(list)
    for job in jobs:
        for row in job.about:
            asked[row].append(job)
    if not asked:
        return [*histories]

    def settle(row: FailingRow) -> FailingRow:
        return next(filter(None, (job.settle(row) for job in asked.get(row.id, ()))), row)

    return [
        replace(history, rows=tuple(map(settle, history.rows)))
        if any(row.id in asked for row in history.rows)
        else history
        for history in histories
    ]


def seen_passing(row: FailingRow, job: Job) -> FailingRow:
    """The failure, indicted by a pass that this job saw on its commit."""
    return replace(row, passes=(*row.passes, row.run), measured_in=job.dispatch.url)
