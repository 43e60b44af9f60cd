"""Examines many fixes at the price of one build: each is a test of its own in the same file."""

import re
from typing import NamedTuple

import pytest

from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.teeth.change import Change, Version
from flakewarden.checks.teeth.examination import examine
from flakewarden.checks.teeth.outline import is_support
from flakewarden.checks.teeth.probes import read_probe, write_forced
from flakewarden.checks.teeth.sites import ERROR, FORCED, RAN

GONE, NOT_RUN, NOT_REPORTED = "assertion-gone", "assertion-not-run", "failure-not-reported"


class Row(NamedTuple):
    name: str
    parent: str  # the test's body
    fix: str
    fault: str | None = None
    unshown: int = 0


def each(rows):
    return pytest.mark.parametrize("number", range(len(rows)), ids=[row.name for row in rows])


class Variants:
    """A subclass has `file`, `rows`, `files(bodies, side)`, `identity(number)` and `run`.

    `run(files, number, calm)` gives what the test printed if it failed, and else None. The parent's
    code under test is wrong unless `calm`, and the fix's is right.
    """

    def __init__(self, folder):
        self.folder = folder
        self.old, self.new = (
            {p: t.encode() for p, t in self.files([getattr(r, s) for r in self.rows], s).items()}
            for s in ("parent", "fix")
        )

    def check(self, number):
        self.number, test = number, self.identity(number)
        text = self.run(self.old, number, calm=False)
        assert text, "the parent passes"
        failure = Failure(test=test, text=text)
        self.change = Change(self.version(self.old), self.version(self.new), [failure])
        teeth = examine(self.change, self, 1, {})
        row = self.rows[number]
        assert (teeth.fault, len(teeth.unshown)) == (row.fault, row.unshown), teeth

    def version(self, files):
        support = [path for path in files if is_support(path)]

        def mentioning(words):
            return [p for p in support if words & set(re.findall(r"\w+", files[p].decode()))]

        return Version(self.identity(self.number), [self.file], [], support, files.get, mentioning)

    def fix(self, forced, error):
        return self.probe(self.change.fix, self.new, forced, error)

    def fails_unprovoked(self):
        return False

    def parent(self, provoked=False):
        return self.probe(self.change.parent, self.old, {}, "")

    def probe(self, outline, files, forced, error):
        for name, text in (FORCED, write_forced(forced, outline.sites)), (ERROR, error), (RAN, ""):
            (self.folder / name).write_text(text)
        failure = self.run(files | outline.instrumented(str(self.folder)), self.number, calm=True)
        notes = (self.folder / RAN).read_text()
        return read_probe("failed" if failure else "passed", notes, outline.sites)

    def written(self, files):
        """A folder with these files, and whether it is new."""
        root = self.folder / f"{hash(tuple(sorted(files.items()))) % 10**12}"
        if is_new := not root.exists():
            for path, content in files.items():
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_bytes(content)
        return root, is_new
