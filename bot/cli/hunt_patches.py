"""`hunt --fix`: one proven patch for each cause."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace

from flakewarden.bot.cli.diagnosing import Sought
from flakewarden.bot.cli.fixing import Ending, ending_as_json, prove
from flakewarden.bot.cli.run_progress import RunProgress
from flakewarden.bot.runner.harness.progress import UNCONFINED, Progress
from flakewarden.bot.runner.jobs.diagnose import DEFAULT_BUDGET
from flakewarden.bot.runner.jobs.fix.choice import choose_for
from flakewarden.bot.runner.jobs.fix.tries import Tries
from flakewarden.bot.runner.jobs.hunt.cures import RUNS, cured
from flakewarden.checks.diagnosis import REMEDIES
from flakewarden.checks.hunting.causes import by_cause
from flakewarden.checks.hunting.model import Flake, Hunt
from flakewarden.checks.repairs.repair import Repair
from flakewarden.checks.repairs.wording import describe_suite, typable

_NAMED = 5


def patches(
    sought: Sought, found: Hunt, stop: threading.Event, *, quiet: bool
) -> list[dict[str, object]]:
    """Prints each cause's patch as soon as it is proven, and gives them all as JSON."""
    answers, said = list[dict[str, object]](), {UNCONFINED}
    for number, (first, *others) in enumerate(by_cause(found.flakes), 1):
        if stop.is_set() or not first.mechanism:
            continue
        request = replace(sought.request, test=first.test, suite=first.suite)
        own = replace(sought, request=request, budget=DEFAULT_BUDGET)
        ending = _repair(own, first, stop, said)
        too = _cured_too(own, ending, others, stop, said)
        answers.append(ending_as_json(ending) | {"cures": [one.test for one in too]})
        if not quiet:
            print("\n".join(_lines(own, number, ending, others, too)), flush=True)
    if not quiet and sum(bool(one["patch"]) for one in answers) > 1:
        print("\nEach was proven by itself. Where two change one file, commit one and hunt again.")
    return answers


def _repair(sought: Sought, flake: Flake, stop: threading.Event, said: set[str]) -> Ending:
    def chooser(progress: Progress) -> Repair:
        return choose_for(Tries(sought.request, sought.checkout, progress, flake), sought.budget)

    return prove(sought, chooser, stop, said)


def _cured_too(
    sought: Sought, ending: Ending, others: Sequence[Flake], stop: threading.Event, said: set[str]
) -> list[Flake]:
    if not (ending.proven and ending.looked):
        return []
    request = replace(sought.request, commit=ending.looked.attempt.fix)
    with RunProgress("With the patch") as shown:
        return cured(request, sought.checkout, Progress(stop, shown.say, shown.show, said), others)


def _lines(
    sought: Sought, number: int, ending: Ending, others: Sequence[Flake], too: Sequence[Flake]
) -> Iterator[str]:
    found = ending.repair.diagnosis
    if not (patch := ending.proven):
        yield f"\nNo proven patch for cause {number}. {ending.message}"
        yield f"  {REMEDIES[found.mechanism or '']}"
        yield "  For the details, or with `--with CMD` for your coding agent:"
        yield f"    {sought.again('fix', found)}"
        return
    yield f"\nProven patch for cause {number}: {patch.subject}\n\n{patch.diff}"
    yield from (f"  {said}" for said in (ending.message, *map(describe_suite, patch.suites)))
    if too:
        yield f"  Also cured, in {RUNS} runs each: {_names(too)}."
    if rest := [one for one in others if one not in too]:
        yield f"  Not shown to be cured: {_names(rest)}."
    yield f"  To apply it, with no further runs:\n    {sought.again('fix', found, '--apply')}"


def _names(flakes: Sequence[Flake]) -> str:
    more = f" and {len(flakes) - _NAMED} more" * (len(flakes) > _NAMED)
    return ", ".join(typable(one.test) for one in flakes[:_NAMED]) + more
