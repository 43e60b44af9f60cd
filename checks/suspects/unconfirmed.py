"""Tells whether a failure that went away on another tree was fixed, or is unconfirmed."""

from collections.abc import Iterable, Sequence
from difflib import unified_diff
from pathlib import PurePosixPath

from flakewarden.checks.repository.git import Change, Git
from flakewarden.checks.runs.history import Run
from flakewarden.checks.runs.upload import Failure


def fix_in_sight(git: Git, first_failing: Run, passing: Run, failures: Iterable[Failure]) -> bool:
    """Whether a change between a branch's failing and passing run bears on the failure.

    On a branch every commit is a change, so a change alone does not count.
    """
    changed = {
        change.path
        for change in git.changes(first_failing.commit, passing.commit)
        if not change.path.lower().endswith((".md", ".rst"))
    }
    if any(_mentions(failure, path) for failure in failures for path in changed):
        return True
    parents = git.commit(first_failing.commit).parents
    broke = git.changes(parents[0], first_failing.commit) if parents else ()
    return any(change.path in changed for change in broke)


def same_own_diff(git: Git, one: Run, other: Run, target_tip: str) -> bool:
    """Whether two runs of a pull request differ only in the base under them."""
    if one.origin.head == other.origin.head:
        return True
    ours, theirs = _own_diff(git, one, target_tip), _own_diff(git, other, target_tip)
    if [change.path for change in ours] != [change.path for change in theirs]:
        return False
    return all(
        a == b or _edited_lines(git, a) == _edited_lines(git, b)
        for a, b in zip(ours, theirs, strict=True)
    )


def base_of(git: Git, run: Run, target_tip: str) -> str:
    """The commit of the base branch that a pull request's run stood on."""
    return run.origin.base or git.merge_base(target_tip, run.origin.head) or target_tip


def _mentions(failure: Failure, path: str) -> bool:
    # A JVM's frames give a file's name with no folder.
    frame = f"({PurePosixPath(path).name}:"
    return path == failure.file or path in failure.text.replace("\\", "/") or frame in failure.text


def _own_diff(git: Git, run: Run, target_tip: str) -> Sequence[Change]:
    base = base_of(git, run, target_tip)
    start = git.merge_base(base, run.origin.head) or base
    return sorted(git.changes(start, run.origin.head), key=lambda change: change.path)


def _edited_lines(git: Git, change: Change) -> list[str]:
    before, after = (
        git.blob(blob).decode("latin-1").splitlines() if blob else []
        for blob in (change.before, change.after)
    )
    return [line for line in unified_diff(before, after, n=0) if not line.startswith("@@")]
