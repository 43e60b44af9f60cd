"""What the first words of a test command say that it starts."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.bot.runner.frameworks.base import Framework

_FIRST_WORDS = {program for one in FRAMEWORKS.values() for program in one.programs}
# These start the one program that follows them, and exit as it does.
_LAUNCHER = re.compile(
    r"(?:python|pypy)[\d.]*|py|uvx?|poetry|pipenv|pdm|coverage|npx|node|env|timeout|xvfb-run|c8|nyc"
    r"|bundle|cargo|(?:npm|pnpm|yarn) exec"
)
# These run steps that they read from somewhere else.
_RUNS_STEPS = re.compile(
    r"(?:ba|da|z|k|fi)?sh|cmd|pwsh|powershell|npm|pnpm|yarn|bun|run-[sp]|npm-run-all2?|concurrently"
    r"|turbo|nx|lerna|g?make|just|task|mise|tox|nox|hatch|poe|invoke|rake|composer|xargs"
    r"|.+\.(?:(?:ba)?sh|ps1)"
)


def frameworks_in(command: Sequence[str]) -> list[Framework]:
    """The frameworks that a command starts by name. Empty for a script, which may start any."""
    programs = [_program(word) for word in command]
    if not programs or script_in(command):
        return []
    if programs[0] in _FIRST_WORDS or _launched(programs):
        return [one for one in FRAMEWORKS.values() if one.started_by(programs)]
    return []


def script_in(command: Sequence[str]) -> str | None:
    """The word by which a command runs a script, whose exit code may be any step's."""
    programs = [_program(word) for word in command]
    skipped = _launched(programs)
    # After a launcher come its own flags and values, and then the program.
    for word, program in list(zip(command, programs, strict=True))[
        skipped : None if skipped else 1
    ]:
        if program in _FIRST_WORDS:
            break
        if _RUNS_STEPS.fullmatch(program):
            return word
    return None


def _launched(programs: Sequence[str]) -> int:
    """How many of the first words name a launcher."""
    return next((n for n in (2, 1) if _LAUNCHER.fullmatch(" ".join(programs[:n]))), 0)


def _program(word: str) -> str:
    return re.sub(r"\.(?:exe|cmd|bat|[cm]?js)$", "", PureWindowsPath(word).name.lower())
