"""`flakewarden restore`: run on the App's host, with its settings."""

from pathlib import Path
from typing import Annotated

import typer

from flakewarden.bot.cli.output import JsonFlag, print_json

app = typer.Typer()


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="Made by `backup`.")], as_json: JsonFlag = False
) -> None:
    """Fill an empty store, SQLite or PostgreSQL, from a backup. Start the App afterwards."""
    from flakewarden.bot.server import stores
    from flakewarden.bot.settings import Settings

    copied = stores.restore(Settings.load(), file.expanduser())
    if as_json:
        print_json(vars(copied))
    else:
        print(f"Restored {file}. Failures: {copied.failures}. Unfinished jobs: {copied.jobs}.")
