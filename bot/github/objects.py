"""A repository's git objects. None ever changes, so each is fetched once."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from flakewarden.bot.github.api import Api
from flakewarden.bot.github.cache import Cache
from flakewarden.checks.repository.git import (
    Change,
    Commit,
    UnknownCommit,
    submodule_content,
    submodule_id,
)
from flakewarden.handlers.ports.github import Refused, Repository

REPO = "/repos/{owner}/{repo}"

_COMPARE = REPO + "/compare/{base}...{head}"
_NO_COMMIT = (404, 409, 422)  # 409: the repository is empty
_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"  # git knows it without storing it


class _Entry(NamedTuple):
    type: str  # blob, tree, or commit for a submodule
    mode: str
    id: str


class Objects:
    """Reads a repository through GitHub's API, which implements `checks.repository.git.Git`.

    Files are found through trees. There a missing file is a missing entry, whereas the contents API
    answers 404 both for that and for a repository that we can no longer read.
    """

    def __init__(self, api: Api, repository: Repository, cache: Cache) -> None:
        self._api = api
        self._repository = repository
        self._cache = cache

    def commit(self, commit: str) -> Commit:
        return self._cache.remember(
            self._key("commit", commit), lambda: self._fetch_commit(commit), _commit_size
        )

    def blob_id(self, commit: str, path: str) -> str | None:
        entry = self._entry(commit, path)
        return entry.id if entry and entry.type != "tree" else None

    def blob(self, blob_id: str) -> bytes:
        def fetch() -> bytes:
            return base64.b64decode(self._object("/git/blobs/{id}", id=blob_id)["content"])

        key = self._key("blob", blob_id)
        return submodule_content(blob_id) or self._cache.remember(key, fetch, len)

    def files(self, commit: str, folder: str) -> dict[str, str]:
        folder = folder.rstrip("/")
        entry = self._entry(commit, folder)
        if entry is None or entry.type != "tree":
            return {}
        with _about(commit):
            below = self._below(entry.id, f"{folder}/" if folder else "")
            return {path: found.id for path, found in below if found.type == "blob"}

    def changes(self, before: str, after: str) -> Sequence[Change]:
        trees = self.commit(before).tree, self.commit(after).tree
        with _about(f"{before} or {after}"):
            return self._cache.remember(
                self._key("changes", *trees),
                lambda: tuple(sorted(self._differences(*trees, ""), key=lambda c: c.path)),
                lambda changes: sum(350 + len(change.path) for change in changes),
            )

    def merge_base(self, one: str, other: str) -> str | None:
        def fetch() -> str | None:
            try:
                compared = self._object("/compare/{a}...{b}?per_page=1", a=one, b=other)
            except Refused as error:
                self._require_unrelated(error, one, other)
                return None
            return str(compared["merge_base_commit"]["sha"])

        return self._cache.remember(self._key("merge base", one, other), fetch, lambda _: 100)

    def commits(self, base: str, head: str) -> Sequence[Commit]:
        def fetch() -> tuple[Commit, ...]:
            where = self._where(base=base, head=head)
            try:
                listed = [_commit(item) for item in self._api.pages(_COMPARE, where, "commits")]
            except Refused as error:
                self._require_unrelated(error, base, head)
                history = self._api.pages(REPO + "/commits?sha={head}", where)
                listed = [_commit(item) for item in history][::-1]
            for commit in listed:
                self._cache.put(self._key("commit", commit.id), commit, _commit_size(commit))
            return tuple(listed)

        return self._cache.remember(
            self._key("commits", base, head), fetch, lambda found: sum(map(_commit_size, found))
        )

    def _where(self, **variables: Any) -> dict[str, Any]:
        owner, _, repo = self._repository.name.partition("/")
        return {"owner": owner, "repo": repo, **variables}

    def _key(self, *parts: str) -> tuple[object, ...]:
        # By repository, so that knowing an id does not open another repository's object.
        return (self._repository.id, *parts)

    def _object(self, path: str, **variables: str) -> Any:
        return self._api.get(REPO + path, self._where(**variables), etag=False)

    def _fetch_commit(self, commit: str) -> Commit:
        # Unlike /git/commits, this names the authors' logins. The page size is that of the diff.
        with _about(commit):
            return _commit(self._object("/commits/{id}?per_page=1", id=commit))

    def _require_unrelated(self, error: Refused, *commits: str) -> None:
        """Raises unless a comparison failed because the histories are unrelated.

        It is 404 for those, but also for what we cannot see.
        """
        if error.status in _NO_COMMIT:
            for commit in commits:
                self._fetch_commit(commit)
        if error.status != 404:
            raise error

    def _entry(self, commit: str, path: str) -> _Entry | None:
        entry: _Entry | None = _Entry("tree", "040000", self.commit(commit).tree)
        with _about(commit):
            for name in path.split("/") if path else ():
                entry = self._tree(entry.id).get(name) if entry and entry.type == "tree" else None
        return entry

    def _tree(self, tree: str) -> Mapping[str, _Entry]:
        if (entries := self._listing(tree, "")) is None:
            raise Refused(f"the folder with tree id {tree} is too large for GitHub to list", 413)
        return entries

    def _listing(self, tree: str, query: str) -> Mapping[str, _Entry] | None:
        """A tree's entries by path. None when GitHub cut the list short."""

        def fetch() -> Mapping[str, _Entry] | None:
            listed = self._object("/git/trees/{id}" + query, id=tree)
            if listed["truncated"]:
                return None
            return {item["path"]: _entry(item) for item in listed["tree"]}

        if tree == _EMPTY_TREE:
            return {}
        return self._cache.remember(
            self._key("tree", tree, query), fetch, lambda found: 400 * len(found or ())
        )

    def _below(self, tree: str, prefix: str) -> Iterator[tuple[str, _Entry]]:
        """Everything but folders, at any depth: in one call where GitHub can list that much."""
        whole = self._listing(tree, "?recursive=1")
        for path, entry in (self._tree(tree) if whole is None else whole).items():
            if entry.type != "tree":
                yield prefix + path, entry
            elif whole is None:
                yield from self._below(entry.id, f"{prefix}{path}/")

    def _differences(self, before: str | None, after: str | None, prefix: str) -> Iterator[Change]:
        if before == after:
            return
        if before is None or after is None:
            for path, entry in self._below(before or after or _EMPTY_TREE, prefix):
                yield Change(path, before and entry.id, after and entry.id)
            return
        old, new = self._tree(before), self._tree(after)
        for name in old.keys() | new.keys():
            pair = old.get(name), new.get(name)
            # One name can be a file on one side and a folder on the other.
            was, now = (entry if entry and entry.type != "tree" else None for entry in pair)
            if was != now:
                yield Change(prefix + name, was.id if was else None, now.id if now else None)
            left, right = (entry.id if entry and entry.type == "tree" else None for entry in pair)
            yield from self._differences(left, right, f"{prefix}{name}/")


@contextmanager
def _about(commit: str) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        if error.status in _NO_COMMIT:
            raise UnknownCommit(commit) from error
        raise


def _entry(item: Any) -> _Entry:
    target = submodule_id(item["sha"]) if item["type"] == "commit" else item["sha"]
    return _Entry(item["type"], item["mode"], target)


def _commit(item: Any) -> Commit:
    return Commit(
        id=item["sha"],
        tree=item["commit"]["tree"]["sha"],
        parents=tuple(parent["sha"] for parent in item["parents"]),
        message=item["commit"]["message"],
        author=(item["author"] or {}).get("login"),
        committer=(item["committer"] or {}).get("login"),
    )


def _commit_size(commit: Commit) -> int:
    return 600 + len(commit.message)
