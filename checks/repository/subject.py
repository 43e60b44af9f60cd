"""The subject of a verdict: the commits that one check is about."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Subject:
    """What is judged: a pull request's head with the tip of its base, or a commit of a branch."""

    commit: str  # carries the check; in a merge queue it is not the pull request's head
    head: str
    base: str
    start: str  # where the head left the base
    branch: str  # the base branch
    pull: int | None = None
    paths: frozenset[str] = frozenset()  # that the pull request changes

    @classmethod
    def on_branch(cls, branch: str, commit: str) -> "Subject":
        return cls(commit=commit, head=commit, base=commit, start=commit, branch=branch)

    def holder(self, path: str) -> str:
        """The commit whose version of this file would land."""
        return self.head if path in self.paths else self.base
