"""`flakewarden upload`: what `run` does after the tests, as a step of its own."""

from typing import Annotated

import typer

from flakewarden.bot.cli import ci_flags
from flakewarden.bot.runner.ci import wrapping
from flakewarden.bot.runner.context import Flags

app = typer.Typer()


@app.command()
def upload(
    reports: Annotated[
        list[str], typer.Argument(metavar="REPORT...", help="JUnit XML files, folders or globs.")
    ],
    exit_code: Annotated[int, typer.Option(min=0, max=255, help="The test command's exit code.")],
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
    """Upload JUnit reports, and apply leases to the given exit code."""
    flags = Flags(
        suite, variant, shard, repo, branch, pull, head, target, ci_url, ci_run, attempt
    ).checked()
    raise typer.Exit(wrapping.upload(reports, exit_code, flags))
