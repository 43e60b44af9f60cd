"""`flakewarden rehearse`: the App on this checkout, with a stand-in for GitHub."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from flakewarden.bot.cli import ci_flags
from flakewarden.bot.cli.sections import Sectioned
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.checks.errors import BadInput

if TYPE_CHECKING:
    from flakewarden.bot.demo.rehearsal import Rehearsal


@click.command(cls=Sectioned, context_settings={"allow_interspersed_args": False})
@ci_flags.command
@click.option(
    "--setup",
    default="",
    metavar="CMD",
    help="Run this first in each CI job's fresh checkout, such as `npm ci`.",
)
def rehearse(command: tuple[str, ...], setup: str) -> None:
    """Try the App on a copy of HEAD, with a stand-in for GitHub on this machine.

    You type what you would do on GitHub, a line at a time. Nothing is kept, and the checkout stays
    as it is.
    """
    from flakewarden.bot.demo.rehearsal import HELP, open_rehearsal

    checkout = Checkout.around(Path.cwd())
    with (
        tempfile.TemporaryDirectory(prefix="flakewarden-rehearsal-") as folder,
        open_rehearsal(Path(folder), checkout, command, setup) as rehearsal,
    ):
        print("The App is running, and your HEAD is the branch main of a stand-in for GitHub.")
        print(f"Its pages are at {rehearsal.pages}. Links to github.test lead nowhere.\n\n{HELP}")
        for line in _typed(rehearsal):
            try:
                rehearsal.do(line)
            except BadInput as error:
                print(f"Not done: {error}.")


def _typed(rehearsal: "Rehearsal") -> Iterator[str]:
    while True:
        try:
            line = input(f"\n{rehearsal.prompt}").strip()
        except EOFError:
            line = "quit"
        if not sys.stdin.isatty():
            print(line, flush=True)
        if line == "quit":
            return
        if line:
            yield line
