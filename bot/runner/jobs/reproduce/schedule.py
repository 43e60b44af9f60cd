"""Whose turn it is in a look, and when there is no point in going on."""

from collections import Counter
from collections.abc import Iterator

from flakewarden.bot.runner.harness.observation import Observation
from flakewarden.checks.attempts.model import Mode, Side
from flakewarden.checks.attempts.verdict import refusal_is_certain
from flakewarden.checks.signatures import sign


def schedule(runs: int) -> Iterator[tuple[int, Side]]:
    """Each pair's number and side. Who goes first follows the Thue-Morse sequence.

    Strict turns would hand every failure to one side if the test fails every second time.
    When runs overlap, each side meets itself as well as the other, so a fix cannot pass by merely
    beating its parent to a port. No side has three turns in a row, so a bad spell hits both.
    """
    for pair in range(runs):
        sides: tuple[Side, Side] = ("fix", "parent") if pair.bit_count() % 2 else ("parent", "fix")
        yield from ((pair, side) for side in sides)


def worktrees_a_side(jobs: int) -> int:
    """The most turns that one side has among so many in a row."""
    return jobs // 2 + 1


class EarlyRefusal:
    """Follows the runs, to tell when no outcome of the rest could lead to acceptance."""

    def __init__(self, planned: int, look: int, mode: Mode = "statistical") -> None:
        self._planned = self._remaining = planned
        self._look, self._mode = look, mode
        self._locations: Counter[str] = Counter()

    def is_certain_after(self, side: Side, seen: Observation) -> bool:
        if side == "fix":
            return seen.outcome != "passed"
        self._remaining -= 1
        # The very first run shows a test that cannot run here, before a look is spent on it.
        if seen.outcome in ("absent", "skipped") and self._remaining == self._planned - 1:
            return True
        if self._mode == "shim":
            return False
        self._locations.update({sign(failure).location for failure in seen.evidence.failures})
        most = max(self._locations.values(), default=0)
        return refusal_is_certain(most, self._remaining, self._planned, self._look)
