"""What a count of failures says about the rate behind it. The intervals are Clopper-Pearson."""

from fractions import Fraction
from math import ceil, comb, log

from flakewarden.checks.attempts import Count, bar

# Runs are advised for a rate that the true one exceeds four times in five.
_CAUTION = 0.2


def interval(count: Count) -> tuple[float, float]:
    """The 95% confidence interval."""
    tail = (1 - bar.CONFIDENCE) / 2
    passes = Count(runs=count.runs, failed=count.runs - count.failed)
    return _lower_bound(count, tail), 1 - _lower_bound(passes, tail)


def describe_rate(count: Count) -> str:
    if not count.runs:
        return "no runs"
    low, high = interval(count)
    return f"failed {count.failed} of {count.runs} (95% interval {low:.1%} to {high:.1%})"


def runs_to_ask(count: Count, least: int) -> int | None:
    """The runs a side that a first look needs at this rate; None if `least` are enough."""
    if count.failed == count.runs:  # which needs no scipy, whose import takes as long as a run
        needed = next(runs for runs in range(1, bar.MAX_RUNS) if bar.meets_bar(runs, runs, 1))
    else:
        needed = bar.runs_needed(_lower_bound(count, _CAUTION), 1) or bar.MAX_RUNS
    return needed if needed > least else None


def runs_to_see_a_failure(passing: float, luck: float) -> int:
    """The runs that a test with this rate of passes gets through only with so much luck."""
    return ceil(log(luck) / log(passing))


def chance_of_lead(runs: int, failed: int, control: int) -> Fraction:
    """That one side fails this much more than its control by luck: Fisher's test, one-sided."""
    total = failed + control
    ways = sum(comb(runs, own) * comb(runs, total - own) for own in range(failed, total + 1))
    return Fraction(ways, comb(2 * runs, total))


def _lower_bound(count: Count, tail: float) -> float:
    from scipy.special import betaincinv

    passed = count.runs - count.failed
    return float(betaincinv(count.failed, passed + 1, tail)) if count.failed else 0.0
