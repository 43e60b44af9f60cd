"""The attempts folder of a checkout."""

from pathlib import Path

from checks.attempts import Bundle, read_bundle
from checks.errors import BadInput


def read_folder(folder: Path) -> Bundle:
    try:
        files = (path for path in folder.rglob("*") if path.is_file())
        return read_bundle(
            {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
        )
    except OSError as error:
        raise BadInput(f"cannot read {error.filename}: {error.strerror}") from error


def read_tracked(root: Path, path: str) -> bytes | None:
    """The working copy of a file that steers the door: the policy, or the decisions."""
    try:
        return (root / path).read_bytes() if (root / path).exists() else None
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from error
