"""`flakewarden hunt`: the flaky tests of a suite, with their causes."""

import sys
from typing import Any

import click

from flakewarden.bot.cli import condition_flags as flags
from flakewarden.bot.cli.output import json_flag
from flakewarden.bot.cli.sections import Sectioned


@click.command(cls=Sectioned)
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--fix", is_flag=True, help="Also write and prove a patch for each cause.")
@flags.rev
@flags.of_a_hunt
@json_flag
def hunt(paths: tuple[str, ...], fix: bool, as_json: bool, **typed: Any) -> None:
    """Find the flaky tests of the whole suite, or of these files and folders, and their causes.

    Exits 1 if it finds any. It changes nothing in the checkout.
    """
    from flakewarden.bot.cli.hunting import hunt_here, local_hunt

    sys.exit(hunt_here(local_hunt(**typed), paths, fixing=fix, as_json=as_json))
