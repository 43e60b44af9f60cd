"""`flakewarden upload`: what `run` does after the tests, as a step of its own."""

import sys
from typing import Any

import click

from flakewarden.bot.cli import ci_flags
from flakewarden.bot.cli.sections import Sectioned
from flakewarden.bot.runner.ci import wrapping
from flakewarden.bot.runner.context import Flags


@click.command(cls=Sectioned)
@ci_flags.reports
@click.option(
    "--exit-code",
    type=int,
    metavar="N",
    required=True,
    help="The test command's exit code.",
)
@ci_flags.options
def upload(reports: tuple[str, ...], exit_code: int, **flags: Any) -> None:
    """Upload JUnit reports, and apply leases to the given exit code."""
    sys.exit(wrapping.upload(reports, exit_code, Flags(**flags).checked()))
