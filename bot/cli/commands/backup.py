"""`flakewarden backup`: run on the App's host, with its settings."""

from pathlib import Path
from typing import Annotated

import typer

from flakewarden.bot.cli.output import JsonFlag, print_json

app = typer.Typer()


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new file.")], as_json: JsonFlag = False
) -> None:
    """Copy the ledger and the unfinished jobs to one file. The App may keep running."""
    from flakewarden.bot.server.stores import back_up
    from flakewarden.bot.settings import Settings

    copied = back_up(Settings.load(), file.expanduser())
    if as_json:
        print_json(vars(copied))
    else:
        print(f"Wrote {file}. Failures: {copied.failures}. Unfinished jobs: {copied.jobs}.")
