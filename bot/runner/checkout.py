"""The git checkout that a command runs in."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from flakewarden.checks.errors import BadInput
from flakewarden.checks.repository.git import (
    Change,
    Commit,
    UnknownCommit,
    submodule_content,
    submodule_id,
)

_ABSENT, _FOLDER, SUBMODULE = "000000", "040000", "160000"  # modes
_ON_ACTIONS = (
    "The job needs an actions/checkout step, and git 2.18 or later before that step:"
    " without it, as in many containers, the step downloads an archive that names no commit"
)


class GitFailed(BadInput):
    """git itself refused. The message ends with its reason."""


class NoCheckout(GitFailed):
    """The folder is in no repository, or there is no git to read one."""


class Checkout:
    """A git checkout on disk. It satisfies `checks.repository.git.Git`."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def around(cls, folder: Path) -> "Checkout":
        within = _up_to_workspace(folder)
        root = next((at for at in within if (at / ".git").exists()), None)
        if not shutil.which("git"):
            mend = _ON_ACTIONS if within and not root else "Put it on PATH"
            raise NoCheckout(f"git is not installed. {mend}")
        if root:
            return cls(root)
        if within:
            mend = _ON_ACTIONS
            if below := min(within[0].glob("*/.git"), default=None):  # actions/checkout's `path`
                path = below.parent.relative_to(within[-1]).as_posix()
                mend = f"To use the one below it, give the step `working-directory: {path}`"
            raise NoCheckout(f"{folder} is in no git checkout. {mend}")
        found = cls(folder).run_git("rev-parse", "--show-toplevel", capture_output=True)
        if not found.returncode:
            return cls(Path(os.fsdecode(found.stdout.removesuffix(b"\n"))))
        said = found.stderr.decode(errors="replace").strip().splitlines() or [""]
        # In any language, git ends this refusal with the command that lifts it.
        if "safe.directory" in said[-1]:
            raise BadInput(
                f"git will not read the checkout around {folder}, which another user owns."
                f" If you trust it, run: {said[-1].strip()}"
            )
        raise NoCheckout(f"git rev-parse failed in {folder}: {said[0]}")

    def run_git(self, *arguments: str, **options: Any) -> "subprocess.CompletedProcess[bytes]":
        """Every call of git goes through here. `options` are those of `subprocess.run`."""
        # In a container the job's workspace is another user's, and git will not look for a
        # repository there. It reads one that is named. Before 2.38 it ignores `-c safe.directory`.
        is_the_jobs = _up_to_workspace(self.root) and (self.root / ".git").exists()
        place = ("--git-dir=.git", "--work-tree=.") if is_the_jobs else ()
        try:
            return subprocess.run(["git", *place, *arguments], cwd=self.root, **options)
        except OSError as error:
            raise BadInput(f"cannot run git in {self.root}: {error.strerror}") from error

    def git_bytes(
        self, *arguments: str, env: Mapping[str, str] | None = None, given: bytes | None = None
    ) -> bytes:
        done = self.run_git(
            "--literal-pathspecs", *arguments, env=env, input=given, capture_output=True
        )
        if done.returncode:
            # Some commands tell of their progress before they say what went wrong.
            reason = " ".join(done.stderr.decode(errors="replace").strip().splitlines()[:3])
            command = next(word for word in arguments if word[0] != "-" and "=" not in word)
            raise GitFailed(f"git {command} failed in {self.root}: {reason}")
        return done.stdout

    def git(self, *arguments: str) -> str:
        return self.git_bytes(*arguments).decode(errors="replace").removesuffix("\n")

    def resolve(self, revision: str) -> str | None:
        """The id of the commit that a branch, tag or abbreviation names."""
        if revision.startswith("-"):  # git before 2.30 has no --end-of-options here
            return None
        try:
            return self.git("rev-parse", "--verify", f"{revision}^{{commit}}")
        except GitFailed:
            return None

    def working_file(self, path: str) -> bytes | None:
        try:
            return (self.root / path).read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise BadInput(f"cannot read {path}: {error.strerror}") from error

    def require(self, revision: str) -> str:
        if (commit := self.resolve(revision)) is None:
            raise BadInput(f"{revision!r} is not a commit in this checkout")
        return commit

    def commit(self, commit: str) -> Commit:
        # The raw object still names its parents in a shallow clone; `git log` does not.
        head, _, message = self._about(commit, "cat-file", "commit", commit).partition("\n\n")
        fields = [line.partition(" ")[::2] for line in head.split("\n")]
        parents = tuple(value for name, value in fields if name == "parent")
        return Commit(commit, fields[0][1], parents, message)

    def blob_id(self, commit: str, path: str) -> str | None:
        mode, target = self.entries(commit, "--", path).get(path, (_ABSENT, ""))
        return _blob_id(mode, target)

    def blob(self, blob_id: str) -> bytes:
        return submodule_content(blob_id) or self.git_bytes("cat-file", "blob", blob_id)

    def expect(self, blob_ids: Iterable[str | None]) -> None:
        """They are all at hand."""

    def files(self, commit: str, folder: str) -> dict[str, str]:
        below = [f"{folder.rstrip('/')}/"] if folder else []
        entries = self.entries(commit, "-r", "--", *below).items()
        return {path: target for path, (mode, target) in entries if mode != SUBMODULE}

    def submodules(self, commit: str) -> dict[str, str]:
        """Each one's commit, by its path."""
        entries = self.entries(commit, "-r").items()
        return {path: target for path, (mode, target) in entries if mode == SUBMODULE}

    def changes(self, before: str, after: str) -> Sequence[Change]:
        listing = self._about(f"{before} or {after}", "diff-tree", "-r", "-z", before, after)
        fields = listing.split("\0")
        rows = (row.removeprefix(":").split() for row in fields[::2])
        return [
            Change(path, _blob_id(row[0], row[2]), _blob_id(row[1], row[3]))
            for row, path in zip(rows, fields[1::2], strict=False)
        ]

    def merge_base(self, one: str, other: str) -> str | None:
        for commit in (one, other):
            self.commit(commit)
        try:
            return self.git("merge-base", one, other)
        except GitFailed:
            return None

    def commits(self, base: str, head: str) -> Sequence[Commit]:
        listing = self._about(f"{base} or {head}", "rev-list", "--reverse", f"{base}..{head}")
        return [self.commit(commit) for commit in listing.split()]

    def entries(self, commit: str, *arguments: str) -> dict[str, tuple[str, str]]:
        """Each entry's mode and object id, by its path."""
        listing = self._about(commit, "ls-tree", "-z", commit, *arguments)
        rows = (row.split("\t", 1) for row in listing.split("\0") if row)
        return {path: (entry[:6], entry.split()[2]) for entry, path in rows}

    def _about(self, commit: str, *arguments: str) -> str:
        try:
            return self.git(*arguments)
        except GitFailed as error:
            raise UnknownCommit(commit) from error


def text_of(file: Path) -> str:
    """A source file's text. Empty if there is none, as in a sparse checkout that lists it."""
    try:
        return file.read_text("utf-8", "replace")
    except OSError:
        return ""


def _up_to_workspace(folder: Path) -> list[Path]:
    """A folder and its parents, as far as they are in the workspace of this Actions job."""
    workspace = os.environ.get("GITHUB_WORKSPACE")
    if not workspace or "GIT_DIR" in os.environ:
        return []
    top, folder = Path(workspace).resolve(), folder.resolve()
    return [at for at in (folder, *folder.parents) if at.is_relative_to(top)]


def _blob_id(mode: str, target: str) -> str | None:
    if mode in (_ABSENT, _FOLDER):
        return None
    return submodule_id(target) if mode == SUBMODULE else target
