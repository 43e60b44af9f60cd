"""The attempts folder of a checkout."""

from pathlib import Path

from flakewarden.checks.attempts import Bundle, read_bundle
from flakewarden.checks.errors import BadInput


def read_folder(folder: Path) -> Bundle:
    try:
        files = (path for path in folder.rglob("*") if path.is_file())
        return read_bundle(
            {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
        )
    except OSError as error:
        raise BadInput(f"cannot read {error.filename}: {error.strerror}") from error
