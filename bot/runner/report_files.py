"""JUnit files on disk."""

import glob
import os
import time
from collections.abc import Callable, Iterable, Sequence, Set
from functools import cache, partial
from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout, text_of
from flakewarden.checks.errors import BadInput
from flakewarden.checks.reports import Paths, Report, identify, read_junit
from flakewarden.checks.reports.junit import check_size
from flakewarden.checks.reports.masking import mask_names


def matching(pattern: str) -> list[Path]:
    """A file, the XML files below a folder, or what a glob finds."""
    if not pattern:
        raise BadInput("a report's path is empty; is a variable unset?")
    path = Path(os.path.expanduser(pattern))  # noqa: PTH111 (Path's raises on an unknown user)
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        return sorted(file for file in path.rglob("*.[xX][mM][lL]") if file.is_file())
    if os.path.exists(path):  # noqa: PTH110
        return [path]
    found = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207 (it may be absolute)
    return sorted(file for file in found if file.is_file())


def distinct(files: Iterable[Path]) -> list[Path]:
    return list({file.resolve(): file for file in files}.values())


def require(patterns: Sequence[str]) -> list[Path]:
    found = {pattern: matching(pattern) for pattern in patterns}
    for pattern, files in found.items():
        if not files:
            raise BadInput(f"{pattern}: no such report")
    return distinct(file for files in found.values() for file in files)


def writing_of(file: Path) -> str:
    """What tells one writing of a file from the next, whatever the clock or its mtime claim.

    Empty if there is no file.
    """
    try:
        at = file.stat()
    except OSError:
        return ""
    return f"{at.st_dev} {at.st_ino} {at.st_size} {at.st_mtime_ns} {at.st_ctime_ns}"


def as_written(file: Path) -> Report:
    """A JUnit file, before its tests are named."""
    try:
        check_size(file.stat().st_size, str(file))
        with file.open("rb") as stream:
            return read_junit(iter(partial(stream.read, 2**18), b""), str(file))
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}") from error


class ReportFiles:
    """Reads reports, and names their tests by the files of a checkout, if there is one."""

    def __init__(self, checkout: Checkout | None, folder: Path | None = None) -> None:
        self._checkout = checkout
        self._root = checkout.root.resolve() if checkout else None
        self._folder = folder or Path.cwd()
        self._files: Callable[[], list[str]] = list
        if checkout:
            self._files = cache(lambda: checkout.git("ls-files", "-z").split("\0"))
        self._paths, self._read = cache(self._paths_near), cache(self._text)

    def read(self, file: Path) -> Report:
        return self.identify(as_written(file), file)

    def identify(self, report: Report, file: Path | None = None) -> Report:
        """Names the tests of a report, which is in this file unless it is a record."""
        identify(report, self._paths(file.parent if file else self._folder))
        mask_names(report, file.stat().st_mtime if file else time.time(), self._in_source)
        return report

    def _in_source(self, texts: Set[str]) -> set[str]:
        if self._checkout is None:
            return set()
        search = ("grep", "--no-color", "-IhF", "-f", "-")  # git 2.18 has no -o
        found = self._checkout.run_git(
            *search, input="\n".join(texts).encode(), capture_output=True
        )
        return {text for text in texts if text.encode() in found.stdout}

    def _text(self, path: str) -> str:
        return text_of(Path(self._root or "", path))

    def _paths_near(self, folder: Path) -> Paths:
        if self._root is None:
            return Paths(self._folder.resolve().as_posix())
        near = [
            at.relative_to(self._root).as_posix()
            for at in (self._folder.resolve(), folder.resolve())
            if at.is_relative_to(self._root)
        ]
        return Paths(self._root.as_posix(), self._files, near, self._read)
