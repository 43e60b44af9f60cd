"""Reviews a patch that is given as text."""

import hashlib
import textwrap

from flakewarden.checks.repository.git import Change
from flakewarden.checks.review import PatchFacts, review


class TwoTrees:
    """As much of `checks.git.Git` as a review may use. It notes every blob that is read."""

    def __init__(self, before, after):
        self._blobs = {}
        self._trees = {"base": self._store(before), "head": self._store(after)}
        self.read = []

    def _store(self, files):
        tree = {}
        for path, text in files.items():
            data = text if isinstance(text, bytes) else textwrap.dedent(text).encode()
            tree[path] = hashlib.sha1(data).hexdigest()
            self._blobs[tree[path]] = data
        return tree

    def changes(self, before, after):
        old, new = self._trees[before], self._trees[after]
        paths = sorted(path for path in old | new if old.get(path) != new.get(path))
        return [Change(path, old.get(path), new.get(path)) for path in paths]

    def blob_id(self, commit, path):
        return self._trees[commit].get(path)

    def files(self, commit, folder):
        return {path: id for path, id in self._trees[commit].items() if path.startswith(folder)}

    def expect(self, blob_ids):
        pass

    def blob(self, blob_id):
        self.read.append(self._blobs[blob_id])
        return self._blobs[blob_id]


def reviewed(before, after, **facts):
    return review(TwoTrees(before, after), "base", "head", PatchFacts(**facts))


def summary(before, after, **facts):
    return [(f.rule, f.line, f.blocking) for f in reviewed(before, after, **facts)]
