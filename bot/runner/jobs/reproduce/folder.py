"""The folders in which a checkout keeps attempts."""

from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.checks.attempts import Bundle, read_bundle
from flakewarden.checks.errors import BadInput


def held_folder(checkout: Checkout) -> Path:
    """Where `fix` holds the attempts whose patches are not applied: in git's own folder."""
    return checkout.root / checkout.git("rev-parse", "--git-common-dir") / "flakewarden/attempts"


def read_folder(*folders: Path) -> Bundle:
    """The attempts in these folders. Of a file that several have, the last one's counts."""
    return read_bundle({path: data for one in folders for path, data in files_in(one).items()})


def files_in(folder: Path) -> dict[str, bytes]:
    try:
        files = (path for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
    except OSError as error:
        raise BadInput(f"cannot read {error.filename}: {error.strerror}") from error


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        path = folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".partial")
            partial.write_bytes(content)
            partial.replace(path)
        except OSError as error:
            raise BadInput(f"cannot write {path}: {error.strerror}") from error
