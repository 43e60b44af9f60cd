"""The `flakewarden` entry point."""

import atexit
import gc
import os
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

from flakewarden.bot.cli.catalog import COMMANDS
from flakewarden.bot.cli.sections import write_sections
from flakewarden.checks.errors import BadInput


class _Catalog(click.Group):
    """Loads only the command that is called.

    `run` sits in front of every test job, and another command's extra may be missing.
    """

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            raise click.NoSuchCommand(cmd_name, possibilities=list(COMMANDS), ctx=ctx)
        if COMMANDS[cmd_name].needs_posix and sys.platform == "win32":
            raise BadInput(f"`{cmd_name}` does not work on Windows. Use Linux, macOS or WSL.")
        if extra := COMMANDS[cmd_name].extra:
            from flakewarden.bot.cli.extras import require

            require(extra, cmd_name)
        module = import_module(f"flakewarden.bot.cli.commands.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for name, (extra, summary, _) in COMMANDS.items():
            heading = f"With the extra [{extra}]" if extra else "Commands"
            sections.setdefault(heading, []).append((name, summary))
        write_sections(formatter, sections)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(130)  # click would exit 1, which here means red


_HELP = {"show_default": True, "max_content_width": 100, "help_option_names": ["-h", "--help"]}


@click.group(cls=_Catalog, context_settings=_HELP)
@click.version_option(
    package_name="flakewarden", message="flakewarden %(version)s", help="Print the version."
)
def cli() -> None:
    """Keeps a flaky test red until a fix is proven or a person owns it."""


def main() -> None:
    # Or a third of a command's start and end goes to the collector's walks over its modules.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            # A job's log is read as UTF-8, but Windows gives a pipe its legacy code page.
            is_chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="backslashreplace")
    try:
        # On Windows click would expand globs, `~` and variables, in the test command too.
        cli(prog_name="flakewarden", windows_expand_args=False)
    except BadInput as error:
        print(f"flakewarden: {error}", file=sys.stderr)
        sys.exit(2)
