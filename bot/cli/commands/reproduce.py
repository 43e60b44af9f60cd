"""`flakewarden reproduce`: a fix against its parent."""

import sys

import click

from flakewarden.bot.cli import condition_flags as flags
from flakewarden.bot.cli.output import json_flag
from flakewarden.bot.cli.sections import Sectioned
from flakewarden.checks.attempts.conditions import Conditions, read_variable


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
@flags.suite
@click.option("--runs", type=int, metavar="N", help="A side, if more than the policy's minimum.")
@flags.env
@flags.setup
@flags.alongside
@flags.preload
@flags.order_seed
@flags.after
@flags.twice
@flags.load
@flags.copies
@flags.jobs
@flags.timeout
@flags.command
@json_flag
def reproduce(
    test: str,
    fix: str,
    parent: str | None,
    cause: tuple[str, ...],
    suite: str,
    runs: int | None,
    env: tuple[str, ...],
    setup: str | None,
    alongside: str | None,
    preload: str | None,
    order_seed: int | None,
    after: tuple[str, ...],
    twice: bool,
    load: int,
    copies: int,
    jobs: int,
    timeout: float,
    command: str | None,
    as_json: bool,
) -> None:
    """Run a test on a fix and on its parent, and say whether the fix is proven."""
    from flakewarden.bot.cli.reproduction import reproduce_here
    from flakewarden.bot.runner.jobs.reproduce.local import Typed

    conditions = Conditions(
        runs=runs,
        env=dict(map(read_variable, env)),
        setup=setup,
        alongside=alongside,
        preload=preload,
        order_seed=order_seed,
        after=after,
        twice=twice,
        load=load,
        copies=copies,
        jobs=jobs,
        timeout=flags.whole_seconds(timeout),
        command=command,
    )
    typed = Typed(
        test=test, suite=suite, fix=fix, parent=parent, causes=list(cause), conditions=conditions
    )
    sys.exit(reproduce_here(typed, as_json))
