"""What the commands share in how they answer."""

import json
import shlex
from collections.abc import Sequence
from itertools import pairwise

import click

from flakewarden.checks.text.quoting import json_string

WHAT_A_LOOK_IS = "A look is one try at proving a fix. Each needs more failures than the last."

json_flag = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object and nothing else."
)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def one_line(text: str) -> str:
    return text if text.isprintable() else repr(text)


def command_line(words: Sequence[str]) -> str:
    """The command for a shell. A test's name with a line break is written as a JSON string."""
    return shlex.join(
        json_string(word) if flag in ("--test", "--after") and not word.isprintable() else word
        for flag, word in pairwise(["", *words])
    )
