"""`flakewarden run`: the wrapper around a test command."""

from typing import Annotated

import typer

from bot.cli import job_flags
from bot.runner import job
from bot.runner.context import Flags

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
    suite: job_flags.Suite = "tests",
    variant: job_flags.Variant = None,
    shard: job_flags.Shard = "",
    repo: job_flags.Repo = None,
    branch: job_flags.Branch = None,
    pull: job_flags.Pull = None,
    head: job_flags.Head = None,
    target: job_flags.Target = None,
    ci_url: job_flags.CiUrl = None,
    ci_run: job_flags.CiRun = None,
    attempt: job_flags.Attempt = None,
) -> None:
    """Run tests, upload the results, and apply leases to the exit code."""
    flags = Flags(
        suite, variant, shard, repo, branch, pull, head, target, ci_url, ci_run, attempt
    ).checked()
    raise typer.Exit(job.run(command, report or (), flags))
