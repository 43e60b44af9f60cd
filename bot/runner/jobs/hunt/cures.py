"""Which other flakes of a cause its patch cures."""

from collections.abc import Sequence
from dataclasses import replace

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.fix.trials import provoking
from flakewarden.bot.runner.jobs.series import JobRequest, Series
from flakewarden.checks.hunting.model import Flake

RUNS = 3


def cured(
    request: JobRequest, checkout: Checkout, progress: Progress, flakes: Sequence[Flake]
) -> list[Flake]:
    """Those that failed every run under their conditions, and on the request's commit pass all.

    The request is for the test that the patch was proven on.
    """
    steady = [one for one in flakes if one.failed == one.runs]
    series, found = Series(request, checkout, progress, lenient=True), list[Flake]()
    if not steady:
        return found
    with series.guarded(), series.in_harness():
        for done, flake in enumerate(steady):
            progress.show(done, len(steady), f"{done}/{len(steady)} other tests")
            one = series.about(flake.test)
            trial = one.trial(replace(provoking(request.conditions, flake.conditions), runs=None))
            found += [flake] * all(one.run(trial).outcome == "passed" for _ in range(RUNS))
    return found
