"""What can be told from the words of a test command."""

import json
import re
import shlex
from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path, PureWindowsPath

from flakewarden.bot.runner.frameworks import FRAMEWORKS
from flakewarden.bot.runner.frameworks.base import Framework

_BY_PROGRAM = {program: one for one in FRAMEWORKS.values() for program in one.programs}
_LAUNCHER = re.compile(
    r"(?:python|pypy)[\d.]*|py|uvx?|poetry|pipenv|pdm|coverage|npx|node|env|timeout|xvfb-run"
)
_SHELLS = ("sh", "bash", "dash", "zsh")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn")
_STOPS_EARLY = re.compile(
    r"--?(?:bail|fail-?fast|exitfirst|stop-on-failure|maxfail|max-failures"
    r"|Dsurefire\.skipAfterFailureCount)(?:=(?:[1-9]\d*|true))?"
)
_SHORT_FOR_STOP = {"mocha": "-b"} | {
    program: one.stop_flag for program, one in _BY_PROGRAM.items() if one.stop_flag
}
_MAX_SCRIPT_DEPTH = 5


def frameworks_in(command: Sequence[str]) -> list[Framework]:
    """The frameworks that a command starts by name. Empty for a script, which may start any."""
    programs = [_program(word) for word in command]
    if programs and (programs[0] in _BY_PROGRAM or _LAUNCHER.fullmatch(programs[0])):
        return [one for one in FRAMEWORKS.values() if not set(one.programs).isdisjoint(programs)]
    return []


def early_stop(command: Sequence[str], folder: Path) -> str | None:
    """Why the command may have left tests out, which a JUnit report would not show."""
    for step in _steps(list(command), folder, _MAX_SCRIPT_DEPTH):
        programs = set(map(_program, step))
        short = {flag for program, flag in _SHORT_FOR_STOP.items() if program in programs}
        for word in step:
            if word in short or _STOPS_EARLY.fullmatch(word):
                return f"{word} may have stopped the run early"
        if programs & {"gradle", "gradlew"} and "--continue" not in step:
            return "Gradle stops at the first task that fails; pass --continue"
        if programs & {"mvn", "mvnw"} and _builds_several_modules(step, folder):
            return "Maven skips modules after one fails; run each on its own, with -pl"
    return None


def step_after_tests(command: Sequence[str], folder: Path) -> str | None:
    """The step of a script that follows the tests, if there is one.

    In `jest && eslint .`, a failing test hides what eslint would have said.
    """
    steps = _steps(list(command), folder, _MAX_SCRIPT_DEPTH)
    for step, following in pairwise(steps):
        through_manager = _program(step[0]) in _PACKAGE_MANAGERS
        if frameworks_in(["npx", *step] if through_manager else step) and "install" not in step:
            return shlex.join(following)
    return None


def _builds_several_modules(step: list[str], folder: Path) -> bool:
    chosen = [value for flag, value in pairwise(step) if flag in ("-pl", "--projects")]
    if chosen:
        return "," in "".join(chosen) or bool({"-am", "--also-make"} & set(step))
    pom = folder / "pom.xml"
    return not pom.is_file() or b"<module>" in pom.read_bytes()


def _program(word: str) -> str:
    return re.sub(r"\.(?:exe|cmd|bat|[cm]?js)$", "", PureWindowsPath(word).name.lower())


def _steps(command: list[str], folder: Path, depth: int) -> list[list[str]]:
    script = _script(command, folder) if depth else None
    if script is None:
        return [command]
    steps = [step for part in _split(script) for step in _steps(part, folder, depth - 1)]
    if steps and "--" in command:  # npm hands these words on to the script
        steps[-1] += command[command.index("--") + 1 :]
    return steps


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
