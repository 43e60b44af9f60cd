"""`flakewarden diagnose`: the search for a flake's conditions and mechanism."""

import sys

import click

from flakewarden.bot.cli import condition_flags as flags
from flakewarden.bot.cli.output import json_flag
from flakewarden.bot.cli.sections import Sectioned
from flakewarden.checks.attempts.conditions import (
    MAX_TIMEOUT,
)
from flakewarden.checks.errors import BadInput


@click.command(cls=Sectioned)
@flags.test(required=True)
@flags.rev
@flags.suite
@click.option("--runs", type=int, metavar="N", help="Plain runs before it gives up; 50 by default.")
@click.option("--budget", type=float, metavar="S", help="Seconds for the search; 600 by default.")
@click.option(
    "--location",
    multiple=True,
    metavar="TEXT",
    help="Count only failures here, as `inspect` prints it. Repeatable.",
)
@flags.env
@flags.setup
@flags.alongside
@flags.timeout
@flags.command
@json_flag
def diagnose(
    test: str,
    rev: str,
    suite: str,
    runs: int | None,
    budget: float | None,
    location: tuple[str, ...],
    env: tuple[str, ...],
    setup: str | None,
    alongside: str | None,
    timeout: float,
    command: str | None,
    as_json: bool,
) -> None:
    """Search for the condition that makes a test fail, and name its mechanism."""
    from flakewarden.bot.cli.measuring import diagnose_here, local_job
    from flakewarden.bot.runner.jobs.diagnose import DEFAULT_BUDGET

    seconds = DEFAULT_BUDGET if budget is None else flags.whole_seconds(budget)
    if not 1 <= seconds <= MAX_TIMEOUT:
        raise BadInput(f"--budget must be from 1 to {MAX_TIMEOUT:,} seconds, not {budget:g}")
    conditions = flags.conditions_of(
        runs=runs,
        env=env,
        setup=setup,
        alongside=alongside,
        timeout=timeout,
        command=command,
    )
    locations = [text.strip() for text in location]
    local = local_job(test, suite, rev, conditions)
    sys.exit(diagnose_here(*local, locations, seconds, as_json))
