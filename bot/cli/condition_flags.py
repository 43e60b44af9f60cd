"""The flags that `reproduce`, `measure` and `diagnose` share."""

import math
from typing import Annotated

import typer

from flakewarden.checks.attempts.conditions import MAX_TIMEOUT

_PANEL = "Conditions"


def _condition(metavar: str, text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        metavar=metavar, help=text, rich_help_panel=_PANEL
    )
    return option


Test = Annotated[str, typer.Option(metavar="ID", help="The test, or a part of its name.")]
Suite = Annotated[str, typer.Option(metavar="NAME", help="One of the policy's suites.")]
Rev = Annotated[str, typer.Option("--rev", metavar="REV", help="The commit to run.")]

Env = Annotated[list[str] | None, _condition("K=V", "Set a variable. Repeatable.")]
Setup = Annotated[str | None, _condition("CMD", "Run this once in each worktree first.")]
Alongside = Annotated[str | None, _condition("CMD", "Run this during each run.")]
Preload = Annotated[
    str | None, _condition("FILE", "Load this shim, or builtin:NAME, before the tests.")
]
OrderSeed = Annotated[int | None, _condition("N", "Run in the suite, shuffled anew each time.")]
After = Annotated[list[str] | None, _condition("TEST", "Run this test or file first. Repeatable.")]
Twice = Annotated[
    bool,
    typer.Option("--twice", help="Execute the test twice in one process.", rich_help_panel=_PANEL),
]
Load = Annotated[int, _condition("N", "Keep N processes busy.")]
Copies = Annotated[int, _condition("N", "Each run starts N copies at once, and fails if any does.")]
Jobs = Annotated[int, _condition("N", "Make N runs at a time, each in its own worktree.")]
Timeout = Annotated[float, _condition("S", "Kill a run and all it started after S seconds.")]
Command = Annotated[str | None, _condition("'CMD {junit}'", "For any runner that writes JUnit.")]


def whole_seconds(seconds: float) -> int:
    """Seconds, rounded up. What is out of range, NaN included, stays out of range."""
    return math.ceil(min(seconds, MAX_TIMEOUT + 1)) if seconds > 0 else 0
