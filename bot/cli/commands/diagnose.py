"""`flakewarden diagnose`: the search for a flake's conditions and mechanism."""

from typing import Annotated

import typer

from flakewarden.bot.cli import condition_flags as flags
from flakewarden.bot.cli.output import JsonFlag
from flakewarden.checks.attempts.conditions import (
    DEFAULT_TIMEOUT,
    MAX_TIMEOUT,
    Conditions,
    read_variable,
)
from flakewarden.checks.errors import BadInput

app = typer.Typer()


@app.command()
def diagnose(
    test: flags.Test,
    rev: flags.Rev = "HEAD",
    suite: flags.Suite = "",
    runs: Annotated[
        int | None, typer.Option(metavar="N", help="Plain runs before it gives up; 50 by default.")
    ] = None,
    budget: Annotated[
        float | None, typer.Option(metavar="S", help="Seconds for the search; 600 by default.")
    ] = None,
    location: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TEXT", help="Count only failures here, as `inspect` prints it. Repeatable."
        ),
    ] = None,
    env: flags.Env = None,
    setup: flags.Setup = None,
    alongside: flags.Alongside = None,
    timeout: flags.Timeout = DEFAULT_TIMEOUT,
    command: flags.Command = None,
    as_json: JsonFlag = False,
) -> None:
    """Search for the condition that makes a test fail, and name its mechanism."""
    from flakewarden.bot.cli.measuring import diagnose_here, local_job
    from flakewarden.bot.runner.jobs.diagnose import DEFAULT_BUDGET

    seconds = DEFAULT_BUDGET if budget is None else flags.whole_seconds(budget)
    if not 1 <= seconds <= MAX_TIMEOUT:
        raise BadInput(f"--budget must be from 1 to {MAX_TIMEOUT:,} seconds, not {budget:g}")
    conditions = Conditions(
        runs=runs,
        env=dict(map(read_variable, env or ())),
        setup=setup,
        alongside=alongside,
        timeout=flags.whole_seconds(timeout),
        command=command,
    )
    locations = [text.strip() for text in location or ()]
    local = local_job(test, suite, rev, conditions)
    raise typer.Exit(diagnose_here(*local, locations, seconds, as_json))
