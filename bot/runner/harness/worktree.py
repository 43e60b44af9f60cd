"""One commit's private worktree, which can be put back to how its set-up left it."""

import glob
import shutil
import stat
import threading
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout, GitFailed
from flakewarden.bot.runner.harness.large_files import lacking, large_files
from flakewarden.bot.runner.harness.removal import discard, remove
from flakewarden.bot.runner.harness.repository import PLAINLY, Repository, borrow_objects
from flakewarden.bot.runner.harness.scanning import (
    COMPILED,
    Scanner,
    Snapshot,
    State,
    differences,
    folder_of,
)
from flakewarden.bot.runner.harness.submodules import Store, not_fetched, submodules_of
from flakewarden.checks.errors import BadInput

# git fails on a worktree that another git has half registered.
_REGISTERING = threading.Lock()
# Scans would only fight over the interpreter, and each has to know how many watches are left.
_SCANNING = threading.Lock()


class Worktree:
    """It has its commit's submodules and LFS content, from what the checkout has fetched.

    With `pointers_do`, a file whose content is missing stays a pointer, and `lacks` says so.
    Several may be entered at once. At the end git forgets it, and the caller deletes `folder`.
    """

    def __init__(
        self, checkout: Checkout, commit: str, folder: Path, *, pointers_do: bool = False
    ) -> None:
        self._pointers_do, self.lacks = pointers_do, ""
        self.commit = commit
        self.root = folder / checkout.root.name
        self.built = folder / f"{checkout.root.name}.built"
        self.checkout = checkout
        self.own = Repository(self.root, commit)
        self.files = checkout.files(commit, "")
        self._modules = folder / f"{checkout.root.name}.modules"
        self._repositories = {"": self.own}  # with each submodule's, by its folder
        self._large: dict[str, Path] = {}
        self._copies = folder / f"{checkout.root.name}.set-up"
        self._copied: set[str] = set()
        self._scanner = Scanner(self.root)
        self._baseline: Snapshot = {}

    def __enter__(self) -> "Worktree":
        with _REGISTERING:
            add = ("worktree", "add", "--no-checkout", "--detach", str(self.root), self.commit)
            self.checkout.git(*PLAINLY, *add)
        try:
            self._fill()
            self.built.mkdir()
            with _SCANNING:
                self._baseline = self._scanner.begin()
            for prefix, repository in self._repositories.items():
                self._keep_copy(f"{prefix}.git")
                repository.keep()
        except BaseException:
            self.__exit__()
            raise
        return self

    def _fill(self) -> None:
        self.own.git(*PLAINLY, "reset", "--hard", "--quiet", "--no-recurse-submodules")
        self._add_large(self.own, self.checkout, self.commit, "")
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
        folder = self._modules / str(len(self._repositories))
        own = self._repositories[prefix] = Repository(self.root / prefix, commit)
        self._modules.mkdir(exist_ok=True)
        hashes = f"--object-format={store.git('rev-parse', '--show-object-format')}"
        own.git("init", "--quiet", hashes, f"--separate-git-dir={folder}")
        borrow_objects(folder, store.root)
        own.git(*PLAINLY, "checkout", "--no-recurse-submodules", "--detach", commit)
        return own

    def __exit__(self, *_: object) -> None:
        self._scanner.close()
        forget(self.checkout, self.root)

    def add(self, files: Mapping[str, bytes]) -> None:
        for path, content in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(content)
            self._drop_compiled(path)

    def keep(self) -> None:
        """Makes the present state the one to restore. Only what git lacks is copied."""
        present = self._scanner.scan(self._baseline)
        for path, state in differences(self._baseline, present).items():
            if state and not _is_folder(state):
                self._keep_copy(path)
        self._baseline = present
        for repository in self._repositories.values():
            repository.keep()

    def _keep_copy(self, path: str) -> None:
        _copy(self.root / path, self._copies / path)
        self._copied.add(path)

    def changes(self) -> dict[str, State]:
        """The present state of each path that is not as it was kept. Empty for one that is gone."""
        return differences(self._baseline, self._scanner.scan(self._baseline))

    def _kept(self, path: str) -> State:
        return self._baseline.get(folder_of(path), {}).get(path, ())

    def restore(self, but: Collection[str] = ()) -> None:
        changed = {path: now for path, now in self.changes().items() if path not in but}
        for path in sorted(changed, reverse=True):
            if changed[path] and not (_is_folder(changed[path]) and _is_folder(self._kept(path))):
                remove(self.root / path)
        self._put_back(sorted(filter(self._kept, changed)))
        for path in changed:
            self._drop_compiled(path)

    def _drop_compiled(self, path: str) -> None:
        """Python takes a compiled module for good if its source has that size and that second."""
        if (source := self.root / path).suffix == ".py":
            for compiled in source.parent.glob(f"{COMPILED}/{glob.escape(source.stem)}.*.pyc"):
                discard(compiled)

    def _put_back(self, lost: Sequence[str]) -> None:
        tracked = defaultdict[str, list[str]](list)
        for path in lost:
            if stat.S_ISDIR(mode := self._kept(path)[0]):
                (self.root / path).mkdir(exist_ok=True)
                (self.root / path).chmod(stat.S_IMODE(mode))
            elif path in self._copied:
                _copy(self._copies / path, self.root / path)
            elif path in self._large:
                shutil.copyfile(self._large[path], self.root / path)
                (self.root / path).chmod(stat.S_IMODE(mode))
            else:
                prefix = max(filter(path.startswith, self._repositories), key=len)
                tracked[prefix].append(path.removeprefix(prefix))
        for prefix, repository in self._repositories.items():
            repository.restore(tracked[prefix])
        # The scanner may share a listing, so each is copied.
        listings = {folder: dict(self._baseline[folder]) for folder in set(map(folder_of, lost))}
        for path, state in self._scanner.states(lost).items():
            listings[folder_of(path)][path] = state
        self._baseline |= listings


def forget(checkout: Checkout, root: Path) -> None:
    """Has git forget a worktree. Its files stay beside it: git would delete them one by one."""
    with suppress(OSError):
        root.rename(f"{root}.done")
    with _REGISTERING, suppress(GitFailed):
        checkout.git("worktree", "remove", "--force", "--force", str(root))


def _is_folder(state: State) -> bool:
    return bool(state) and stat.S_ISDIR(state[0])


def _copy(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    remove(destination)
    shutil.copy2(source, destination, follow_symlinks=False)
