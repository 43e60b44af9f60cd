"""Deletes files and folders, even those that a test has made read-only.

As a program, it is `remove_folder`. It starts quickly, since it imports nothing of ours.
"""

import os
import shutil
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

_THREADS = 12  # a disk may take 1 ms over each file


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
    else:
        _open_up(path)
        shutil.rmtree(path)


def discard(path: Path) -> None:
    """Removes as much of it as can be removed."""
    with suppress(OSError):
        remove(path)
    shutil.rmtree(path, ignore_errors=True)


def remove_folder(mark: Path) -> None:
    """Removes the folder that has this file. That goes last, so that what stays is found again."""
    with suppress(OSError):
        with ThreadPoolExecutor(_THREADS) as pool:
            pool.map(partial(shutil.rmtree, ignore_errors=True), _open_up(mark.parent)[:0:-1])
        for path in set(mark.parent.iterdir()) - {mark}:
            discard(path)
        if list(mark.parent.iterdir()) == [mark]:
            mark.unlink()
            mark.parent.rmdir()


def _open_up(top: Path) -> list[str]:
    """Lets us empty every folder there. Gives them, each before those inside it."""
    folders = [str(top)]
    for folder in folders:
        with suppress(OSError):  # another user's, as from a container
            Path(folder).chmod(stat.S_IRWXU)
        with suppress(OSError), os.scandir(folder) as entries:
            folders += (entry.path for entry in entries if entry.is_dir(follow_symlinks=False))
    return folders


if __name__ == "__main__":
    remove_folder(Path(sys.argv[1]))
