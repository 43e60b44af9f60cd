"""Which of the tests that ran are those that a patch touched."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from flakewarden.checks.hunting.model import Flake
from flakewarden.checks.identity.ids import TestId, containers_of
from flakewarden.checks.review.model import KnownTest
from flakewarden.checks.review.outline import may_define, titles_of
from flakewarden.checks.screening.touched import EVERY, Touched

_NAMED = 5


class Matcher:
    """Pairs the tests that ran with the definitions that a patch touched."""

    def __init__(self, touched: Iterable[Touched]) -> None:
        self._by_path: dict[str, list[Touched]] = defaultdict(list)
        for one in touched:
            self._by_path[one.path].append(one)
        self._found: dict[str, Touched] = {}

    def choose(self, files: Sequence[str], tests: Sequence[str]) -> list[str]:
        """Those of a suite's tests that the patch touched in these files, in their order."""
        by_container = defaultdict(list)
        for test in tests:
            by_container[TestId.parse(test).container].append(test)
        for path in files:
            is_rust = path.endswith(".rs")
            own = (t for t in by_container.values() if is_rust or may_define(path, KnownTest(t[0])))
            self._match(path, [test for group in own for test in group])
        return [test for test in tests if test in self._found]

    def _match(self, path: str, tests: Sequence[str]) -> None:
        touched = self._by_path[path]
        exact = {one.title: one for one in touched}
        patterns = [one for one in touched if "*" in one.title or "[" in one.title]
        for test in tests:
            for title in _titles(path, test):
                fitting = (one for one in patterns if fnmatchcase(title, one.title))
                if found := exact.get(title) or next(fitting, None):
                    self._found.setdefault(test, found)
        # One that ran under no name of its own is a base class's.
        matched = set(self._found.values())
        inherited = {one.title.rpartition(" ")[2]: one for one in touched if one not in matched}
        for test in tests if path.endswith(".py") else ():
            if found := inherited.get(TestId.parse(test).title):
                self._found.setdefault(test, found)

    def placed(self, flake: Flake) -> Flake:
        """The flake with a line of the patch: a culprit's, or where the touched test starts."""
        involved = (self._found.get(test) for test in (flake.test, *flake.polluters))
        imported = (self._by_path.get(file) for file in containers_of(flake.polluters))
        places = [(one.file, one.line) for one in flake.culprits if one.file in self._by_path]
        places += [(one.path, one.line) for one in involved if one]
        places += [(own[0].path, 1) for own in imported if own]
        file, line = next((place for place in places if place[1]), (None, None))
        return flake.model_copy(update={"file": file, "line": line})

    def left(self) -> list[str]:
        """The touched tests that did not run, for `Hunt.untried`."""
        matched = set(self._found.values())
        left = [
            one
            for touched in self._by_path.values()
            for one in touched
            if one not in matched and not one.title.endswith(EVERY)
        ]
        places = ", ".join(f"{one.path}:{one.line}" for one in left[:_NAMED])
        more = f" and {len(left) - _NAMED:,} more" * (len(left) > _NAMED)
        return [f"the tests at {places}{more}, which were skipped or did not run"] * bool(left)


def _titles(path: str, test: str) -> Sequence[str]:
    return (
        TestId.parse(test).path[-2:] if path.endswith(".rs") else titles_of(path, KnownTest(test))
    )
