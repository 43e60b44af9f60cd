"""`flakewarden run`: the wrapper around a test command."""

from typing import Annotated

import typer

from flakewarden.bot.cli import ci_flags
from flakewarden.bot.runner.ci import wrapping
from flakewarden.bot.runner.context import Flags

app = typer.Typer()


@app.command(context_settings={"allow_interspersed_args": False})
def run(
    command: Annotated[
        list[str], typer.Argument(metavar="-- COMMAND...", help="The test command.")
    ],
    report: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="JUnit XML that the command writes. May be repeated."),
    ] = None,
    suite: ci_flags.Suite = "tests",
    variant: ci_flags.Variant = None,
    shard: ci_flags.Shard = "",
    repo: ci_flags.Repo = None,
    branch: ci_flags.Branch = None,
    pull: ci_flags.Pull = None,
    head: ci_flags.Head = None,
    target: ci_flags.Target = None,
    ci_url: ci_flags.CiUrl = None,
    ci_run: ci_flags.CiRun = None,
    attempt: ci_flags.Attempt = None,
) -> None:
    """Run tests, upload the results, and apply leases to the exit code."""
    flags = Flags(
        suite, variant, shard, repo, branch, pull, head, target, ci_url, ci_run, attempt
    ).checked()
    raise typer.Exit(wrapping.run(command, report or (), flags))
