"""`flakewarden screen`: the flakes that a patch brings."""

import sys
from dataclasses import fields
from typing import Any

import click

from flakewarden.bot.cli import ci_flags
from flakewarden.bot.cli import condition_flags as flags
from flakewarden.bot.cli.output import json_flag
from flakewarden.bot.cli.sections import Sectioned
from flakewarden.bot.runner.context import Flags


@click.command(cls=Sectioned)
@click.argument("base", metavar="BASE", help="The branch that the patch is for.")
@click.argument("rev", metavar="HEAD", help="The patch's last commit.")
@flags.of_a_hunt
@ci_flags.of_the_job
@json_flag
def screen(base: str, as_json: bool, **typed: Any) -> None:
    """Find flakes among the tests that a patch adds or edits, and older tests that they pollute.

    Exits 1 if it finds any. In a CI job that reports to the App, the results reach the check.
    """
    from flakewarden.bot.cli.hunting import local_hunt, screen_here

    names = {field.name for field in fields(Flags)} & typed.keys() - {"suite"}
    job = Flags(**{name: typed.pop(name) for name in names}).checked()
    sys.exit(screen_here(local_hunt(**typed), base, job, as_json=as_json))
