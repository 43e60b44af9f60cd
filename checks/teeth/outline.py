"""The sites of one commit's test code, and which of them are the same on two commits."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import SequenceMatcher

from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.teeth.languages import INSTRUMENTERS, instrumenter_for
from flakewarden.checks.teeth.sites import Site, Source, wrap

Function = tuple[str, tuple[str, ...]]  # a path, and the names in it

_SUPPORT = re.compile(
    r"(?:^|[/._-])_*(?:tests?|specs?|testing|conftest|e2e|helpers?|support|test_?utils?)_*[/._-]"
    r"|[a-z]Test/",
    re.IGNORECASE,
)
_OTHERS_CODE = re.compile(r"(?:^|/)(?:node_modules|vendor|third_party|testdata)/")
_MOST_FILES = 40
_HELPER_DEPTH = 2


def function_of(site: Site) -> Function:
    return site.path, site.function


def is_support(path: str) -> bool:
    """Whether the path is that of code which tests use, and the product does not."""
    return bool(_SUPPORT.search(path)) and not _OTHERS_CODE.search(path)


class Outline:
    """The files that have been read on one commit. `read` gives None for one that it lacks."""

    def __init__(self, read: Callable[[str], bytes | None]) -> None:
        self._read = read
        self.sources: dict[str, Source] = {}
        self.unreadable: dict[str, str] = {}  # and why

    @property
    def sites(self) -> list[Site]:
        return [site for source in self.sources.values() for site in source.sites]

    def add(self, paths: Iterable[str]) -> None:
        for path in paths:
            if path not in self.sources and (source := self._source(path)):
                self.sources[path] = source

    def _source(self, path: str) -> Source | None:
        if len(self.sources) >= _MOST_FILES or (content := self._read(path)) is None:
            return None
        if not (language := instrumenter_for(path)):
            self.unreadable[path] = "is in a language that Flakewarden cannot instrument"
            return None
        try:
            return language.read(path, content)
        except Exception:  # a gap in our reader is no fault of the fix
            self.unreadable[path] = "could not be parsed"
            return None

    def add_helpers(
        self, callers: Iterable[Site], mentioning: Callable[[set[str]], list[str]]
    ) -> None:
        """Reads the files that define what these sites name, and what that names in turn."""
        for _ in range(_HELPER_DEPTH):
            names = {word for site in callers for word in site.words if word.isidentifier()}
            for path in mentioning(names) if names else ():
                source = None if path in self.sources else self._source(path)
                if source and any(names.intersection(site.function) for site in source.sites):
                    self.sources[path] = source
            callers = [site for site in self.sites if names.intersection(site.function)]

    def of_test(self, test: str) -> list[Site]:
        """The sites in a test's own function, and in those that it defines."""
        name = TestId.parse(test)
        sites = [site for site in self.sites if site.path == name.container]
        sites = sites if name.container in self.sources else self.sites
        exact = [s for s in sites if name.path and s.function[: len(name.path)] == name.path]
        # It may be inherited, or its name may hold a package or a module.
        return exact or [site for site in sites if name.title in site.function]

    def instrumented(self, folder: str) -> dict[str, bytes]:
        """The files as a probe runs them. A site's number is its place in `sites`."""
        numbers = {site: number for number, site in enumerate(self.sites)}
        files: dict[str, bytes] = {}
        for language in INSTRUMENTERS:
            own = {
                path: wrap(source, numbers)
                for path, source in self.sources.items()
                if instrumenter_for(path) is language
            }
            files |= language.equip(own, folder) if own else {}
        return files


def reached(callers: Iterable[Site], among: Collection[Site]) -> list[Site]:
    """Those sites whose functions the callers name, directly or through one another."""
    names = {word for site in callers for word in site.words}
    while True:
        found = [site for site in among if site.function and site.function[-1] in names]
        if (more := {word for site in found for word in site.words}) <= names:
            return found
        names |= more


def pair_up(parent: Outline, fix: Outline, renamed: Mapping[str, str]) -> dict[Site, Site]:
    """Each of the parent's sites that the fix keeps in its place, with the fix's own.

    `renamed` has the paths and the names of functions that the fix changes.
    """

    def key(site: Site) -> tuple[object, ...]:
        function = tuple(renamed.get(name, name) for name in site.function)
        return function, site.kind, site.form, site.negated

    kept: dict[Site, Site] = {}
    for path, source in parent.sources.items():
        other = fix.sources.get(renamed.get(path, path))
        old, new = source.sites, other.sites if other else ()
        matcher = SequenceMatcher(None, [*map(key, old)], [*map(key, new)], autojunk=False)
        for start, other_start, size in matcher.get_matching_blocks():
            kept |= zip(old[start : start + size], new[other_start:], strict=False)
    return kept


def near_first(paths: Iterable[str], to: str) -> list[str]:
    return sorted(paths, key=lambda path: (-len(posixpath.commonpath([path, to])), path))
