"""From an order that changes a test's outcome to the few tests in it that do."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

MOST_ACTING = 8

Acts = Callable[[Sequence[str]], bool]


def find_acting(tests: Sequence[str], acts: Acts) -> tuple[str, ...] | None:
    """The few tests that change the outcome, or None.

    `acts` runs some of the tests first and says whether the outcome changed. One such test
    among n takes log2(n) + 1 runs, which together run each test about once.
    """
    if not tests:
        return None
    left = tests
    while len(left) > 1:
        earlier, later = left[: len(left) // 2], left[len(left) // 2 :]
        left = later if acts(later) else earlier
    if acts(left):
        return tuple(left)
    return _acting_together(tests, acts) if len(tests) > 1 and acts(tests) else None


def _acting_together(tests: Sequence[str], acts: Acts) -> tuple[str, ...] | None:
    """The tests that act together, where no one test is enough.

    The shortest start of the order that is enough ends in a test that is needed.
    """
    needed: tuple[str, ...] = ()

    def is_enough(count: int) -> bool:
        return acts([*tests[:count], *needed])

    while tests and len(needed) < MOST_ACTING:
        count = bisect_left(range(len(tests)), True, lo=1, key=is_enough)
        tests, needed = tests[: count - 1], (tests[count - 1], *needed)
        if acts(needed):
            return needed
    return None
