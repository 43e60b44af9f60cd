"""Examines the files of a checkout, which needs neither the App nor its extra."""

from pathlib import Path

from flakewarden.bot.doctor.findings import Examined
from flakewarden.bot.doctor.repository import examine_repository
from flakewarden.bot.doctor.workflows import FOLDER
from flakewarden.checks.errors import BadInput


def examine_checkout(root: Path) -> Examined:
    def read(path: str) -> bytes | None:
        try:
            return (root / path).read_bytes() if (root / path).is_file() else None
        except OSError as error:
            raise BadInput(f"cannot read {path}: {error.strerror}") from error

    paths = [f"{FOLDER}/{path.name}" for path in (root / FOLDER).glob("*")]
    return Examined("This checkout", examine_repository(read, paths))
