"""The bar that a fix must clear. The verdict uses exact integers; only advice uses floats."""

from bisect import bisect_left
from fractions import Fraction
from math import comb, pow

ALPHA = Fraction(1, 100)
# ALPHA / look does not sum to ALPHA. Within this many looks a no-op still passes less often.
MAX_LOOKS = 20
MAX_RUNS = 100_000
POWER = 0.9
CONFIDENCE = 0.95


def probability(runs: int, failures: int) -> Fraction:
    """The chance that all these failures fall on the parent's side if the fix changes nothing."""
    return Fraction(comb(runs, failures), comb(2 * runs, failures))


def level(look: int) -> Fraction:
    """The highest probability that meets the bar at this look."""
    return ALPHA / look


def as_shown(chance: Fraction | float, look: int) -> tuple[str, str]:
    """A probability and the look's level, with as many digits as it takes to tell them apart."""
    pairs = ((f"{float(chance):.{n}g}", f"{float(level(look)):.{n}g}") for n in range(2, 18))
    first = next(pairs)
    return next((pair for pair in (first, *pairs) if pair[0] != pair[1]), first)


def meets_bar(runs: int, failures: int, look: int) -> bool:
    """Whether this many parent failures suffice, given that the fix passed every run."""
    return look <= MAX_LOOKS and probability(runs, failures) <= level(look)


def failures_needed(runs: int, look: int) -> int | None:
    """The fewest parent failures that meet the bar; None if even all of the runs would not."""
    if look > MAX_LOOKS:
        return None
    return next((count for count in range(runs + 1) if meets_bar(runs, count, look)), None)


def runs_needed(rate: float, look: int) -> int | None:
    """The fewest runs a side that accept a perfect fix nine times in ten; None past MAX_RUNS."""
    from scipy.special import bdtrc

    def runs_showing(failures: int) -> int:
        def enough(runs: int) -> bool:
            return bool(bdtrc(failures - 1, runs, rate) >= POWER)

        return bisect_left(range(MAX_RUNS + 1), True, lo=failures, key=enough)

    # Power is not monotone in the runs, as the bar steps up with them. For one step it is.
    failures = 1
    while look <= MAX_LOOKS and (runs := runs_showing(failures)) <= MAX_RUNS:
        if meets_bar(runs, failures, look):
            return runs
        failures += 1
    return None


def remaining_rate(runs: int) -> float:
    """What the failure rate is below, with 95% confidence, after this many passes in a row."""
    return 1 - pow(1 - CONFIDENCE, 1 / runs)
