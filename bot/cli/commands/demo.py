"""`flakewarden demo`: the whole story, on this machine."""

import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from flakewarden.bot.cli.output import JsonFlag, print_json

app = typer.Typer()


@app.command()
def demo(
    as_json: JsonFlag = False,
    keep: Annotated[bool, typer.Option("--keep", help="Keep its repository and ledger.")] = False,
) -> None:
    """Tell the whole story on this machine: the real App and pytest, and a stand-in for GitHub."""
    from flakewarden.bot.demo.chapters import tell

    folder = Path(tempfile.mkdtemp(prefix="flakewarden-demo-"))
    try:
        steps = tell(folder, quiet=as_json)
    finally:
        if keep:
            typer.echo(f"\nIts files are in {folder}", err=True)
        else:
            shutil.rmtree(folder, ignore_errors=True)
    if as_json:
        print_json({"steps": steps})
