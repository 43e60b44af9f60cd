"""Counts the looks that a test has had, to tell which one its next attempt is."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime

from flakewarden.checks.attempts.bar import MAX_LOOKS
from flakewarden.checks.attempts.model import Attempt, Bundle, VerifiedAttempt
from flakewarden.checks.attempts.renames import all_names
from flakewarden.checks.attempts.verdict import judge_attempt
from flakewarden.checks.gate.decisions import Decision
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.identity.names import names_test
from flakewarden.checks.identity.trailers import Move

# A file that no longer says when it was made might be the newest.
_UNDATED = datetime.max.replace(tzinfo=UTC)


def fix_ran(attempt: Attempt) -> bool:
    return any(run.side == "fix" for run in attempt.runs)


def spends_look(attempt: Attempt) -> bool:
    """Whether the attempt uses up a look.

    The look is given back when the attempt stopped by itself before the fix ran.
    """
    return fix_ran(attempt) or attempt.ended == "cancelled"


def next_look(
    bundle: Bundle,
    test: str,
    suite: str,
    policy: Policy,
    decisions: Iterable[Decision] = (),
    elsewhere: Iterable[tuple[datetime, bool]] = (),
    moves: Sequence[Move] = (),
) -> int:
    """The number of the test's next look.

    Above MAX_LOOKS no attempt can be accepted, until a decision resets the looks. `elsewhere` has
    the time of each look that the bundle lacks, and whether it was accepted. The looks follow a
    test through `moves`.
    """
    names = all_names(test, moves)

    def is_shared(other: str) -> bool:
        return any(share_looks(other, name, suite) for name in names)

    resets = sorted(
        decision.decided_on
        for decision in decisions
        if decision.reset_looks and is_shared(decision.test_id or "")
    )
    look, day = 1, date.min
    looks: list[tuple[datetime, VerifiedAttempt | bool | None]] = [
        *_looks(bundle, suite, is_shared),
        *elsewhere,
    ]
    for made_at, kept in sorted(looks, key=lambda one: one[0]):
        day = made_at.astimezone(UTC).date()
        # A decision has only a date. On that day it takes effect when the looks run out.
        while resets and (resets[0] < day or (resets[0] == day and look > MAX_LOOKS)):
            resets, look = resets[1:], 1
        accepted = kept is True or (
            isinstance(kept, VerifiedAttempt)
            and kept.recorded
            and judge_attempt(kept, max(look, kept.attempt.look), policy).accepted
        )
        look = 1 if accepted else look + 1
    return 1 if resets and (resets[-1] > day or look > MAX_LOOKS) else look


def _looks(
    bundle: Bundle, suite: str, is_shared: Callable[[str], bool]
) -> list[tuple[datetime, VerifiedAttempt | None]]:
    looks: list[tuple[datetime, VerifiedAttempt | None]] = [
        (kept.attempt.made_at, kept)
        for kept in bundle.attempts
        if spends_look(kept.attempt)
        and is_shared(kept.attempt.test)
        and (kept.attempt.suite == suite or "" in (kept.attempt.suite, suite))
    ]
    # A file that no longer names its test might be about any test.
    looks += [
        (refusal.made_at or _UNDATED, None)
        for refusal in bundle.refusals
        if refusal.is_attempt and (refusal.test is None or is_shared(refusal.test))
    ]
    return looks


def share_looks(one: str, other: str, suite: str) -> bool:
    """Whether two names share their looks, as a function does with each of its parameter cases."""
    return names_test(one, suite, other) or names_test(other, suite, one)
