"""Which tests a suite has, where one run's report cannot show that."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from flakewarden.checks.identity.inventory import Inventory
from flakewarden.checks.runs.history import Results, Run


def on_newer_base(ran: Results, base: Results, tip: Results) -> Results:
    """A pull request's tests, with those that its base has gained and lost since they ran."""
    if base.inventory is tip.inventory:
        return ran
    gained, lost = tip.inventory - base.inventory - ran.inventory, base.inventory - tip.inventory
    return replace(
        ran,
        inventory=Inventory((ran.inventory - lost) | gained),
        skipped={*ran.skipped, *(gained & tip.skipped)} - lost,
    )


def left_out(
    run: Run, earlier: Iterable[Run], results: Callable[[Run], Results]
) -> set[str] | None:
    """The tests that ran in the nearest green run of the same job, and not in this one.

    `earlier` come nearest first. None if no such run is among them.
    """
    green = [
        other
        for other in earlier
        if (other.ci.job, other.shard) == (run.ci.job, run.shard)
        and other.executed
        and not (other.exit_code or other.problems or other.fork)
    ]
    if not green:
        return None
    own = results(run)
    # The cells of a matrix may differ in their tests, and this run is one of them.
    known = (results(other) for other in green if other.attempt == green[0].attempt)
    return min(
        (
            {test for test in one.inventory if one.executed(test) and not own.executed(test)}
            for one in known
        ),
        key=len,
    )
