"""Which tests a patch breaks, in a suite whose tests may fail or flake without it."""

from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile

from flakewarden.checks.attempts.model import RunOutcome
from flakewarden.checks.identity.ids import TestId, is_outside
from flakewarden.checks.identity.names import names_test

Outcomes = Mapping[str, RunOutcome]  # of one run, by test

_RECHECKS = 2
_MOST_LEFT_OUT, _MOST_FORERUNNERS = 8, 20


def to_leave_out(stuck: str, left_out: Sequence[str], test: str) -> str | None:
    """The test or file to leave out next, now that `stuck` has hung or ended a run with no patch.

    None if that would not help, or would leave out the `test` that is being mended.
    """
    file, own = TestId.parse(stuck).container, TestId.parse(test).container
    if not stuck or {stuck, file} & {*left_out} or len(left_out) == _MOST_LEFT_OUT:
        return None
    if file == own:
        return None if is_outside(stuck) or names_test(test, "", stuck) else stuck
    # Tests that hang are seldom alone in their file.
    is_whole = is_outside(stuck) or any(TestId.parse(one).container == file for one in left_out)
    return file if is_whole and file else stuck


def forerunners(polluters: Sequence[str], test: str, suite: Outcomes) -> list[str]:
    """The first tests of the first polluter's file that pass before it in the suite."""
    if not polluters or polluters[0] not in suite:
        return []
    file = TestId.parse(polluters[0]).container
    earlier = takewhile(lambda one: one != polluters[0], suite)
    passing = (one for one in earlier if suite[one] == "passed" and one not in polluters)
    own = (one for one in passing if TestId.parse(one).container == file)
    return [one for one in own if not names_test(test, "", one)][:_MOST_FORERUNNERS]


def did_worse(before: Outcomes, after: Outcomes) -> list[str]:
    """The tests that no longer pass, that no longer run, or that run only now and fail."""
    return [test for test in {**before, **after} if _is_worse(test, before, after)]


def broken(
    without: Callable[[int], Outcomes], patched: Callable[[int], Outcomes], *, is_part: bool = False
) -> dict[str, RunOutcome]:
    """The tests that the patch breaks, each with what it first did with the patch.

    The two give a side's run of that number. Later runs are asked for only while there is a doubt.
    """
    usual, first = without(0), patched(0)
    # In a part of the suite, a test may fail only for want of the rest. The whole is its judge.
    doubtful = [one for one in did_worse(usual, first) if not is_part or usual.get(one) != "failed"]
    for rechecks in range(1, _RECHECKS + 1):
        if not doubtful:
            break
        olds, news = ([side(n) for n in range(1, rechecks + 1)] for side in (without, patched))
        doubtful = [test for test in doubtful if not _is_cleared(test, usual, olds, news)]
    return {test: first.get(test, "absent") for test in doubtful}


def _is_cleared(test: str, usual: Outcomes, olds: list[Outcomes], news: list[Outcomes]) -> bool:
    """Whether the rechecks show that the patch is not why the test did worse than usual."""
    side = olds if test in usual else news
    if any(test not in run for run in side):  # its name is made anew for each run
        return True
    without, patched = (sum(_is_worse(test, usual, run) for run in runs) for runs in (olds, news))
    flakes_on_both = without > 0 and patched < len(news)
    return flakes_on_both or without == _RECHECKS or len(news) - patched == _RECHECKS


def _is_worse(test: str, before: Outcomes, after: Outcomes) -> bool:
    old, new = before.get(test), after.get(test)
    if old == "failed":
        return new not in ("passed", "failed") and not is_outside(test)
    return new != "passed" if old == "passed" else new == "failed"
