"""The `flakewarden` entry point."""

import sys
from importlib import import_module
from io import TextIOWrapper

import typer

from flakewarden.bot.cli.catalog import COMMANDS
from flakewarden.checks.errors import BadInput

HELP = "Keeps a flaky test red until a fix is reproduced or a person owns it."


def build(arguments: list[str]) -> typer.Typer:
    """The command line, in which only the command that is called is loaded.

    `run` sits in front of every test job, and another command's extra may be missing.
    """
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help=HELP)(_options)
    called = next((word for word in arguments if not word.startswith("-")), None)
    if called in COMMANDS:
        app.add_typer(_load(called))
    else:
        for name, (extra, summary) in COMMANDS.items():
            panel = f"With the extra `{extra}`" if extra else "Commands"
            app.command(name, help=summary, rich_help_panel=panel)(lambda: None)
    return app


def _load(name: str) -> typer.Typer:
    if extra := COMMANDS[name].extra:
        from flakewarden.bot.cli.extras import require

        require(extra, name)
    app: typer.Typer = import_module(f"flakewarden.bot.cli.commands.{name}").app
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"flakewarden {version('flakewarden')}")
        raise typer.Exit


def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # a test's name may hold what the terminal cannot
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build(sys.argv[1:])(prog_name="flakewarden")
    except BadInput as error:
        print(f"flakewarden: {error}", file=sys.stderr)
        sys.exit(2)
