"""`flakewarden replay`: one seed of a property, in two worktrees."""

from typing import Annotated

import typer

from flakewarden.bot.cli import condition_flags as flags
from flakewarden.bot.cli.output import JsonFlag
from flakewarden.checks.attempts.conditions import DEFAULT_TIMEOUT, Conditions, read_variable

app = typer.Typer()


@app.command()
def replay(
    test: flags.Test,
    seed: Annotated[str, typer.Option(metavar="N", help="The seed, as `run` printed it.")],
    rev: flags.Rev = "HEAD",
    suite: flags.Suite = "",
    env: flags.Env = None,
    setup: flags.Setup = None,
    alongside: flags.Alongside = None,
    timeout: flags.Timeout = DEFAULT_TIMEOUT,
    command: flags.Command = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a property with one seed in two clean worktrees, and store what it shrinks to."""
    from flakewarden.bot.cli.replaying import replay_here

    conditions = Conditions(
        env=dict(map(read_variable, env or ())),
        setup=setup,
        alongside=alongside,
        timeout=flags.whole_seconds(timeout),
        command=command,
    )
    raise typer.Exit(replay_here(test, suite, rev, seed, conditions, as_json))
