"""`flakewarden work`: does one of the App's jobs on the runner."""

import sys

import click


@click.command()
@click.option("--job", required=True, metavar="ID", help="As the App dispatched it.")
def work(job: str) -> None:
    """Do a job for the App. The runner workflow calls this."""
    from flakewarden.bot.runner.jobs.work import work_on

    sys.exit(work_on(job.strip()))
