"""Probes that show whether the test, on the fix, can still fail."""

from collections.abc import Callable, Sequence

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.harness import Harness
from flakewarden.bot.runner.jobs.reproduce.pair import Stand
from flakewarden.checks.attempts import Evidence
from flakewarden.checks.attempts.teeth import Teeth
from flakewarden.checks.runs.upload import Failure


def examine(
    harness: Harness,
    checkout: Checkout,
    parent: Stand,
    fix: Stand,
    failures: Sequence[Failure],
    keep: Callable[[Evidence], str],
) -> Teeth:
    """Probes a fix that has met the bar.

    `failures` are the parent's, at the locations that met it. `keep` stores a probe's evidence.
    """
    return Teeth(unshown=("whether the test's assertions ran",))
