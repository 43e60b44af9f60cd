"""`flakewarden reproduce`: a fix against its parent."""

import sys
from typing import Any

import click

from flakewarden.bot.cli import condition_flags as flags
from flakewarden.bot.cli.output import json_flag
from flakewarden.bot.cli.sections import Sectioned


@click.command(cls=Sectioned)
@flags.test(required=True)
@click.option("--fix", required=True, metavar="REV", help="The commit that claims to fix it.")
@click.option("--parent", metavar="REV", help="By default, the fix's first parent.")
@click.option(
    "--cause",
    multiple=True,
    metavar="PATH",
    help="By default the trailer's, else every changed file with code.",
)
@click.option(
    "--failed-on",
    multiple=True,
    metavar="REV",
    help="An older commit on which the test failed, to prove the fix there too.",
)
@click.option(
    "--accepted-by", metavar="NAME", help="The second person who accepts the review's findings."
)
@flags.suite
@click.option("--runs", type=int, metavar="N", help="A side, if more than the policy's minimum.")
@flags.every_condition
@json_flag
def reproduce(
    test: str,
    fix: str,
    parent: str | None,
    cause: tuple[str, ...],
    failed_on: tuple[str, ...],
    accepted_by: str | None,
    suite: str,
    as_json: bool,
    **typed_flags: Any,
) -> None:
    """Run a test on a fix and on its parent, the commit without it, and say if the fix is proven.

    Each such try is a look, and needs more failures of the parent than the last.
    """
    from flakewarden.bot.cli.reproduction import reproduce_here
    from flakewarden.bot.runner.jobs.reproduce.local import Typed

    conditions = flags.conditions_of(**typed_flags)
    typed = Typed(
        test=test,
        suite=suite,
        fix=fix,
        parent=parent,
        causes=list(cause),
        conditions=conditions,
        failed_on=failed_on,
        accepted_by=accepted_by,
    )
    sys.exit(reproduce_here(typed, as_json))
