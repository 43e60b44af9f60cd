"""`flakewarden replay`: one seed of a property, in two worktrees."""

import sys

import click

from flakewarden.bot.cli import condition_flags as flags
from flakewarden.bot.cli.output import json_flag
from flakewarden.bot.cli.sections import Sectioned


@click.command(cls=Sectioned)
@flags.test(required=True)
@click.option("--seed", required=True, metavar="N", help="The seed, as `run` printed it.")
@flags.rev
@flags.suite
@flags.env
@flags.setup
@flags.alongside
@flags.timeout
@flags.command
@json_flag
def replay(
    test: str,
    seed: str,
    rev: str,
    suite: str,
    env: tuple[str, ...],
    setup: str | None,
    alongside: str | None,
    timeout: float,
    command: str | None,
    as_json: bool,
) -> None:
    """Run a property with one seed in two clean worktrees, and store what it shrinks to."""
    from flakewarden.bot.cli.replaying import replay_here

    conditions = flags.conditions_of(
        env=env,
        setup=setup,
        alongside=alongside,
        timeout=timeout,
        command=command,
    )
    sys.exit(replay_here(test, suite, rev, seed, conditions, as_json))
