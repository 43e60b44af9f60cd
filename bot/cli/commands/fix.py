"""`flakewarden fix`: a proven patch for a flaky test."""

import sys
from typing import Any

import click

from flakewarden.bot.cli import condition_flags as flags
from flakewarden.bot.cli.output import json_flag
from flakewarden.bot.cli.sections import Sectioned
from flakewarden.checks.errors import BadInput


@click.command(cls=Sectioned)
@flags.test(required=True)
@click.option("--apply", is_flag=True, help="Put the proven patch and its proof in the checkout.")
@click.option(
    "--with",
    "agent",
    metavar="CMD",
    help="Have this coding agent write the patch. It reads the diagnosis on standard input.",
)
@flags.of_a_search
@json_flag
def fix(apply: bool, agent: str | None, as_json: bool, **typed: Any) -> None:
    """Diagnose a flaky test, write a patch, and prove it. Exits 1 with no proven patch."""
    from flakewarden.bot.cli.diagnosing import local_search
    from flakewarden.bot.cli.fixing import fix_here

    if agent is not None and not agent.strip():
        raise BadInput("--with takes the command that starts your coding agent")
    sys.exit(fix_here(local_search(**typed), agent, applying=apply, as_json=as_json))
