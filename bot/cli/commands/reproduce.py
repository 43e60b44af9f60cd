"""`flakewarden reproduce`"""

import math
from typing import Annotated

import typer

from bot.cli.output import JsonFlag
from checks.conditions import DEFAULT_TIMEOUT, MAX_TIMEOUT, Conditions, read_variable

app = typer.Typer()


def _condition(metavar: str, text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        metavar=metavar, help=text, rich_help_panel="Conditions, the same on both sides"
    )
    return option


Runs = Annotated[int | None, _condition("N", "Runs a side, if more than the policy's minimum.")]
Env = Annotated[list[str] | None, _condition("K=V", "Set a variable. Repeatable.")]
Setup = Annotated[str | None, _condition("CMD", "Run this once in each worktree first.")]
Alongside = Annotated[str | None, _condition("CMD", "Run this during each run.")]
Preload = Annotated[str | None, _condition("FILE", "Load this shim before the tests.")]
OrderSeed = Annotated[int | None, _condition("N", "Run in the suite, shuffled anew for each pair.")]
After = Annotated[list[str] | None, _condition("TEST", "Run this test or file first. Repeatable.")]
Twice = Annotated[
    bool,
    typer.Option(
        "--twice",
        help="Execute the test twice in one process.",
        rich_help_panel="Conditions, the same on both sides",
    ),
]
Load = Annotated[int, _condition("N", "Keep N processes busy.")]
Jobs = Annotated[int, _condition("N", "Each run starts N copies at a time, and fails if any does.")]
Timeout = Annotated[float, _condition("S", "Kill a run and all it started after S seconds.")]
Command = Annotated[str | None, _condition("'CMD {junit}'", "For any runner that writes JUnit.")]


@app.command()
def reproduce(
    test: Annotated[str, typer.Option(metavar="ID", help="The test, or a part of its name.")],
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
    suite: Annotated[str, typer.Option(metavar="NAME", help="One of the policy's suites.")] = "",
    runs: Runs = None,
    env: Env = None,
    setup: Setup = None,
    alongside: Alongside = None,
    preload: Preload = None,
    order_seed: OrderSeed = None,
    after: After = None,
    twice: Twice = False,
    load: Load = 0,
    jobs: Jobs = 1,
    timeout: Timeout = DEFAULT_TIMEOUT,
    command: Command = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a test on a fix and on its parent, and say whether the fix is proven."""
    from bot.cli.reproduction import reproduce_here
    from bot.runner.door.local import Typed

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
        jobs=jobs,
        timeout=math.ceil(min(timeout, MAX_TIMEOUT + 1)) if timeout > 0 else 0,
        command=command,
    )
    typed = Typed(
        test=test, suite=suite, fix=fix, parent=parent, causes=cause or [], conditions=conditions
    )
    raise typer.Exit(reproduce_here(typed, as_json))
