"""Which of a test's assertions a patch removed or loosened."""

from collections.abc import Iterator, Sequence

from flakewarden.checks.review.assertions import Assertion, Strictness
from flakewarden.checks.review.code import Code
from flakewarden.checks.review.returns import loops_round, ways_round
from flakewarden.checks.review.rigging import Rigging

UNORDERED = "this assertion no longer checks the order"

_DEFAULT_SLACK = {"delta": 0.0, "digits": -7.0, "choices": 1.0}
_LOOSER = {
    Strictness.NOTHING: "can no longer fail",
    Strictness.ANY: "now accepts almost any value",
    Strictness.SOME: "no longer asks for the exact value",
}
# Pairing compares each with each.
_MOST_PAIRS = 250_000


def weakened(
    before: Sequence[Assertion], after: Sequence[Assertion], rigging: Rigging
) -> Iterator[tuple[int | None, str]]:
    """Each assertion that the patch loosens or removes.

    The line at the head, or None for one that is gone, and what happened.
    """
    pairs, old = _pair([each for each in before if not each.awaits], after)
    for was, now in pairs:
        how = _how_looser(was, now)
        if how == _LOOSER[Strictness.SOME] and now.unordered and not was.unordered:
            yield now.line, UNORDERED
        elif how := how or rigging.how(was, now):
            yield now.line, f"this assertion {how}"
        elif new := _new_ways_round(was, now):
            yield new[0].line, f"this `{new[0].kind}` leads round the assertion on line {now.line}"
    # One new poll may wait for what several assertions expected.
    known = {each.spelling for each in before}
    awaited = {s for now in after if now.polled and now.spelling not in known for s in now.strings}
    for was in old:
        if not was.strings or not was.strings <= awaited:
            yield (
                None,
                f"the assertion that was on line {was.line} is gone, or its failure is caught",
            )


def weakened_calls(
    before: Sequence[Assertion], after: Sequence[Assertion], rigging: Rigging
) -> Iterator[tuple[int | None, str]]:
    """Each call of an asserting helper that is now given rigged values."""
    for was, now in _pair(before, after)[0] if len(before) == len(after) else ():
        if how := rigging.how(was, now):
            yield now.line, f"this assertion {how}"


def _new_ways_round(was: Assertion, now: Assertion) -> list[Code]:
    loops = len(loops_round(was))
    found = ways_round(now, loops)
    return found and found[len(ways_round(was, loops)) :]


def _pair(
    before: Sequence[Assertion], after: Sequence[Assertion]
) -> tuple[list[tuple[Assertion, Assertion]], list[Assertion]]:
    """Pairs old assertions with new ones.

    Those spelled alike first, then those that share most words. Also gives the old ones left.
    """
    waiting: dict[str, list[Assertion]] = {}
    for now in after:
        waiting.setdefault(now.spelling, []).append(now)
    pairs, old = [], []
    for was in before:
        if same := waiting.get(was.spelling):
            pairs.append((was, same.pop(0)))
        else:
            old.append(was)
    new = [now for same in waiting.values() for now in same]
    if len(old) * len(new) > _MOST_PAIRS:
        return pairs, old
    ranked = sorted(
        (-len(was.words & now.words) / len(was.words | now.words), i, j)
        for i, was in enumerate(old)
        for j, now in enumerate(new)
        if was.words & now.words
    )
    left, right = dict(enumerate(old)), dict(enumerate(new))
    for _, i, j in ranked:
        if i in left and j in right:
            pairs.append((left.pop(i), right.pop(j)))
    return pairs, list(left.values())


def _how_looser(was: Assertion, now: Assertion) -> str | None:
    if now.polled and not was.polled:
        return None
    if now.strictness < was.strictness:
        return _LOOSER[now.strictness]
    if now.guards > was.guards:
        return "now runs only under a condition"
    allowed = _DEFAULT_SLACK | was.slack
    if now.strictness == was.strictness and any(
        slack > allowed.get(name, slack) for name, slack in now.slack.items()
    ):
        return "now allows a wider range"
    return None
