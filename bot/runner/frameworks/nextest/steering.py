"""The shell commands that build a side once, and run its tests without Cargo."""

import re
import shlex
from pathlib import Path

from flakewarden.bot.runner.frameworks.base import Launch, Side
from flakewarden.bot.runner.frameworks.nextest.arguments import (
    BUILDING,
    FINDING,
    REPEATING,
    RUNNING,
    SELECTING,
    STOPPING,
    Arguments,
)
from flakewarden.bot.runner.frameworks.nextest.config import Config, reporting_to, write_table
from flakewarden.bot.runner.frameworks.nextest.listing import AS_JSON, read_listing
from flakewarden.bot.runner.frameworks.nextest.selection import following
from flakewarden.checks.errors import BadInput

# A word with its quotes, so that the shell still expands what the policy's command has in it.
_WORD = re.compile(r"""(?>\$\([^()]*+\)|[^\s'"\\]|\\.|'[^']*+'|"(?>\\.|[^"\\])*+")++""", re.DOTALL)
_OPERATOR = re.compile(r"\d?[<>|&;]|[^'\"]*;$")
_HOST = "\"$(rustc -vV | sed -n 's/^host: //p')\""


def build(side: Side) -> str:
    arguments = _as_typed(side).without({*RUNNING, "--target-dir"})
    everything = arguments.without(SELECTING)
    graph = "metadata", "--format-version=1", "--all-features", "--filter-platform", _HOST
    steps = {
        "binaries": everything.command("list", "--list-type=binaries-only", *AS_JSON),
        "cargo": [*arguments.cargo, *graph, *arguments.only(FINDING)],
        "tests": everything.without(BUILDING).command("list", *_reusing(side), *AS_JSON),
    }
    # Each in a shell of its own, as the command may begin with `cd`.
    return " && ".join(
        f"({' '.join(words)}) >{_quoted(side.built / f'{name}.json')}"
        for name, words in steps.items()
    )


def command_line(launch: Launch) -> str:
    side = launch.side
    arguments = _as_typed(side).without({*BUILDING, *STOPPING, *REPEATING, "--config-file"})
    # A copy, since the project's own settings would outrank a tool's.
    config = launch.output / f"nextest-{launch.junit.stem}.toml"
    listing = read_listing((side.built / "tests.json").read_bytes()) or []
    write_table(config, following(launch, listing, reporting_to(_config(side).own, launch.junit)))
    added = ["--config-file", str(config), "--no-fail-fast", "--retries=0"]
    if not launch.in_suite:
        arguments = arguments.without(SELECTING)
    if launch.one_process:  # each test has its own, so this is the nearest to it
        arguments = arguments.without({"--test-threads"})
        added.append("--test-threads=1")
    return " ".join(arguments.command("run", *_reusing(side), *map(shlex.quote, added)))


def _as_typed(side: Side) -> Arguments:
    """The side's command, in words that still have their quotes."""
    arguments = Arguments.parse(_WORD.findall(side.command.replace("\\\n", " ")))
    after = arguments.command("run")[len(arguments.start) :] if arguments else []
    if not arguments or not arguments.is_direct or any(map(_OPERATOR.match, after)):
        raise BadInput(
            f"to be steered, the suite's command must end in `cargo nextest run` and its arguments,"
            f" and it is `{side.command}`; or give a command that copies its report to {{junit}}"
        )
    return arguments


def _config(side: Side) -> Config:
    words = shlex.split(side.command)
    folder = side.folder / words[1] if words[0] == "cd" else side.folder
    return Config(Arguments.parse(words) or _as_typed(side), folder, {})


def _quoted(path: Path) -> str:
    return shlex.quote(str(path))


def _reusing(side: Side) -> list[str]:
    binaries, cargo = (_quoted(side.built / name) for name in ("binaries.json", "cargo.json"))
    return ["--binaries-metadata", binaries, "--cargo-metadata", cargo]
