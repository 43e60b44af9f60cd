import json
from fractions import Fraction

import pytest
from scipy.stats import binom, fisher_exact

from flakewarden.checks.attempts import bar


@pytest.mark.parametrize("runs", [1, 5, 20, 50, 200])
def test_the_probability_is_fishers_one_sided(runs):
    for failed in range(min(runs, 25) + 1):
        table = [[failed, runs - failed], [0, runs]]
        expected = fisher_exact(table, alternative="greater").pvalue
        assert float(bar.probability(runs, failed)) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("runs", "look", "needed"),
    [(5, 1, 5), (5, 2, 5), (5, 3, None), (10, 1, 6), (20, 1, 7), (50, 2, 8), (50, 21, None)],
)
def test_the_fewest_failures_that_meet_the_bar(runs, look, needed):
    assert bar.failures_needed(runs, look) == needed


def test_the_probability_is_exact():
    assert bar.probability(5, 5) == Fraction(1, 252)


@pytest.mark.parametrize(("rate", "look"), [(0.11, 1), (0.44, 1), (0.37, 2), (0.9, 20), (1, 3)])
def test_the_runs_needed_are_the_fewest_with_enough_power(rate, look):
    def power(runs):
        needed = bar.failures_needed(runs, look)
        return binom.sf(needed - 1, runs, rate) if needed else 0

    assert bar.runs_needed(rate, look) == next(n for n in range(1, 200) if power(n) >= 0.9)


def test_a_rate_too_low_to_reproduce_has_no_answer():
    assert bar.runs_needed(1e-9, 1) is None


def test_at_the_remaining_rate_so_many_passes_happen_one_time_in_twenty():
    assert (1 - bar.remaining_rate(50)) ** 50 == pytest.approx(0.05)


def test_the_outside_table(shared_data):
    table = json.loads((shared_data / "bar-table.json").read_text())
    for runs, failed, expected in table["probability"]["rows"]:
        assert float(bar.probability(runs, failed)) == pytest.approx(expected, rel=1e-12)
    for rate, *expected in table["runs_for_90_percent_power"]["rows"]:
        assert [bar.runs_needed(rate, look) for look in (1, 2)] == expected


@pytest.mark.parametrize(
    ("runs", "failed", "look", "shown"),
    [
        (20, 6, 1, ("0.0101", "0.01")),
        (50, 7, 1, ("0.0062", "0.01")),
        (27, 7, 2, ("0.00501", "0.005")),
    ],
)
def test_a_probability_is_never_rounded_to_its_level(runs, failed, look, shown):
    assert bar.as_shown(bar.probability(runs, failed), look) == shown
