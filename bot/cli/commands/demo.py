"""`flakewarden demo`: the whole story, on this machine."""

import shutil
import tempfile
from pathlib import Path

import click

from flakewarden.bot.cli.output import json_flag, print_json


@click.command()
@json_flag
@click.option("--keep", is_flag=True, help="Keep its repository and database.")
def demo(as_json: bool, keep: bool) -> None:
    """Tell the whole story on this machine: the real App and pytest, and a stand-in for GitHub."""
    from flakewarden.bot.demo.chapters import tell

    folder = Path(tempfile.mkdtemp(prefix="flakewarden-demo-"))
    try:
        steps = tell(folder, quiet=as_json)
    finally:
        if keep:
            click.echo(f"\nIts files are in {folder}", err=True)
        else:
            shutil.rmtree(folder, ignore_errors=True)
    if as_json:
        print_json({"steps": steps})
