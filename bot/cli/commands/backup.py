"""`flakewarden backup`: run on the App's host, with its settings."""

from pathlib import Path

import click

from flakewarden.bot.cli.output import json_flag, print_json


@click.command()
@click.argument("file", type=click.Path(path_type=Path), help="A new file.")
@json_flag
def backup(file: Path, as_json: bool) -> None:
    """Copy the ledger and the unfinished jobs to one file. The App may keep running."""
    from flakewarden.bot.server.stores import back_up
    from flakewarden.bot.settings import Settings

    copied = back_up(Settings.load(), file.expanduser())
    if as_json:
        print_json(vars(copied))
    else:
        print(f"Wrote {file}. Failures: {copied.failures}. Unfinished jobs: {copied.jobs}.")
