"""`flakewarden measure`: a test's failure rates, or a suite's dependence on order."""

from typing import Annotated

import typer

from flakewarden.bot.cli import condition_flags as flags
from flakewarden.bot.cli.output import JsonFlag
from flakewarden.checks.attempts.conditions import DEFAULT_TIMEOUT, Conditions, read_variable
from flakewarden.checks.errors import BadInput

app = typer.Typer()


@app.command()
def measure(
    test: flags.Test = "",
    rev: flags.Rev = "HEAD",
    suite: flags.Suite = "",
    runs: Annotated[
        int | None,
        typer.Option(metavar="N", help="By default 50 alone and 50 in the suite, or 10 shuffled."),
    ] = None,
    shuffled: Annotated[
        bool, typer.Option("--shuffled", help="Check the whole suite in shuffled orders.")
    ] = False,
    each_alone: Annotated[
        bool, typer.Option("--each-alone", help="Check each test of the suite alone.")
    ] = False,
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
    """Count how often a test fails alone and in its suite, or check a whole suite."""
    from flakewarden.bot.cli.measuring import check_suite_here, local_job, measure_here

    if not (test or shuffled or each_alone):
        raise BadInput("name a test with --test, or check the suite with --shuffled --each-alone")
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
    local = local_job(test or None, suite, rev, conditions)
    if shuffled or each_alone:
        raise typer.Exit(check_suite_here(*local, shuffled, each_alone, as_json))
    raise typer.Exit(measure_here(*local, as_json))
