"""Commits and pushes. A branch called `owner:name` lives in that owner's fork."""

from collections.abc import Mapping

from flakewarden.bot.demo.standin import history
from flakewarden.bot.demo.standin.issues import Issues
from flakewarden.bot.demo.standin.objects import EXECUTABLE, FILE, Commit, Entry
from flakewarden.bot.demo.standin.shapes import checks, commits
from flakewarden.bot.demo.standin.shapes.accounts import emit
from flakewarden.bot.demo.standin.state import AUTHOR, locked, person

Edits = Mapping[str, str | bytes | None]


class Branches(Issues):
    """The layer of a repository's driver that commits and pushes."""

    @locked
    def orphan(self, branch: str, files: Edits, *, author: str = AUTHOR) -> str:
        """Pushes a commit that has no parent."""
        sha = self.write_commit(self._edit(None, files), [], "Initial commit", author)
        self.push(branch, sha, author)
        return sha

    @locked
    def commit(
        self,
        branch: str,
        files: Edits | None = None,
        message: str = "Change",
        *,
        author: str = AUTHOR,
        start: str | None = None,
    ) -> str:
        """Pushes one commit. A new branch begins at `start`, or else at the default branch.

        None deletes a file, and a file that begins with `#!` is executable.
        """
        parent = self.tips.get(branch) or self.sha(start or self.default_branch)
        sha = self.write_commit(self._edit(parent, files or {}), [parent], message, author)
        self.push(branch, sha, author)
        return sha

    @locked
    def amend(
        self,
        branch: str,
        files: Edits | None = None,
        message: str | None = None,
        *,
        author: str = AUTHOR,
    ) -> str:
        tip = self.store.commits[self.tips[branch]]
        tree = self._edit(self.tips[branch], files or {})
        sha = self.write_commit(tree, list(tip.parents), message or tip.message, author)
        self.push(branch, sha, author)
        return sha

    @locked
    def force_push(self, branch: str, to: str, *, author: str = AUTHOR) -> None:
        """Creates or moves the branch to a commit or to another branch's tip."""
        self.push(branch, self.sha(to), author)

    @locked
    def revert(self, branch: str, commit: str, *, author: str = AUTHOR) -> str:
        undone, tip = self.store.commits[commit], self.tips[branch]
        tree = history.apply(self.store, tip, commit, undone.parents[0])
        message = f'Revert "{undone.message.splitlines()[0]}"\n\nThis reverts commit {commit}.'
        sha = self.write_commit(tree, [tip], message, author)
        self.push(branch, sha, author)
        return sha

    @locked
    def delete_branch(self, branch: str, by: str = AUTHOR) -> None:
        self.push(branch, None, by)

    @locked
    def read(self, ref: str, path: str) -> str | None:
        entry = self.store.files(self.sha(ref)).get(path)
        return None if entry is None else self.store.blobs[entry.id].decode()

    def write_commit(
        self, tree: str, parents: list[str], message: str, author: str, committer: str | None = None
    ) -> str:
        people = person(author), person(committer or author)
        commit = Commit(tree, tuple(parents), message.rstrip("\n"), *people, self.site.clock())
        return self.store.add_commit(commit)

    def push(self, branch: str, after: str | None, by: str) -> None:
        """Moves a branch; None deletes it. Every move comes through here, whoever makes it."""
        before = self.tips.get(branch)
        if before == after:
            return
        event = commits.push(self, branch, before, after, by)
        self._set_tip(branch, after)
        if ":" not in branch:
            emit(self, "push", by, **event)
            if after and after not in self.suites:
                self.suites[after] = self.site.new_id()
                suite = checks.suite(self, after)
                emit(self, "check_suite", by, action="requested", check_suite=suite)
        self._follow(branch, after, by)
        if branch == self.default_branch:
            for commit in event["commits"]:
                self._close_named(commit["message"], by)

    def _set_tip(self, branch: str, sha: str | None) -> None:
        if sha is None:
            del self.tips[branch]
        else:
            self.tips[branch] = sha
        if ":" not in branch:
            self.store.set_ref(f"refs/heads/{branch}", sha)

    def _follow(self, branch: str, after: str | None, by: str) -> None:
        """Moves an open pull request with its branch, or closes it if either branch is gone."""
        for pull in (pull for pull in self.pulls if pull.open):
            if after is None and branch in (pull.branch, pull.base):
                self.close_issue(pull, by)
            elif after and branch == pull.branch:
                before, pull.head, pull.base_sha = pull.head, after, self.tips[pull.base]
                self.store.set_ref(f"refs/pull/{pull.number}/head", after)
                self._announce(pull, "synchronize", by, before=before, after=after)

    def _edit(self, commit: str | None, edits: Edits) -> str:
        files = self.store.files(commit)
        for path, content in edits.items():
            if content is None:
                del files[path]
            else:
                raw = content.encode() if isinstance(content, str) else content
                mode = EXECUTABLE if raw.startswith(b"#!") else FILE
                files[path] = Entry(mode, self.store.add_blob(raw))
        return self.store.add_tree(files)
