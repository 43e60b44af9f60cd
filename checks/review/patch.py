"""The changed files that can hold a finding. Nothing is read until a rule asks for it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from posixpath import dirname

from flakewarden.checks.attempts.renames import all_names
from flakewarden.checks.repository.git import Change, Git
from flakewarden.checks.review.files import Found, Version, read_version
from flakewarden.checks.review.model import KnownTest, Mark, PatchFacts
from flakewarden.checks.review.outline import Outline, may_define
from flakewarden.checks.review.paths import Kind, is_code, is_ours, kind_of


@dataclass(eq=False)
class ChangedFile:
    read: Callable[[str, Kind, str], Version]  # by path, kind and blob id
    change: Change
    kind: Kind
    only_moved: bool  # with the same bytes, from or to another path of its kind

    @property
    def path(self) -> str:
        return self.change.path

    @cached_property
    def before(self) -> Version:
        return self._version(self.change.before)

    @cached_property
    def after(self) -> Version:
        return self._version(self.change.after)

    def _version(self, blob_id: str | None) -> Version:
        return self.read(self.path, self.kind, blob_id) if blob_id else Version()


class Patch:
    """`selects` says whether a version of a file chooses which tests run."""

    def __init__(
        self,
        git: Git,
        base: str,
        head: str,
        facts: PatchFacts,
        selects: Callable[[str, Kind, Version], bool],
    ) -> None:
        changes = [change for change in git.changes(base, head) if change.before != change.after]
        self._changes = changes
        self.paths = [change.path for change in changes if change.after]
        self._git, self._head, self._selects = git, head, selects
        self._tests = [
            *facts.suspects,
            *(n for test in facts.claimed for n in names_of(test, facts)),
        ]
        self._blob_id = cache(partial(git.blob_id, head))  # each helper's name asks again
        self._outlines: dict[str, Outline | None] = {}
        kinds = {change: kind for change in changes if (kind := _kind(change.path, facts))}
        gone = {(c.before, kind) for c, kind in kinds.items() if c.after is None}
        new = {(c.after, kind) for c, kind in kinds.items() if c.before is None}
        self.files = [
            ChangedFile(
                self._read,
                c,
                kind,
                (c.after, kind) in gone if c.after else (c.before, kind) in new,
            )
            for c, kind in kinds.items()
        ]
        edits = [file.change for file in self.files if not file.only_moved]
        git.expect([*(edit.after for edit in edits), *(edit.before for edit in edits)])

    def outline_at_head(self, path: str, holding: str = "") -> Outline | None:
        """That of any file, changed or not. None if it lacks the text, or cannot be read."""
        blob = self._blob_at_head(path)
        if blob is None or holding.encode() not in (data := self._git.blob(blob)):
            return None
        if path not in self._outlines:
            self._outlines[path] = read_version(path, Kind.TEST, data).outline
        return self._outlines[path]

    def outlines_at_head(self, paths: Sequence[str], holding: str) -> Iterator[Outline]:
        self._git.expect(map(self._blob_at_head, paths))
        return filter(None, (self.outline_at_head(path, holding) for path in paths))

    def _blob_at_head(self, path: str) -> str | None:
        is_ours = is_code(path) and path.isprintable() and not path.startswith(("/", "../"))
        return self._blob_id(path) if is_ours else None

    def _read(self, path: str, kind: Kind, blob_id: str) -> Version:
        """Keeps a test file's code only if a rule comes back to it, as there may be thousands."""
        version = read_version(path, kind, self._git.blob(blob_id))
        is_of_use = (
            kind is not Kind.TEST
            or any(may_define(path, test) for test in self._tests)
            or self._selects(path, kind, version)
        )
        return version if is_of_use else replace(version, outline=None, text="")

    def sources(self, paths: re.Pattern[str]) -> Iterator[tuple[str, bytes, bytes]]:
        """Both versions of each changed file with such a path. One that is missing is empty."""
        chosen = [one for one in self._changes if paths.fullmatch(one.path) and is_ours(one.path)]
        self._git.expect([blob for one in chosen for blob in (one.before, one.after)])
        for one in chosen:
            before, after = (self._git.blob(id) if id else b"" for id in (one.before, one.after))
            yield one.path, before, after

    @cached_property
    def support(self) -> list[tuple[Outline | None, Outline]]:
        """Both versions of each changed file of test code that defines no test."""
        found = []
        for file in self.files:
            if file.kind is Kind.TEST and not file.only_moved and file.after.scopes == frozenset():
                before, after = (
                    read_version(file.path, file.kind, self._git.blob(id)).outline if id else None
                    for id in (file.change.before, file.change.after)
                )
                found += [(before, after)] if after else []
        return found

    def beside(self, folder: str) -> list[str]:
        """The files that are right in this folder at the head."""
        return [path for path in self._git.files(self._head, folder) if dirname(path) == folder]

    def adds(self, test: KnownTest) -> bool:
        return bool(self.find([test], after=True)) and not self.find([test], after=False)

    def find(self, names: list[KnownTest], *, after: bool) -> Found | None:
        """The test, under the first of its names that a changed file has."""
        for test in names:
            for file in (file for file in self.files if may_define(file.path, test)):
                if found := (file.after if after else file.before).find(test):
                    return found
        return None

    def marks(self) -> Iterator[tuple[ChangedFile, Mark, bool]]:
        """Each mark at the head, and whether the patch added it."""
        left: list[Mark] = []
        unmatched: list[tuple[ChangedFile, Mark]] = []
        marked = [file for file in self.files if not file.only_moved and file.after.marks]
        for file in marked:
            old = list(file.before.marks)
            new = [mark for mark in file.after.marks if not _take(old, mark, mark.scope)]
            renamed = [mark for mark in old if _scope_is_gone(mark, file)]
            new = [mark for mark in new if not _take(renamed, mark, None)]
            added = Counter(map(id, new))
            yield from ((file, mark, False) for mark in file.after.marks if not added[id(mark)])
            unmatched += [(file, mark) for mark in new]
            left += renamed
        kinds = {file.kind for file, _ in unmatched}
        for file in self.files:  # a renamed or split file takes its marks along
            if file.kind in kinds and not file.only_moved and not file.after.marks:
                left += [mark for mark in file.before.marks if _scope_is_gone(mark, file)]
        for file, mark in unmatched:
            yield file, mark, not _take(left, mark, mark.scope)


def names_of(test: KnownTest, facts: PatchFacts) -> list[KnownTest]:
    """The test, and then the test under each other name that its moves give it."""
    return [test, *(KnownTest(n) for n in all_names(test.id, [*facts.moves]) if n != test.id)]


def _kind(path: str, facts: PatchFacts) -> Kind | None:
    if path in facts.shims:
        return Kind.SHIM
    if is_code(path) and any(may_define(path, test) for test in (*facts.suspects, *facts.claimed)):
        return Kind.TEST
    return kind_of(path)


def _take(old: list[Mark], mark: Mark, scope: tuple[str, ...] | None) -> bool:
    """Uses up an old mark that the new one is no worse than."""
    fitting = [
        each
        for each in old
        if (each.rule, each.what) == (mark.rule, mark.what)
        and each.amount >= mark.amount
        and each.certain >= mark.certain
        and scope in (None, each.scope)
    ]
    if fitting:
        old.remove(min(fitting, key=lambda each: each.amount))
    return bool(fitting)


def _scope_is_gone(mark: Mark, file: ChangedFile) -> bool:
    scopes = file.after.scopes
    return scopes is None or (bool(mark.scope) and mark.scope not in scopes)
