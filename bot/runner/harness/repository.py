"""The git repository of one of our worktrees, or of a submodule in it."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.large_files import NO_LFS

NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
PLAINLY = (*NO_HOOKS, *NO_LFS)
_PATHS_A_CALL = 500
# In a git hook, these would lead git to the user's own files.
_OF_THE_CALLER = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class Repository(Checkout):
    """It keeps and restores what a test's own git changes: HEAD, the index, a lock left behind."""

    def __init__(self, root: Path, commit: str) -> None:
        super().__init__(root)
        self._commit = commit
        self._kept: dict[Path, bytes] = {}

    def run_git(self, *arguments: str, **options: Any) -> "subprocess.CompletedProcess[bytes]":
        given = options.pop("env", None) or os.environ
        env = {name: value for name, value in given.items() if name not in _OF_THE_CALLER}
        return super().run_git(*arguments, env=env, **options)

    def keep(self) -> None:
        self._kept = self._own_files()

    def restore(self, lost: Sequence[str]) -> None:
        """Also checks out these files again."""
        present = self._own_files()
        for path in present.keys() - self._kept.keys():
            path.unlink()
        for path, content in self._kept.items():
            if content != present.get(path):
                path.write_bytes(content)
        for start in range(0, len(lost), _PATHS_A_CALL):
            self.git(*PLAINLY, "checkout", self._commit, "--", *lost[start : start + _PATHS_A_CALL])
        if lost:
            self.keep()

    @cached_property
    def _folder(self) -> Path:
        said = self.git_bytes("rev-parse", "--absolute-git-dir")
        return Path(os.fsdecode(said.removesuffix(b"\n")))

    def _own_files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self._folder.iterdir() if path.is_file()}


def borrow_objects(folder: Path, store: Path) -> None:
    """Has a new git directory read another's objects."""
    (folder / "objects/info/alternates").write_bytes(os.fsencode(store / "objects"))
    if (store / "shallow").exists():
        shutil.copyfile(store / "shallow", folder / "shallow")
