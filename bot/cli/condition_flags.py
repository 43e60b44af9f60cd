"""The flags that the commands which run tests share."""

import math
from functools import partial
from typing import Any

import click

from flakewarden.bot.cli.sections import InSection, stacked
from flakewarden.checks.attempts.conditions import (
    DEFAULT_TIMEOUT,
    MAX_TIMEOUT,
    Conditions,
    read_variable,
)
from flakewarden.checks.errors import BadInput

_condition = partial(click.option, cls=InSection, section="Conditions")
_count = partial(_condition, type=int, metavar="N")

test = partial(click.option, "--test", metavar="ID", help="The test, or a part of its name.")
suite = click.option(
    "--suite", default="", show_default=False, metavar="NAME", help="One of the policy's suites."
)
rev = click.option("--rev", default="HEAD", metavar="REV", help="The commit to run.")

env = _condition("--env", multiple=True, metavar="K=V", help="Set a variable. Repeatable.")
setup = _condition("--setup", metavar="CMD", help="Run this once in each worktree first.")
alongside = _condition("--alongside", metavar="CMD", help="Run this during each run.")
preload = _condition(
    "--preload", metavar="FILE", help="Load this file, or builtin:NAME, before the tests."
)
order_seed = _count("--order-seed", help="Run in the suite, shuffled anew each time.")
after = _condition(
    "--after", multiple=True, metavar="TEST", help="Run this test or file first. Repeatable."
)
twice = _condition("--twice", is_flag=True, help="Execute the test twice in one process.")
load = _count("--load", default=0, help="Keep N processes busy.")
copies = _count(
    "--copies", default=1, help="Each run starts N copies at once, and fails if any does."
)
jobs = _count("--jobs", default=1, help="Make N runs at a time, each in its own worktree.")
timeout = _condition(
    "--timeout",
    type=float,
    default=DEFAULT_TIMEOUT,
    metavar="S",
    help="Kill a run and all it started after S seconds.",
)
command = _condition(
    "--command", metavar="'CMD {junit}'", help="For any framework that writes JUnit."
)


# Each command words --runs for itself.
every_condition = stacked(
    env,
    setup,
    alongside,
    preload,
    order_seed,
    after,
    twice,
    load,
    copies,
    jobs,
    timeout,
    command,
)


of_a_search = stacked(
    rev,
    suite,
    click.option(
        "--runs", type=int, metavar="N", help="Plain runs before it gives up; 50 by default."
    ),
    click.option(
        "--budget", type=float, metavar="S", help="Seconds for the search; 600 by default."
    ),
    click.option(
        "--location",
        multiple=True,
        metavar="TEXT",
        help="Count only failures here, as `inspect` prints it. Repeatable.",
    ),
    env,
    setup,
    alongside,
    timeout,
    command,
)


of_a_hunt = stacked(
    click.option(
        "--budget",
        type=float,
        metavar="S",
        help="Seconds for it, after the set-up; 300 by default.",
    ),
    suite,
    env,
    setup,
    alongside,
    timeout,
    command,
)


def budget_of(typed: float | None, usual: int) -> int:
    seconds = usual if typed is None else whole_seconds(typed)
    if not 1 <= seconds <= MAX_TIMEOUT:
        raise BadInput(f"--budget must be from 1 to {MAX_TIMEOUT:,} seconds, not {typed:g}")
    return seconds


def conditions_of(env: tuple[str, ...], timeout: float, **others: Any) -> Conditions:
    """The conditions that flags of these names give."""
    return Conditions(env=dict(map(read_variable, env)), timeout=whole_seconds(timeout), **others)


def whole_seconds(seconds: float) -> int:
    """Seconds, rounded up. What is out of range, NaN included, stays out of range."""
    return math.ceil(min(seconds, MAX_TIMEOUT + 1)) if seconds > 0 else 0
