"""Ancestry, differences and three-way merges. Renames are not followed."""

import subprocess
import tempfile
from pathlib import Path

from flakewarden.bot.demo.standin.objects import Entry, Files, Store


class Conflict(Exception):
    """The two sides cannot be merged."""


def ancestors(store: Store, sha: str | None) -> set[str]:
    """The commit and everything behind it."""
    seen: set[str] = set()
    waiting = [sha] if sha else []
    while waiting:
        if (current := waiting.pop()) not in seen:
            seen.add(current)
            waiting += store.commits[current].parents
    return seen


def between(store: Store, base: str | None, head: str | None) -> list[str]:
    """The commits that head has and base lacks, oldest first."""
    wanted = ancestors(store, head) - ancestors(store, base)
    return [sha for sha in store.commits if sha in wanted]


def merge_base(store: Store, one: str, other: str) -> str | None:
    shared = ancestors(store, one) & ancestors(store, other)
    return next((sha for sha in reversed(store.commits) if sha in shared), None)


def changed(before: Files, after: Files) -> list[str]:
    return sorted(path for path in before | after if before.get(path) != after.get(path))


def apply(store: Store, onto: str, before: str | None, after: str | None) -> str:
    """The tree of `onto`, with the change from `before` to `after` made to it."""
    ours, base, theirs = store.files(onto), store.files(before), store.files(after)
    for path in changed(base, theirs):
        mine, old, new = ours.pop(path, None), base.get(path), theirs.get(path)
        merged = new if mine in (old, new) else _merge_file(store, path, mine, old, new)
        if merged:
            ours[path] = merged
    return store.add_tree(ours)


def merge(store: Store, onto: str, head: str) -> str:
    return apply(store, onto, merge_base(store, onto, head), head)


def _merge_file(
    store: Store, path: str, ours: Entry | None, base: Entry | None, theirs: Entry | None
) -> Entry:
    if not (ours and base and theirs):
        raise Conflict(f"one side added or deleted {path}, and the other changed it")
    with tempfile.TemporaryDirectory() as folder:
        for entry in (ours, base, theirs):
            Path(folder, entry.id).write_bytes(store.blobs[entry.id])
        command = ["git", "merge-file", "--stdout", ours.id, base.id, theirs.id]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if done.returncode:
        raise Conflict(f"both sides changed the same lines of {path}")
    return Entry(theirs.mode if ours.mode == base.mode else ours.mode, store.add_blob(done.stdout))
