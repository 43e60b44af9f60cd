"""`flakewarden upload`: what `run` does after the tests, as a step of its own."""

from typing import Annotated

import typer

from bot.cli import job_flags
from bot.runner import job
from bot.runner.context import Flags

app = typer.Typer()


@app.command()
def upload(
    reports: Annotated[
        list[str], typer.Argument(metavar="REPORT...", help="JUnit XML files, folders or globs.")
    ],
    exit_code: Annotated[int, typer.Option(min=0, max=255, help="The test command's exit code.")],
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
    """Upload JUnit reports, and apply leases to the given exit code."""
    flags = Flags(
        suite, variant, shard, repo, branch, pull, head, target, ci_url, ci_run, attempt
    ).checked()
    raise typer.Exit(job.upload(reports, exit_code, flags))
