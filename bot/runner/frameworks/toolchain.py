"""What the frameworks of one language share."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Protocol

# How most languages mark a file, or a folder, of tests.
USUAL_TEST_FILE = r"[./_](?:test|spec)s?[._]"


class Toolchain(Protocol):
    """A language's runtime: its files, where it is installed, and how it loads a shim."""

    language: str  # in messages
    source_file: re.Pattern[str]  # matches the whole of a path
    test_file: re.Pattern[str]  # is found in the path of a source file that holds tests
    is_compiled: bool = True
    shim_suffixes: tuple[str, ...] = ()
    builtin_shims: Literal["py", "cjs"] | None = None  # which of ours it loads

    def runtime(self) -> str:
        """The version on PATH as a variant names it, such as py3.11. Empty if there is none."""

    def pin(self, env: dict[str, str], root: Path, command: str) -> str:
        """Fixes in `env` whatever it finds by HOME or by folder, as a run has its own of both.

        Gives the command as it has to be spelt on this machine.
        """

    def enter(self, env: dict[str, str], built: Path) -> None:
        """Has it use the HOME and TMPDIR in `env`, and keep what it compiles in a side's folder."""
        return

    def preload(self, shim: Path, env: dict[str, str]) -> None:
        """Loads the shim into every process of a command that is run as it stands."""
        return


def append(env: dict[str, str], name: str, separator: str, value: str) -> None:
    env[name] = separator.join(filter(None, (env.get(name), value)))


def prepend(env: dict[str, str], name: str, separator: str, value: str) -> None:
    env[name] = separator.join(filter(None, (value, env.get(name))))


def version_of(program: str, shape: str, flag: str = "--version") -> str:
    # By its full path: Windows would look beside our own Python before it looks on PATH.
    command = [on_path(os.environ, program) or program, flag]
    try:
        said = subprocess.run(command, capture_output=True, errors="replace").stdout
    except OSError:
        return ""
    return found[0] if (found := re.search(shape, said)) else ""


def on_path(env: Mapping[str, str], program: str) -> str | None:
    return shutil.which(program, path=env.get("PATH"))


def look_past_version_manager(env: dict[str, str], root: Path, question: list[str]) -> list[str]:
    """Puts the real program first on PATH, since pyenv, asdf and the like choose by HOME.

    The question makes the program print its own path. Gives the lines that it printed after that.
    """
    asked = subprocess.run(
        question,
        cwd=root,
        env={**env, "HOME": os.environ.get("HOME", "")},
        capture_output=True,
        text=True,
    )
    real, *rest = asked.stdout.splitlines() or question[:1]
    if Path(real).resolve() != Path(question[0]).resolve():
        prepend(env, "PATH", os.pathsep, str(Path(real).parent))
    return rest
