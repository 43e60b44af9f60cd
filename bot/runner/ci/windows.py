"""What it takes to start a command on Windows as a shell would, and to read its exit code."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from flakewarden.checks.errors import BadInput

_BATCH = (".bat", ".cmd")
_PROGRAMS = (".com", ".exe", *_BATCH)
# cmd.exe has no escape for a percent sign. One before an empty expansion starts no variable.
_PERCENT = "%%cd:~,%"
_PLAIN_WORD = re.compile(r"[\w#$*+\-./:?@\\]+", re.ASCII)
# The statuses of a process that Windows ended, and what a shell gives for the like signal.
_AS_SIGNALLED = {
    0xC0000005: 139,  # an access violation
    0xC000001D: 132,  # an illegal instruction
    0xC0000094: 136,  # a division by zero
    0xC00000FD: 139,  # a stack overflow
    0xC000013A: 130,  # Ctrl-C
    0xC0000374: 134,  # a corrupt heap
    0xC0000409: 134,  # abort()
}


def in_one_byte(exit_code: int) -> int:
    """An exit code of 32 bits, signed or not, as one from 0 to 255.

    Its last byte would not do: that makes 256 a success, and 257 a failed test.
    """
    return exit_code if 0 <= exit_code <= 255 else _AS_SIGNALLED.get(exit_code % 2**32, 255)


def as_spelt(environ: Mapping[str, str]) -> dict[str, str]:
    """The variables under the names that we were given, which Python has put in capitals.

    Git Bash tells `db_url` from `DB_URL`, and so does the search for a workflow's secrets.
    """
    given: dict[str, str] = {}
    if sys.platform == "win32":
        import nt

        given = {name.upper(): name for name in nt.environ}
    return {given.get(name, name): value for name, value in environ.items()}


def start_of(
    command: Sequence[str], environ: Mapping[str, str]
) -> tuple[str | None, str | Sequence[str], dict[str, str]]:
    """The program, the arguments and the variables with which to start a command."""
    program = _find(command[0], environ.get("PATH", ""))
    if not (program and program.lower().endswith(_BATCH)):
        return program, command, as_spelt(environ)
    # Only cmd.exe runs npm.cmd and its like, and it would act on `|`, `&` or `%` in an argument.
    words = " ".join(map(_for_cmd, (program, *command[1:])))
    shell = environ.get("COMSPEC") or _find("cmd", environ.get("PATH", ""))
    return shell, f'cmd.exe /d /e:on /v:off /s /c "{words}"', as_spelt(environ)


def _find(word: str, path: str) -> str | None:
    """`shutil.which` may give the shell script beside `mvnw.cmd`, which Windows cannot start."""
    names = [word] if word.lower().endswith(_PROGRAMS) else [word + one for one in _PROGRAMS]
    folders = [] if re.search(r"[/\\]", word) else path.split(os.pathsep)
    files = (Path(folder.strip('"'), name) for folder in (*folders, ".") for name in names)
    # Path.is_file raises on a folder that may not be read.
    return next((str(file.absolute()) for file in files if os.path.isfile(file)), None)  # noqa: PTH113


def _for_cmd(word: str) -> str:
    """A word that cmd.exe leaves alone, and that a program behind `%*` reads as it was."""
    if _PLAIN_WORD.fullmatch(word):
        return word
    if "\n" in word or "\r" in word:
        raise BadInput(f"a batch file cannot be given {word!r}; take out the line break")
    doubled = re.sub(r'\\+(?="|\Z)', r"\g<0>\g<0>", word).replace('"', '""')
    return f'"{doubled.replace("%", _PERCENT)}"'
