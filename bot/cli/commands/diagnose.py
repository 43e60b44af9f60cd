"""`flakewarden diagnose`: the search for a flake's conditions and mechanism."""

import sys
from typing import Any

import click

from flakewarden.bot.cli import condition_flags as flags
from flakewarden.bot.cli.output import json_flag
from flakewarden.bot.cli.sections import Sectioned


@click.command(cls=Sectioned)
@flags.test(required=True)
@flags.of_a_search
@json_flag
def diagnose(as_json: bool, **typed: Any) -> None:
    """Search for the condition that makes a test fail, and name its mechanism and its cause."""
    from flakewarden.bot.cli.diagnosing import diagnose_here, local_search

    sys.exit(diagnose_here(local_search(**typed), as_json))
