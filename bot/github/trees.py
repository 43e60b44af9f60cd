"""Folders' listings, and how two trees differ: by REST, until a walk turns out to be long."""

import stat
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dulwich.objects import S_ISGITLINK, Tree

from flakewarden.bot.github.packs import BATCH, FEW, SOME, Packs
from flakewarden.bot.github.source import Source
from flakewarden.bot.github.transport import ReplyTooLarge
from flakewarden.checks.repository.git import Change, submodule_id
from flakewarden.handlers.ports.github import Refused, Unavailable

_EMPTY = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"  # git knows it without storing it
_WHOLE = "?recursive=1"


class Entry(NamedTuple):
    type: str  # blob, tree, or commit for a submodule
    mode: str
    id: str


Listing = Mapping[str, Entry]


class _Folder(NamedTuple):
    """One folder's two trees, which differ."""

    prefix: str
    before: str
    after: str


class Trees:
    def __init__(self, source: Source, packs: Packs) -> None:
        self._source = source
        self._packs = packs

    def listing(self, tree: str) -> Listing:
        if (entries := self._listed(tree, "")) is None:
            raise Refused(f"the folder with tree id {tree} is too large for GitHub to list", 413)
        return entries

    def below(self, tree: str, prefix: str) -> Iterator[Change]:
        """Everything but folders, at any depth, as if it were added."""
        if (whole := self._listed(tree, _WHOLE)) is None:
            return self.differences(_EMPTY, tree, prefix)
        return _files_that_differ(prefix, {}, whole)

    def differences(self, before: str, after: str, prefix: str = "") -> Iterator[Change]:
        """Walks a level at a time, so that one fetch brings many folders."""
        waiting = deque([_Folder(prefix, before, after)] if before != after else [])
        missed = 0
        while waiting:
            folders = [waiting.popleft() for _ in range(min(len(waiting), BATCH // 2))]
            # Held here, since the cache may be smaller than the walk.
            known = {tree: self._cached(tree) for it in folders for tree in (it.before, it.after)}
            missing = [tree for tree, entries in known.items() if entries is None]
            missed += len(missing)
            try:
                known |= self._fetched(missing) if missed > FEW else {}
            except Unavailable:
                if missed > SOME:
                    raise
            for folder in folders:
                old, new = self._sides(folder, known)
                yield from _files_that_differ(folder.prefix, old, new)
                waiting += _folders_that_differ(folder.prefix, old, new)

    def _sides(self, folder: _Folder, known: Mapping[str, Listing | None]) -> Iterator[Listing]:
        is_one_sided = _EMPTY in (folder.before, folder.after)
        for tree in (folder.before, folder.after):
            if (entries := known[tree]) is not None:
                yield entries
            elif is_one_sided and (whole := self._listed(tree, _WHOLE)) is not None:
                yield {path: entry for path, entry in whole.items() if entry.type != "tree"}
            else:
                yield self.listing(tree)

    def _cached(self, tree: str) -> Listing | None:
        return {} if tree == _EMPTY else self._source.cache.get(self._source.key("tree", tree, ""))

    def _listed(self, tree: str, query: str) -> Listing | None:
        """A tree's entries by path. None when GitHub cut the list short."""

        def fetch() -> Listing | None:
            listed = self._source.get("/git/trees/{id}" + query, id=tree)
            if listed["truncated"]:
                return None
            return {it["path"]: _entry(it["type"], it["mode"], it["sha"]) for it in listed["tree"]}

        if tree == _EMPTY:
            return {}
        return self._source.cache.remember(self._source.key("tree", tree, query), fetch, _size)

    def _fetched(self, trees: Sequence[str]) -> dict[str, Listing]:
        try:
            found = {it.id.decode(): _listing(it) for it in self._packs.objects(Tree, trees)}
        except ReplyTooLarge:
            if not (half := len(trees) // 2):
                return {}
            return self._fetched(trees[:half]) | self._fetched(trees[half:])
        for tree, entries in found.items():
            self._source.cache.put(self._source.key("tree", tree, ""), entries, _size(entries))
        return found


# One name can be a file on one side and a folder on the other.
def _files_that_differ(prefix: str, old: Listing, new: Listing) -> Iterator[Change]:
    for name in old.keys() | new.keys():
        was, now = (
            it if it and it.type != "tree" else None for it in (old.get(name), new.get(name))
        )
        if was != now:
            yield Change(prefix + name, was.id if was else None, now.id if now else None)


def _folders_that_differ(prefix: str, old: Listing, new: Listing) -> Iterator[_Folder]:
    for name in sorted(old.keys() | new.keys()):
        pair = old.get(name), new.get(name)
        was, now = (entry.id if entry and entry.type == "tree" else _EMPTY for entry in pair)
        if was != now:
            yield _Folder(f"{prefix}{name}/", was, now)


def _listing(tree: Tree) -> Listing:
    def entry(mode: int, target: bytes) -> Entry:
        kind = "tree" if stat.S_ISDIR(mode) else "commit" if S_ISGITLINK(mode) else "blob"
        return _entry(kind, f"{mode:06o}", target.decode())

    # Two names that are not UTF-8 have to stay two.
    return {
        it.path.decode(errors="backslashreplace"): entry(it.mode, it.sha) for it in tree.items()
    }


def _entry(kind: str, mode: str, target: str) -> Entry:
    return Entry(kind, mode, submodule_id(target) if kind == "commit" else target)


def _size(entries: Listing | None) -> int:
    return 400 * len(entries or ())
