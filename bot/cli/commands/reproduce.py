"""`flakewarden reproduce`: a fix against its parent."""

from typing import Annotated

import typer

from flakewarden.bot.cli import condition_flags as flags
from flakewarden.bot.cli.output import JsonFlag
from flakewarden.checks.attempts.conditions import DEFAULT_TIMEOUT, Conditions, read_variable

app = typer.Typer()


@app.command()
def reproduce(
    test: flags.Test,
    fix: Annotated[str, typer.Option(metavar="REV", help="The commit that claims to fix it.")],
    parent: Annotated[
        str | None, typer.Option(metavar="REV", help="By default, the fix's first parent.")
    ] = None,
    cause: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH", help="By default the trailer's, else every changed file with code."
        ),
    ] = None,
    suite: flags.Suite = "",
    runs: Annotated[
        int | None, typer.Option(metavar="N", help="A side, if more than the policy's minimum.")
    ] = None,
    env: flags.Env = None,
    setup: flags.Setup = None,
    alongside: flags.Alongside = None,
    preload: flags.Preload = None,
    order_seed: flags.OrderSeed = None,
    after: flags.After = None,
    twice: flags.Twice = False,
    load: flags.Load = 0,
    copies: flags.Copies = 1,
    jobs: flags.Jobs = 1,
    timeout: flags.Timeout = DEFAULT_TIMEOUT,
    command: flags.Command = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a test on a fix and on its parent, and say whether the fix is proven."""
    from flakewarden.bot.cli.reproduction import reproduce_here
    from flakewarden.bot.runner.jobs.reproduce.local import Typed

    conditions = Conditions(
        runs=runs,
        env=dict(map(read_variable, env or ())),
        setup=setup,
        alongside=alongside,
        preload=preload,
        order_seed=order_seed,
        after=tuple(after or ()),
        twice=twice,
        load=load,
        copies=copies,
        jobs=jobs,
        timeout=flags.whole_seconds(timeout),
        command=command,
    )
    typed = Typed(
        test=test, suite=suite, fix=fix, parent=parent, causes=cause or [], conditions=conditions
    )
    raise typer.Exit(reproduce_here(typed, as_json))
