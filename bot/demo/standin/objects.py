"""A bare git repository, written as loose objects so that a commit costs no process."""

import hashlib
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

FILE, EXECUTABLE, FOLDER, SUBMODULE = "100644", "100755", "040000", "160000"
_CONFIG = "[core]\nbare = true\n[uploadpack]\nallowAnySHA1InWant = true\nallowFilter = true\n"


class Entry(NamedTuple):
    """One row of a git tree: a file's or a folder's mode and object id."""

    mode: str
    id: str


Files = dict[str, Entry]


class Person(NamedTuple):
    name: str
    email: str


@dataclass(frozen=True)
class Commit:
    tree: str
    parents: tuple[str, ...]
    message: str
    author: Person
    committer: Person
    at: datetime

    def encode(self) -> bytes:
        when = f"{int(self.at.timestamp())} +0000"
        lines = [
            f"tree {self.tree}",
            *(f"parent {parent}" for parent in self.parents),
            f"author {self.author.name} <{self.author.email}> {when}",
            f"committer {self.committer.name} <{self.committer.email}> {when}",
        ]
        return "\n".join([*lines, "", self.message, ""]).encode()


class Store:
    """The objects and refs, in memory and in a folder that git clones and fetches from.

    Only this class writes to the folder.
    """

    def __init__(self, folder: Path, default_branch: str) -> None:
        self.folder = folder
        self.blobs: dict[str, bytes] = {}
        self.trees: dict[str, Files] = {}
        self.commits: dict[str, Commit] = {}  # in order of creation, so parents come first
        self.refs: dict[str, str] = {}
        self._write("HEAD", f"ref: refs/heads/{default_branch}\n".encode())
        self._write("config", _CONFIG.encode())

    def add_blob(self, content: bytes) -> str:
        blob = self._add("blob", content)
        self.blobs[blob] = content
        return blob

    def add_tree(self, files: Mapping[str, Entry]) -> str:
        """Takes whole paths, and makes a tree for each folder in them."""
        entries: Files = {}
        folders: dict[str, Files] = {}
        for path, entry in files.items():
            name, _, rest = path.partition("/")
            if rest:
                folders.setdefault(name, {})[rest] = entry
            else:
                entries[name] = entry
        entries |= {name: Entry(FOLDER, self.add_tree(inner)) for name, inner in folders.items()}
        # Git sorts a folder as if its name ended in a slash.
        names = sorted(entries, key=lambda name: f"{name}/" if name in folders else name)
        ordered = {name: entries[name] for name in names}
        rows = (
            f"{mode.lstrip('0')} {name}\0".encode() + bytes.fromhex(target)
            for name, (mode, target) in ordered.items()
        )
        tree = self._add("tree", b"".join(rows))
        self.trees[tree] = ordered
        return tree

    def add_commit(self, commit: Commit) -> str:
        """Stores a commit under an id that is always new, even while the clock stands still."""
        while (sha := self._add("commit", commit.encode())) in self.commits:
            commit = replace(commit, at=commit.at + timedelta(seconds=1))
        self.commits[sha] = commit
        return sha

    def set_ref(self, ref: str, sha: str | None) -> None:
        if sha is None:
            del self.refs[ref]
            (self.folder / ref).unlink()
        else:
            self.refs[ref] = sha
            self._write(ref, f"{sha}\n".encode())

    def resolve(self, name: str) -> str | None:
        """The commit that a branch, a ref, an id or the unambiguous start of one stands for."""
        for ref in (name, f"refs/{name}", f"refs/heads/{name}"):
            if ref in self.refs:
                return self.refs[ref]
        matches = [sha for sha in self.commits if sha.startswith(name.lower())]
        return matches[0] if len(matches) == 1 and len(name) >= 4 else None

    def walk(self, tree: str, prefix: str = "") -> Iterator[tuple[str, Entry]]:
        """Every file and folder below the tree."""
        for name, entry in self.trees[tree].items():
            yield prefix + name, entry
            if entry.mode == FOLDER:
                yield from self.walk(entry.id, f"{prefix}{name}/")

    def tree_files(self, tree: str) -> Files:
        return {path: entry for path, entry in self.walk(tree) if entry.mode != FOLDER}

    def files(self, commit: str | None) -> Files:
        return {} if commit is None else self.tree_files(self.commits[commit].tree)

    def _add(self, kind: str, content: bytes) -> str:
        raw = f"{kind} {len(content)}\0".encode() + content
        sha = hashlib.sha1(raw, usedforsecurity=False).hexdigest()
        if sha not in self.blobs and sha not in self.trees:
            self._write(f"objects/{sha[:2]}/{sha[2:]}", zlib.compress(raw, 1))
        return sha

    def _write(self, name: str, content: bytes) -> None:
        # By renaming, because a CI job may be fetching at this moment.
        path, draft = self.folder / name, self.folder / "draft"
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(path)
