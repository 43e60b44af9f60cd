"""The secrets of the job or the terminal that this process runs in."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import pairwise, product
from pathlib import Path
from string import Template

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.checks.errors import BadInput
from flakewarden.checks.redaction import Redactor, credentials_in, names_credential, unexplained_in

# GitHub's runner writes each `run:` step to such a file, with its expressions filled in.
_STEP_SCRIPT = "????????-????-????-????-????????????*"
_LARGEST_FILE = 2**16  # GitHub takes no secret over 48 KB
_FLAG = re.compile(r"--?([\w.-]+)")


def redactor_for(
    root: Path, environ: Mapping[str, str], passed: Iterable[tuple[str, str]] = ()
) -> Redactor:
    """The redactor for a checkout's tests.

    `passed` are values that they get by name besides the environment.
    """
    passed = list(passed)
    secrets = [
        *credentials_in(environ),
        *(s for one in passed for s in credentials_in(dict([one]))),
    ]
    plain, written = set[str](), set[str]()
    github = root / ".github"
    if files := [*_read(github, "workflows/*.y*ml"), *_read(github, "actions/**/action.y*ml")]:
        from flakewarden.checks.redaction.workflows import Workflows

        workflows, temp = Workflows(files), environ.get("RUNNER_TEMP")
        scripts = _read(Path(temp), _STEP_SCRIPT) if temp else ()
        texts = (script.decode(errors="replace") for script in scripts)
        secrets += workflows.secrets_in({**environ, **dict(passed)}, texts)
        plain, written = workflows.plain(), workflows.written_files()
    doubtful = []
    if environ.get("GITHUB_ACTIONS"):
        paths = (Template(path).safe_substitute(environ) for path in written)
        doubtful = [*unexplained_in(environ, plain), *_contents(root, paths)]
    return Redactor(secrets, doubtful, cache(partial(_is_committed, root)))


def named_in(command: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The credentials in a command line: `--name value`, `--name=value` or `NAME=value`."""
    flag = ""
    for word in _words(command):
        name, equals, value = word.lstrip("-").partition("=")
        if equals and names_credential(name):
            yield name, value
        elif names_credential(flag) and not word.startswith("-"):
            yield flag, word
        flag = found[1] if (found := _FLAG.fullmatch(word)) else ""


def _words(command: Iterable[str]) -> Iterator[str]:
    """Its words, with a script that follows `-c` split as a shell would."""
    for before, word in pairwise(["", *command]):
        if before != "-c":
            yield word
        else:
            script = shlex.shlex(word.replace("\\\n", ""), posix=True, punctuation_chars=True)
            script.whitespace_split = True
            with suppress(ValueError):  # a quote that is never closed
                yield from script


def _read(folder: Path, pattern: str) -> Iterator[bytes]:
    for path in folder.glob(pattern):
        with suppress(OSError):
            yield path.read_bytes()


def _contents(root: Path, paths: Iterable[str]) -> Iterator[str]:
    """A step may have run in the checkout's root, or in the same folder as this one."""
    for path, base in product(paths, {root, Path.cwd()}):
        with suppress(OSError, ValueError, RuntimeError):  # the last for an unknown `~user`
            file = base / Path(path).expanduser()
            if file.is_file() and file.stat().st_size <= _LARGEST_FILE:
                yield file.read_text("utf-8-sig")


def _is_committed(root: Path, value: str) -> bool:
    """Whether a committed file holds the value.

    Then whoever may read the App's pages can read it already.
    """
    if not value.isprintable():
        return False
    # On standard input, since other users of the machine can see a command's arguments.
    search = ("grep", "--quiet", "--fixed-strings", "-f", "-", "HEAD")
    try:
        Checkout(root).git_bytes(*search, given=value.encode())
    except BadInput:
        return False
    return True
