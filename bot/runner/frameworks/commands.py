"""What the first words of a test command say that it starts."""

import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile
from pathlib import PureWindowsPath

from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.bot.runner.frameworks.base import Framework

_FIRST_WORDS = {program for one in FRAMEWORKS.values() for program in one.programs}
# These start the one program that follows them, and exit as it does.
_LAUNCHER = re.compile(
    r"(?:python|pypy)[\d.]*|py|uvx?|poetry|pipenv|pdm|coverage|npx|node|env|timeout|xvfb-run|c8|nyc"
    r"|bundle|cargo|(?:npm|pnpm|yarn) exec"
)
_LAUNCHERS_OWN = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?|run|exec")
_SETTING = re.compile(r"(?!PATH=)\w+=.*", re.DOTALL)  # `env` finds its program by that one
# These run steps that they read from somewhere else.
_PACKAGE_SCRIPTS = re.compile(
    r"npm|pnpm|yarn|bun|run-[sp]|npm-run-all2?|concurrently|turbo|nx|lerna"
)
_RUNS_STEPS = re.compile(
    rf"{_PACKAGE_SCRIPTS.pattern}|(?:ba|da|z|k|fi)?sh|cmd|pwsh|powershell"
    r"|g?make|just|task|mise|tox|nox|hatch|poe|invoke|rake|composer|xargs"
)
_SCRIPT_FILE = re.compile(r".+\.(?:(?:ba)?sh|ps1|py|rb|[cm]?[jt]s)")
_INTERPRETER = re.compile(r"(?:python|pypy)[\d.]*t?|node(?:js)?")
_RUNS_NO_TESTS = {
    *("--version", "-V", "--help", "-h", "--collect-only", "--co", "--fixtures", "--markers"),
    *("--listTests", "--showConfig", "--clearCache", "--list", "list", "install"),
}


def frameworks_in(command: Sequence[str]) -> list[Framework]:
    """The frameworks that a command starts by name. Empty for a script, which may start any."""
    programs = [_program(word) for word in command]
    if not programs or script_in(command):
        return []
    if programs[0] in _FIRST_WORDS or _launched(programs):
        return [one for one in FRAMEWORKS.values() if one.started_by(programs)]
    return []


def framework_running_as(arguments: Sequence[str]) -> Framework | None:
    """The framework whose tests a process runs, by its arguments. A launcher is not yet one."""
    if not arguments or not _RUNS_NO_TESTS.isdisjoint(arguments):
        return None
    if _INTERPRETER.fullmatch(_program(arguments[0])):
        modules = [at + 1 for at, word in enumerate(arguments) if word == "-m"]
        scripts = [at for at, word in enumerate(arguments) if at and not word.startswith("-")]
        starts = [*scripts[:1], *modules]
    else:
        starts = [0]
    for word in (arguments[at] for at in starts if at < len(arguments)):
        name = _program(word).strip("()")  # vitest renames itself to `node (vitest)`
        if found := next((one for one in FRAMEWORKS.values() if name in one.programs), None):
            return found
    return None


def script_in(command: Sequence[str]) -> str | None:
    """The word by which a command runs a script, whose exit code may be any step's."""
    if not command:
        return None
    if launcher := _launched([_program(word) for word in command[:2]]):
        rest = command[launcher:]
        if "--test" in takewhile(_LAUNCHERS_OWN.fullmatch, rest):  # node's, which is given files
            return None
        return script_in(list(dropwhile(_LAUNCHERS_OWN.fullmatch, rest)))
    program = _program(command[0])
    is_script = _RUNS_STEPS.fullmatch(program) or _SCRIPT_FILE.fullmatch(command[0])
    return command[0] if is_script and program not in _FIRST_WORDS else None


def without_env(command: Sequence[str]) -> tuple[dict[str, str], Sequence[str]]:
    """The variables that a leading `env` sets, and the rest. Our hooks must be added to those."""
    settings = list(takewhile(_SETTING.fullmatch, command[1:])) if command[0] == "env" else []
    rest = command[1 + len(settings) :]
    if not (settings and rest) or any("=" in word for word in rest[:1]):
        return {}, command
    return dict(setting.split("=", 1) for setting in settings), rest


def may_end_its_steps(command: Sequence[str]) -> bool:
    """Whether it may run steps side by side, and kill the others when one fails."""
    return bool(_PACKAGE_SCRIPTS.fullmatch(_program(script_in(command) or "")))


def _launched(programs: Sequence[str]) -> int:
    """How many of the first words name a launcher."""
    counts = range(min(len(programs), 2), 0, -1)
    return next((n for n in counts if _LAUNCHER.fullmatch(" ".join(programs[:n]))), 0)


def _program(word: str) -> str:
    return re.sub(r"\.(?:exe|cmd|bat|[cm]?js)$", "", PureWindowsPath(word).name.lower())
