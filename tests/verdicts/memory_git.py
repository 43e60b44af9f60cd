"""A repository in memory, which answers all that the rules ask of `Git`."""

from hashlib import sha1

from flakewarden.checks.repository.git import Change, Commit, UnknownCommit


def _id(*content):
    # The rules cache by id across repositories, so an id has to follow from the content.
    return sha1(repr(content).encode()).hexdigest()


class MemoryGit:
    """Each commit has at most one parent."""

    def __init__(self):
        self._blobs, self._trees, self._commits = {}, {}, {}

    def add(self, parent, edits, message="Change", author="author"):
        """Commits these texts on top of the parent. None deletes a file."""
        tree = dict(self._tree(parent)) if parent else {}
        for path, text in edits.items():
            if text is None:
                del tree[path]
            else:
                tree[path] = _id(text)
                self._blobs[tree[path]] = text.encode()
        tree_id = _id(sorted(tree.items()))
        commit_id = _id(tree_id, parent, message, author)
        parents = (parent,) if parent else ()
        self._trees[tree_id] = tree
        self._commits[commit_id] = Commit(commit_id, tree_id, parents, message, author)
        return commit_id

    def lose(self, commit):
        """As GitHub does with a commit that nothing refers to."""
        del self._commits[commit]

    def commit(self, commit):
        if commit not in self._commits:
            raise UnknownCommit(commit)
        return self._commits[commit]

    def blob_id(self, commit, path):
        return self._tree(commit).get(path)

    def expect(self, blob_ids):
        pass

    def blob(self, blob_id):
        return self._blobs[blob_id]

    def files(self, commit, folder):
        return {p: blob for p, blob in self._tree(commit).items() if p.startswith(f"{folder}/")}

    def changes(self, before, after):
        old, new = self._tree(before), self._tree(after)
        paths = sorted(path for path in old | new if old.get(path) != new.get(path))
        return [Change(path, old.get(path), new.get(path)) for path in paths]

    def merge_base(self, one, other):
        theirs = self._lineage(other)
        return next((commit.id for commit in self._lineage(one) if commit in theirs), None)

    def commits(self, base, head):
        known = self._lineage(base)
        return [commit for commit in reversed(self._lineage(head)) if commit not in known]

    def _tree(self, commit):
        return self._trees[self.commit(commit).tree]

    def _lineage(self, commit):
        """The commit and its ancestors, newest first."""
        found = self.commit(commit)
        return [found, *(self._lineage(found.parents[0]) if found.parents else ())]
