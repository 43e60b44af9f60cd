"""A repository's git objects. None ever changes, so each is fetched once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from flakewarden.bot.github import ancestry
from flakewarden.bot.github.api import Api
from flakewarden.bot.github.blobs import Blobs
from flakewarden.bot.github.cache import Cache
from flakewarden.bot.github.packs import Packs
from flakewarden.bot.github.source import REPO, Source
from flakewarden.bot.github.trees import Entry, Trees
from flakewarden.checks.repository.git import Change, Commit, UnknownCommit, submodule_content
from flakewarden.handlers.ports.github import GitHubError, Refused, Repository, Unavailable

T = TypeVar("T")

_COMPARE = REPO + "/compare/{base}...{head}"
_NO_COMMIT = (404, 409, 422)  # 409: the repository is empty
_MOST_COMPARED = 300  # commits, at a call for each hundred, before git lists them


class Objects:
    """Reads a repository through GitHub's API, which implements `checks.repository.git.Git`.

    Files are found through trees. There a missing file is a missing entry, whereas the contents API
    answers 404 both for that and for a repository that we can no longer read. Whatever would take
    many calls is fetched by git.
    """

    def __init__(self, api: Api, repository: Repository, cache: Cache) -> None:
        self._api = api
        self._cache = cache
        self._source = Source(api, repository, cache)
        self._where = self._source.where
        self._packs = Packs(self._source)
        self._trees = Trees(self._source, self._packs)
        self._blobs = Blobs(self._source, self._packs)

    def commit(self, commit: str) -> Commit:
        return self._cache.remember(
            self._source.key("commit", commit), lambda: self._fetch_commit(commit), _commit_size
        )

    def blob_id(self, commit: str, path: str) -> str | None:
        entry = self._entry(commit, path)
        return entry.id if entry and entry.type != "tree" else None

    def blob(self, blob_id: str) -> bytes:
        return self._blobs.read(blob_id)

    def expect(self, blob_ids: Iterable[str | None]) -> None:
        self._blobs.expect(blob_ids)

    def files(self, commit: str, folder: str) -> dict[str, str]:
        folder = folder.rstrip("/")
        entry = self._entry(commit, folder)
        if entry is None or entry.type != "tree":
            return {}
        with _about(commit):
            below = sorted(self._trees.below(entry.id, folder and f"{folder}/"), key=_path)
        return {it.path: it.after for it in below if it.after and not submodule_content(it.after)}

    def changes(self, before: str, after: str) -> Sequence[Change]:
        trees = self.commit(before).tree, self.commit(after).tree
        with _about(f"{before} or {after}"):
            return self._cache.remember(
                self._source.key("changes", *trees),
                lambda: tuple(sorted(self._trees.differences(*trees), key=_path)),
                lambda changes: sum(350 + len(change.path) for change in changes),
            )

    def merge_base(self, one: str, other: str) -> str | None:
        def fetch() -> str | None:
            where = self._where(base=one, head=other)
            try:
                compared = self._api.get(_COMPARE + "?per_page=1", where, etag=False, again=False)
            except GitHubError as error:
                if isinstance(error, Refused) and "No common ancestor" in str(error):
                    return None
                self._require_askable(error, one, other)
                return self._by_git(ancestry.merge_base, one, other)
            return str(compared["merge_base_commit"]["sha"])

        return self._cache.remember(
            self._source.key("merge base", one, other), fetch, lambda _: 100
        )

    def commits(self, base: str, head: str) -> Sequence[Commit]:
        def fetch() -> tuple[Commit, ...]:
            listed = self._between(base, head)
            for commit in listed:
                self._cache.put(self._source.key("commit", commit.id), commit, _commit_size(commit))
            return tuple(listed)

        return self._cache.remember(
            self._source.key("commits", base, head),
            fetch,
            lambda found: sum(map(_commit_size, found)),
        )

    def _fetch_commit(self, commit: str) -> Commit:
        # Unlike /git/commits, this names the authors' logins. The page size is that of the diff.
        path, where = REPO + "/commits/{id}?per_page=1", self._where(id=commit)
        with _about(commit):
            try:
                return _commit(self._api.get(path, where, etag=False, again=False))
            except GitHubError as error:
                if not _may_be_the_diff(error):
                    raise
            return self._log(commit, 1)[0]

    def _log(self, commit: str, count: int = 100) -> list[Commit]:
        """The commit, and those behind it. GitHub lists them with no diff."""
        listed = self._source.get("/commits?sha={id}&per_page={count}", id=commit, count=count)
        return [_commit(item) for item in listed]

    def _between(self, base: str, head: str) -> list[Commit]:
        by_git = partial(ancestry.commits, listed=self._log)
        pages = self._api.pages(_COMPARE, self._where(base=base, head=head), "commits", again=False)
        try:
            first = [_commit(item) for item in islice(pages, _MOST_COMPARED)]
        except GitHubError as error:
            self._require_askable(error, base, head)
            return self._by_git(by_git, base, head)
        if len(first) == _MOST_COMPARED:
            with suppress(Unavailable):
                return by_git(self._packs, base, head)
        return [*first, *map(_commit, pages)]

    def _require_askable(self, error: GitHubError, *commits: str) -> None:
        """Raises unless git may know what a failed comparison did not say.

        It is 404 for unrelated histories, but also for what we cannot see.
        """
        if _may_be_the_diff(error):
            return
        if not (isinstance(error, Refused) and error.status in _NO_COMMIT):
            raise error
        for commit in commits:
            self._fetch_commit(commit)

    def _by_git(self, find: Callable[[Packs, str, str], T], one: str, other: str) -> T:
        try:
            return find(self._packs, one, other)
        except Unavailable:
            for commit in (one, other):  # git has one refusal for a missing commit and all else
                self._fetch_commit(commit)
            raise

    def _entry(self, commit: str, path: str) -> Entry | None:
        entry: Entry | None = Entry("tree", "040000", self.commit(commit).tree)
        with _about(commit):
            for name in path.split("/") if path else ():
                entry = entry and (
                    self._trees.listing(entry.id).get(name) if entry.type == "tree" else None
                )
        return entry


def _may_be_the_diff(error: GitHubError) -> bool:
    """A diff that takes too long gets 422, a 5xx or no answer. So does a missing commit get 422."""
    if isinstance(error, Refused):
        return error.status in (406, 422) and "No commit found" not in str(error)
    return isinstance(error, Unavailable) and not error.retry_after


def _path(change: Change) -> str:
    return change.path


@contextmanager
def _about(commit: str) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        if error.status in _NO_COMMIT:
            raise UnknownCommit(commit) from error
        raise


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
