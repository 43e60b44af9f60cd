"""The `flakewarden` entry point."""

import pkgutil
import sys
from importlib import import_module
from io import TextIOWrapper

import typer

from flakewarden.bot.cli import commands
from flakewarden.checks.errors import BadInput

HELP = "Keeps a flaky test red until a fix is reproduced or a person owns it."


def build(arguments: list[str]) -> typer.Typer:
    """Loads only the command that is called, since `run` sits in front of every test job."""
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help=HELP)(_options)
    for name in [name for name in names if [name] == arguments[:1]] or names:
        app.add_typer(import_module(f"{commands.__name__}.{name}").app)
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
