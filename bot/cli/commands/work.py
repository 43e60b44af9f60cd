"""`flakewarden work`: does one of the App's jobs on the runner."""

from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def work(job: Annotated[str, typer.Option(metavar="ID", help="As the App dispatched it.")]) -> None:
    """Do a job for the App. The runner workflow calls this."""
    from flakewarden.bot.runner.jobs.work import work_on

    raise typer.Exit(work_on(job.strip()))
