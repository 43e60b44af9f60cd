"""`flakewarden restore`: run on the App's host, with its settings."""

from pathlib import Path

import click

from flakewarden.bot.cli.output import json_flag, print_json


@click.command()
@click.argument("file", type=click.Path(path_type=Path), help="Made by `backup`.")
@json_flag
def restore(file: Path, as_json: bool) -> None:
    """Fill an empty store, SQLite or PostgreSQL, from a backup. Start the App afterwards."""
    from flakewarden.bot.server import stores
    from flakewarden.bot.settings import Settings

    copied = stores.restore(Settings.load(), file.expanduser())
    if as_json:
        print_json(vars(copied))
    else:
        print(f"Restored {file}. Failures: {copied.failures}. Unfinished jobs: {copied.jobs}.")
