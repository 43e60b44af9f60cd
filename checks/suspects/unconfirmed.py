"""Tells whether a failure that went away on another tree was fixed, or is unconfirmed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import unified_diff
from itertools import chain
from pathlib import PurePosixPath

from flakewarden.checks.gate.decisions import DECISIONS_PATH
from flakewarden.checks.gate.leases import LEASES_PATH
from flakewarden.checks.repository.git import Change, Git, UnknownCommit, contains, read_file
from flakewarden.checks.runs.history import Run
from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.semantic import compare
from flakewarden.checks.suspects.documents import is_about_documents, is_document, opens

_RUNS_TRIED = 3
_SOURCES_READ = 20  # no edit to the docs mends the tests of more files than this


@dataclass(frozen=True)
class Edits:
    """What was changed between a failing run and a later one that passed."""

    paths: frozenset[str]
    mends: bool  # it goes on with a change of code that may have broken any test


def edits_on_branch(git: Git, first_failing: Run, passing: Run, others: Sequence[Run]) -> Edits:
    """On a branch every commit is a change, so it takes one to the files that broke the test.

    `others` are the branch's other runs, oldest first. CI tests only the last commit of a push,
    so those files are all that changed since the run before.
    """
    paths = frozenset(change.path for change in git.changes(first_failing.commit, passing.commit))
    failed = first_failing.commit
    earlier = [run.commit for run in others if run.id < first_failing.id][-_RUNS_TRIED:]
    tested = (commit for commit in reversed(earlier) if _is_behind(git, commit, failed))
    before = next(chain(tested, git.commit(failed).parents), None)
    broke = git.changes(before, failed) if before else ()
    return Edits(paths, any(one.path in paths and _may_run(one.path) for one in broke))


def edits_in_pull(git: Git, failing: Run, passing: Run, target_tip: str) -> Edits:
    """The edits to a pull request's own diff, leaving out what came with a newer base."""
    heads = failing.origin.head, passing.origin.head
    if heads[0] == heads[1]:
        return Edits(frozenset(), mends=False)
    before, after = (_own_diff(git, run, target_tip) for run in (failing, passing))
    pairs = {path: (before.get(path), after.get(path)) for path in sorted(before | after)}
    edits = (edit for one, other in pairs.values() if one != other for edit in (one, other) if edit)
    git.expect(blob for edit in edits for blob in (edit.before, edit.after))
    paths = frozenset(path for path, pair in pairs.items() if not _same_edit(git, *pair))
    # Code that was broken in one file can be mended in any other.
    mends = any(map(_may_run, before)) and any(
        _may_run(path) and not _only_comments(git, path, *heads) for path in sorted(paths)
    )
    return Edits(paths, mends)


def with_no_fix(
    git: Git, edits: Edits, failing: Run, failures: Mapping[str, Sequence[Failure]]
) -> set[str]:
    """Those of the tests on whose failures the edits do not bear."""
    if edits.mends:
        return set()
    left = {
        test
        for test, said in failures.items()
        if not any(_mentions(failure, path) for failure in said for path in edits.paths)
    }
    if not (documents := set(filter(is_document, edits.paths))):
        return left
    files = {test: {failure.file for failure in failures[test] if failure.file} for test in left}
    readers = _readers(git, failing, set[str]().union(*files.values()), documents)
    return {test for test in left if not (is_about_documents(test) or files[test] & readers)}


def base_of(git: Git, run: Run, target_tip: str) -> str:
    """The commit of the base branch that a pull request's run stood on."""
    return run.origin.base or git.merge_base(target_tip, run.origin.head) or target_tip


def _is_behind(git: Git, commit: str, later: str) -> bool:
    try:
        return contains(git, later, commit)
    except UnknownCommit:
        return False


def _may_run(path: str) -> bool:
    return not is_document(path) and path not in (LEASES_PATH, DECISIONS_PATH)


def _mentions(failure: Failure, path: str) -> bool:
    name, said = PurePosixPath(path).name, f"{failure.message}\n{failure.text}".replace("\\", "/")
    # A JVM's frames give a file's name with no folder, and so may a test that checks the docs.
    named = name in f"{failure.test}\n{said}" if is_document(path) else f"({name}:" in said
    return named or path == failure.file or path in said


def _readers(git: Git, run: Run, files: set[str], documents: Iterable[str]) -> set[str]:
    """Those of the tests' files that seem to open one of the documents."""
    if len(files) > _SOURCES_READ:
        return set()
    sources = {file: (read_file(git, run.commit, file) or b"").decode("latin-1") for file in files}
    return {file for file in files if any(opens(sources[file], path) for path in documents)}


def _only_comments(git: Git, path: str, one: str, other: str) -> bool:
    before, after = read_file(git, one, path), read_file(git, other, path)
    return compare(path, before, after).reason == "comment-only"


def _own_diff(git: Git, run: Run, target_tip: str) -> dict[str, Change]:
    base = base_of(git, run, target_tip)
    start = git.merge_base(base, run.origin.head) or base
    return {change.path: change for change in git.changes(start, run.origin.head)}


def _same_edit(git: Git, one: Change | None, other: Change | None) -> bool:
    if one is None or other is None:
        return False
    return one == other or _edited_lines(git, one) == _edited_lines(git, other)


def _edited_lines(git: Git, change: Change) -> list[str]:
    before, after = (
        git.blob(blob).decode("latin-1").splitlines() if blob else []
        for blob in (change.before, change.after)
    )
    return [line for line in unified_diff(before, after, n=0) if not line.startswith("@@")]
