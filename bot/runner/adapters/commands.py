"""What can be told from the words of a test command."""

import json
import re
import shlex
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path, PureWindowsPath

_RUNNERS = {name: name for name in ("pytest", "jest", "vitest", "playwright")} | {
    "py.test": "pytest"
}
_LAUNCHER = re.compile(r"(?:python|pypy)[\d.]*|py|uvx?|poetry|pipenv|pdm|coverage|npx|node|env")
_SHELLS = ("sh", "bash", "dash", "zsh")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn")
_STOPS_EARLY = re.compile(r"--?(?:bail|fail-?fast|exitfirst|stop-on-failure|maxfail)(?:=[1-9]\d*)?")
_MAX_SCRIPT_DEPTH = 5


def runners_in(command: Sequence[str]) -> set[str]:
    """The runners that a command starts by name. Empty for a script, which may start any."""
    programs = [_program(word) for word in command]
    if programs and (programs[0] in _RUNNERS or _LAUNCHER.fullmatch(programs[0])):
        return {_RUNNERS[program] for program in programs if program in _RUNNERS}
    return set()


def early_stop_flag(command: Sequence[str]) -> str | None:
    """For a runner without a hook, whose report does not show that tests were left out."""
    flags = [word for word in command if _STOPS_EARLY.fullmatch(word)]
    if "-x" in command and "pytest" in map(_program, command):
        return "-x"
    return flags[0] if flags else None


def step_after_tests(command: Sequence[str], folder: Path) -> str | None:
    """In `jest && eslint .`, a failing test hides what eslint would have said."""
    steps = _steps(list(command), folder, _MAX_SCRIPT_DEPTH)
    for at, step in enumerate(steps[:-1]):
        if runners_in(step) and "install" not in step:
            return shlex.join(steps[at + 1])
    return None


def _program(word: str) -> str:
    return re.sub(r"\.(?:exe|cmd|[cm]?js)$", "", PureWindowsPath(word).name.lower())


def _steps(command: list[str], folder: Path, depth: int) -> list[list[str]]:
    script = _script(command, folder) if depth else None
    if script is None:
        return [command]
    return [step for part in _split(script) for step in _steps(part, folder, depth - 1)]


def _script(command: list[str], folder: Path) -> str | None:
    program, words = _program(command[0]), [word for word in command[1:] if word[:1] != "-"]
    try:
        if program in _SHELLS and words:
            inline = any(re.fullmatch(r"-[a-z]*c[a-z]*", word) for word in command)
            text = next(word for word in words if word != "pipefail")
            return text if inline else (folder / text).read_text(errors="replace")
        if program.endswith(".sh"):
            return (folder / command[0]).read_text(errors="replace")
        if program in _PACKAGE_MANAGERS:
            scripts = json.loads((folder / "package.json").read_bytes())["scripts"]
            name = next(word for word in words if word not in ("run", "run-script"))
            name = "test" if name == "t" else name
            return f"{scripts[name]}\n{scripts.get(f'post{name}', '')}"
    except (OSError, ValueError, LookupError, TypeError, StopIteration):
        pass  # not a script that we can see
    return None


def _split(script: str) -> list[list[str]]:
    """The simple commands of a shell script, without the variables set in front of them."""
    text = re.sub(r"(?m)(?:^|\s)#.*", "", script.replace("\\\n", " "))
    lexer = shlex.shlex(text, posix=True, punctuation_chars=";&|\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        words = list(lexer)
    except ValueError:
        return []
    parts = groupby(words, lambda word: bool(re.fullmatch(r"(?:&&|\|\||[;\n])+", word)))
    ignored = re.compile(r"\w+=.*|exec|time|cross-env|then|else|do|fi|done|esac|[{}]")
    steps = (
        [w for w in part if not ignored.fullmatch(w)] for between, part in parts if not between
    )
    return [step for step in steps if step]
