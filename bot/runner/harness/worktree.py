"""One commit's private worktree, which can be put back to how its set-up left it."""

import os
import shutil
import stat
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout, GitFailed
from flakewarden.bot.runner.harness.large_files import NO_LFS, lacking, large_files
from flakewarden.bot.runner.harness.submodules import Store, not_fetched, submodules_of
from flakewarden.checks.errors import BadInput

# Walking dependencies would cost more than most runs, and compiled modules only save time.
_LEFT_ALONE = frozenset({".git", "node_modules", "__pycache__"})
_PLAINLY = ("-c", f"core.hooksPath={os.devnull}", *NO_LFS)
_PATHS_A_CALL = 500
_DELETING_THREADS = 12

# A file's mode, size and change time; a folder's mode. Writing cannot keep the change time.
State = tuple[int, ...]


class Worktree:
    """It has its commit's submodules and LFS content, from what the checkout has fetched.

    With `pointers_do`, a file whose content is missing stays a pointer, and `lacks` says so.
    """

    def __init__(
        self, checkout: Checkout, commit: str, folder: Path, *, pointers_do: bool = False
    ) -> None:
        self._pointers_do, self.lacks = pointers_do, ""
        self.commit = commit
        self.root = folder / checkout.root.name
        self.built = folder / f"{checkout.root.name}.built"
        self.checkout = checkout
        self._modules = folder / f"{checkout.root.name}.modules"
        # By its folder, each submodule's git directory and commit.
        self._submodules: dict[str, tuple[Path, str]] = {}
        self._large: dict[str, Path] = {}
        self._copies = folder / f"{checkout.root.name}.set-up"
        self._baseline: dict[str, State] = {}
        self._copied: set[str] = set()
        self.files = checkout.files(commit, "")

    def __enter__(self) -> "Worktree":
        self.checkout.git(*_PLAINLY, "worktree", "add", "--detach", str(self.root), self.commit)
        try:
            self._fill()
        except BaseException:
            self.__exit__()
            raise
        self.built.mkdir()
        self._baseline = scan(self.root)
        return self

    def _fill(self) -> None:
        self._add_large(Checkout(self.root), self.checkout, self.commit, "")
        for submodule in submodules_of(self.checkout, self.commit):
            if not (store := submodule.store):
                raise not_fetched(self.checkout, self.commit, submodule)
            prefix = f"{submodule.path}/"
            own = self._add_submodule(prefix, store, submodule.commit)
            self._add_large(own, store, submodule.commit, prefix)

    def _add_large(self, own: Checkout, source: Checkout, commit: str, prefix: str) -> None:
        for path, content in large_files(own, source, prefix).items():
            if content.is_file():
                self._large[path] = content
                shutil.copyfile(content, self.root / path)
            elif self._pointers_do:
                self.lacks = self.lacks or lacking(path, commit, prefix)
            else:
                raise BadInput(lacking(path, commit, prefix))

    def _add_submodule(self, prefix: str, store: Store, commit: str) -> Checkout:
        """A repository of our own that reads the store's objects.

        `git submodule` would clone over the network, and write to the checkout's configuration.
        """
        own, folder = Checkout(self.root / prefix), self._modules / str(len(self._submodules))
        self._modules.mkdir(exist_ok=True)
        hashes = f"--object-format={store.git('rev-parse', '--show-object-format')}"
        own.git("init", "--quiet", hashes, f"--separate-git-dir={folder}")
        (folder / "objects/info/alternates").write_bytes(os.fsencode(store.root / "objects"))
        if (store.root / "shallow").exists():
            shutil.copyfile(store.root / "shallow", folder / "shallow")
        own.git(*_PLAINLY, "checkout", "--no-recurse-submodules", "--detach", commit)
        self._submodules[prefix] = folder, commit
        return own

    def __exit__(self, *_: object) -> None:
        if not self.root.is_symlink():
            self._delete_folders()
        # git forgets the worktree even where it cannot delete all of it.
        with suppress(GitFailed):
            self.checkout.git("worktree", "remove", "--force", "--force", str(self.root))

    def _delete_folders(self) -> None:
        """Deletes the worktree's folders.

        Many at a time: git deletes file after file, and a disk may take 1 ms over each.
        """
        walked = [folder for folder, _, _ in os.walk(self.root, topdown=False)]
        with ThreadPoolExecutor(_DELETING_THREADS) as pool:
            pool.map(partial(shutil.rmtree, ignore_errors=True), walked[:-1])  # not the root

    def add(self, files: Mapping[str, bytes]) -> None:
        for path, content in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(content)

    def keep(self) -> None:
        """Makes the present state the one to restore. Only what git lacks is copied."""
        present = scan(self.root)
        for path, state in present.items():
            if state != self._baseline.get(path) and not stat.S_ISDIR(state[0]):
                _copy(self.root / path, self._copies / path)
                self._copied.add(path)
        self._baseline = present

    def changes(self) -> dict[str, State]:
        """The present state of each path that is not as it was kept. Empty for one that is gone."""
        present = dict.fromkeys(self._baseline, ()) | scan(self.root)
        return {path: now for path, now in present.items() if now != self._baseline.get(path)}

    def restore(self, but: Collection[str] = ()) -> None:
        changed = {path: now for path, now in self.changes().items() if path not in but}
        for path in sorted(filter(changed.get, changed), reverse=True):
            if not stat.S_ISDIR(changed[path][0]):
                (self.root / path).unlink(missing_ok=True)
            elif not stat.S_ISDIR(self._baseline.get(path, (0,))[0]):
                shutil.rmtree(self.root / path)
        self._put_back(path for path in changed if path in self._baseline)

    def _put_back(self, paths: Iterable[str]) -> None:
        lost, tracked = sorted(paths), defaultdict[str, list[str]](list)
        for path in lost:
            if stat.S_ISDIR(mode := self._baseline[path][0]):
                (self.root / path).mkdir(exist_ok=True)
                (self.root / path).chmod(stat.S_IMODE(mode))
            elif path in self._copied:
                _copy(self._copies / path, self.root / path)
            elif path in self._large:
                shutil.copyfile(self._large[path], self.root / path)
                (self.root / path).chmod(stat.S_IMODE(mode))
            else:
                prefix = max(filter(path.startswith, ["", *self._submodules]), key=len)
                tracked[prefix].append(path.removeprefix(prefix))
        for prefix, inside in tracked.items():
            self._check_out(prefix, inside)
        self._baseline |= {path: _state((self.root / path).lstat()) for path in lost}

    def _check_out(self, prefix: str, paths: list[str]) -> None:
        folder, commit = self._submodules.get(prefix, (None, self.commit))
        # Named, since a test may have deleted the submodule's link to it.
        place = (f"--git-dir={folder}", "--work-tree=.") if folder else ()
        for start in range(0, len(paths), _PATHS_A_CALL):
            some = paths[start : start + _PATHS_A_CALL]
            Checkout(self.root / prefix).git(*place, *_PLAINLY, "checkout", commit, "--", *some)


def scan(root: Path) -> dict[str, State]:
    """The state of all that a run may have changed below the folder."""
    found, folders = {}, [""]
    for folder in folders:
        with os.scandir(f"{root}/{folder}") as entries:
            for entry in entries:
                if entry.name in _LEFT_ALONE:
                    continue
                state = _state(entry.stat(follow_symlinks=False))
                if stat.S_ISDIR(state[0]):
                    if state[0] & stat.S_IRWXU != stat.S_IRWXU:
                        Path(entry).chmod(state[0] | stat.S_IRWXU)
                    if not Path(entry, "pyvenv.cfg").exists():
                        folders.append(f"{folder}{entry.name}/")
                elif not (stat.S_ISREG(state[0]) or stat.S_ISLNK(state[0])):
                    Path(entry).unlink()  # a socket or a pipe, whose owner has been ended
                    continue
                found[folder + entry.name] = state
    return found


def _state(status: os.stat_result) -> State:
    if stat.S_ISDIR(status.st_mode):
        return (status.st_mode,)
    return status.st_mode, status.st_size, status.st_ctime_ns


def _copy(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, destination, follow_symlinks=False)
