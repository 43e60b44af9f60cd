"""`flakewarden run`: the wrapper around a test command."""

import sys
from typing import Any

import click

from flakewarden.bot.cli import ci_flags
from flakewarden.bot.cli.sections import Sectioned
from flakewarden.bot.runner.ci import wrapping
from flakewarden.bot.runner.context import Flags


@click.command(cls=Sectioned, context_settings={"allow_interspersed_args": False})
@ci_flags.command
@click.option(
    "--report",
    multiple=True,
    metavar="GLOB",
    help="JUnit XML that the command writes. May be repeated.",
)
@ci_flags.options
def run(command: tuple[str, ...], report: tuple[str, ...], **flags: Any) -> None:
    """Run tests, upload the results, and apply leases to the exit code."""
    sys.exit(wrapping.run(command, report, Flags(**flags).checked()))
