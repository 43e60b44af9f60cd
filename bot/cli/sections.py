"""Headings in `--help`, for commands with many options."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import click

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


class InSection(click.Option):
    """An option that is listed under a heading of its own."""

    def __init__(self, *names: Any, section: str, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.section = section


class Sectioned(click.Command):
    """A command whose help lists each option under its heading."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (row := option.get_help_record(ctx)):
                heading = option.section if isinstance(option, InSection) else "Options"
                sections.setdefault(heading, []).append(row)
        write_sections(formatter, sections)


def write_sections(
    formatter: click.HelpFormatter, sections: dict[str, list[tuple[str, str]]]
) -> None:
    for heading, rows in sections.items():
        with formatter.section(heading):
            formatter.write_dl(rows)


def stacked(*options: Decorator) -> Decorator:
    """One decorator that gives a command these flags, in this order."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)
