"""`flakewarden odds`: the bar, and the runs that a rate needs."""

import sys

import click

from flakewarden.bot.cli.output import json_flag, print_json
from flakewarden.checks.attempts import bar
from flakewarden.checks.errors import BadInput


@click.command()
@click.option("--runs", type=int, help="Runs on each side.")
@click.option("--failures", type=int, help="How many of the parent's failed.")
@click.option("--rate", help="The test's failure rate: 0.05, 5% or 3/60.")
@click.option("--look", type=int, default=1, help="Which try at proving a fix this is.")
@json_flag
def odds(
    runs: int | None, failures: int | None, rate: str | None, look: int, as_json: bool
) -> None:
    """Say whether counts would prove a fix, or how many runs a failure rate needs."""
    if not 1 <= look <= bar.MAX_LOOKS:
        raise BadInput(f"--look must be from 1 to {bar.MAX_LOOKS}, not {look}")
    if rate is not None and runs is None and failures is None:
        _advise(_read_rate(rate), look, as_json)
    elif rate is None and runs is not None and failures is not None:
        _weigh(runs, failures, look, as_json)
    else:
        raise BadInput("give either --runs with --failures, or --rate")


def _read_rate(text: str) -> float:
    failed, slash, runs = text.strip().removesuffix("%").partition("/")
    try:
        rate = float(failed) / (float(runs) if slash else 1) / (100 if "%" in text else 1)
    except (ValueError, ZeroDivisionError):
        rate = 0
    if not 0 < rate <= 1:
        raise BadInput(f"--rate must be above 0 and at most 1, like 0.05, 5% or 3/60, not {text!r}")
    return rate


def _advise(rate: float, look: int, as_json: bool) -> None:
    needed = bar.runs_needed(rate, look)
    if needed is None:
        raise BadInput(
            f"a rate of {rate:g} needs more than {bar.MAX_RUNS:,} runs a side: "
            "look for conditions that make the test fail more often"
        )
    if as_json:
        print_json({"runs_needed": needed})
    else:
        print(
            f"{needed} runs a side accept a real fix of a {rate * 100:.3g}% flake "
            f"nine times in ten, at look {look}."
        )


def _weigh(runs: int, failures: int, look: int, as_json: bool) -> None:
    if not 1 <= runs <= bar.MAX_RUNS:
        raise BadInput(f"--runs must be from 1 to {bar.MAX_RUNS:,}, not {runs}")
    if not 0 <= failures <= runs:
        raise BadInput(f"--failures must be from 0 to --runs ({runs}), not {failures}")
    chance, accepted = bar.probability(runs, failures), bar.meets_bar(runs, failures, look)
    if as_json:
        print_json({"probability": float(chance), "accepted": accepted})
    else:
        shown, allowed = bar.as_shown(chance, look)
        print(
            f"{'Accepted' if accepted else 'Refused'}: {failures}/{runs} failures against "
            f"0/{runs} has probability {shown} if the fix changes nothing. "
            f"Look {look} allows {allowed}."
        )
        if not accepted:
            needed = bar.failures_needed(runs, look)
            print(f"It takes {needed} failures." if needed else f"{runs} runs are too few.")
    if not accepted:
        sys.exit(1)
