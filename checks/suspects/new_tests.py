"""Reads from git whether a pull request added a test, and whether it has deleted it again.

An inventory cannot tell this: a run may leave a test out, and one with another name may be it.
"""

import re
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import takewhile
from threading import Lock

from cachetools import LRUCache, cached

from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.repository.git import Git, UnknownCommit, read_file
from flakewarden.checks.repository.subject import Subject
from flakewarden.checks.runs.history import FailingRow

_FILES_READ = 50
_LINES_COMPARED = 50
_ALIKE = 0.8  # of two lines' characters


def is_new(git: Git, test: str, row: FailingRow, trunk: str) -> bool | None:
    """Whether the judged branch lacked the test where the failing commit left that branch.

    None where the source does not show it, as for a parameter case or a generated name.
    """
    try:
        fork_point = git.merge_base(trunk, row.run.origin.head)
        file = fork_point and _file_of(git, test, row, fork_point)
        if not (fork_point and file) or git.blob_id(row.run.origin.head, file) is None:
            return False  # it came with the base of the test merge
        if (based := git.blob_id(fork_point, file)) is None:
            return True
        if based == git.blob_id(row.run.origin.head, file):
            return None if TestId.parse(test).case else False
        before, failing = (_text(git, at, file) for at in (fork_point, row.run.origin.head))
    except UnknownCommit:
        return None
    title = _title(test)
    if len(title.findall(before)) < len(title.findall(failing)):
        return True
    return None if title.search(failing) is None or TestId.parse(test).case else False


def is_deleted(git: Git, test: str, row: FailingRow, subject: Subject, *, others_ran: bool) -> bool:
    """Whether the test's code has gone from the head, and is nowhere else in the pull request.

    `others_ran` says that a whole run of the head had the tests beside this one, and not it.
    """
    try:
        file = _file_of(git, test, row, subject.start)
        return file is not None and _is_deleted(
            git, test, file, row.run.origin.head, subject, others_ran
        )
    except UnknownCommit:
        return False


@cached(LRUCache(1024), key=lambda git, *rest: rest, lock=Lock())
def _is_deleted(
    git: Git, test: str, file: str, failing: str, subject: Subject, others_ran: bool
) -> bool:
    title = _title(test)
    old, new = (_text(git, at, file) for at in (failing, subject.head))
    named, still_named = len(title.findall(old)), len(title.findall(new))
    if new.strip() and not still_named < named:
        # A case or a generated test has no code of its own, so nothing may come in its place.
        return others_ran and _words(new) < _words(old)
    if still_named and not others_ran:
        return False
    body = _body(old, new, title) if named else _lines(old)
    changed = {change.path for change in git.changes(failing, subject.head)}
    others = sorted(changed & subject.paths - {file})
    kept = Counter(_lines(old)) - Counter(body)
    added = list(Counter(_lines(new)) - (kept | Counter(_lines(_text(git, subject.start, file)))))
    # A test moves to a file of its own kind.
    alike = [path for path in others if path.rpartition(".")[2] == file.rpartition(".")[2]]
    if len(alike) > _FILES_READ:
        return False
    for path in alike:
        was, based, now = (
            Counter(_lines(_text(git, at, path))) for at in (failing, subject.start, subject.head)
        )
        arrived = list(now - (was | based))
        if named and any(map(title.search, arrived)):
            return False
        added += arrived
    compared = body[:_LINES_COMPARED]
    again = sum(bool(get_close_matches(line, added, 1, _ALIKE)) for line in compared)
    return 2 * again < len(compared)


def _file_of(git: Git, test: str, row: FailingRow, start: str) -> str | None:
    """The test's file. Where its report named none, the one changed file that has its title."""
    if file := row.file or TestId.parse(test).file:
        return file
    changes = [change for change in git.changes(start, row.run.origin.head) if change.after]
    paths = [change.path for change in changes] if len(changes) <= _FILES_READ else []
    found = [path for path in paths if _title(test).search(_text(git, row.run.origin.head, path))]
    return found[0] if len(found) == 1 else None


def _title(test: str) -> re.Pattern[str]:
    # Open at the front, since `_test_a` or `DISABLED_a` is the test switched off.
    title = TestId.parse(test).title.removesuffix("()")
    return re.compile(rf"{re.escape(title)}(?!\w)")


def _body(old: str, new: str, title: re.Pattern[str]) -> list[str]:
    """The lines that were indented under the test's title, or else the title's own."""
    lines, remaining = old.splitlines(), set(new.splitlines())
    titled = [at for at, line in enumerate(lines) if title.search(line)]
    if not titled:  # the title runs over several lines
        return _lines(old)
    start = next((at for at in titled if lines[at] not in remaining), titled[-1])
    depth = _indent(lines[start])
    under = takewhile(
        lambda line: _indent(line) > depth or line.lstrip()[:1] in ("", ")", "{"),
        lines[start + 1 :],
    )
    return _worded(under) or _worded([lines[start]])


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _text(git: Git, commit: str, path: str) -> str:
    return (read_file(git, commit, path) or b"").decode(errors="replace")


def _lines(text: str) -> list[str]:
    return _worded(text.splitlines())


def _worded(lines: Iterable[str]) -> list[str]:
    return [line.strip() for line in lines if re.search(r"\w", line)]


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text))
