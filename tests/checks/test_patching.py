"""A fix's change, applied to another version of its file."""

import pytest

from flakewarden.checks.fixes.patching import Conflict, patched
from tests.verdicts.tables import table


def lines(letters):
    return None if letters is None else "".join(f"{letter}\n" for letter in letters).encode()


@table(
    "parent fix other expected",
    {
        "the same bytes": ("abc", "aXc", "abc", "aXc"),
        "an edit far away": ("abcde", "Xbcde", "abcdY", "XbcdY"),
        "an edit on the next line": ("abc", "aXc", "abY", "aXY"),
        "lines that the other lacks": ("pqabc", "pqaXc", "abc", "aXc"),
        "two changes round an edit": ("abc", "XbZ", "aYYc", "XYYZ"),
        "a removal": ("abc", "ac", "Yabc", "Yac"),
        "a line added at the top": ("ab", "Xab", "Yb", "XYb"),
        "a line added at the end": ("ab", "abX", "Yab", "YabX"),
        "a line added after one that the other lacks": ("abc", "abXc", "ac", "aXc"),
        "a removed blank line that the other lacks": ("p a b", "p b", "a b", "b"),
        "a blank line among those that the fix replaces": ("abcd", "aXd", "ab cd", "aXd"),
        "a file that the fix leaves alone": ("a", "a", "Y", "Y"),
        "a new file": (None, "X", None, "X"),
        "a deleted file": ("a", None, "a", None),
    },
)
def test_it_applies_with(parent, fix, other, expected):
    assert patched(*map(lines, (parent, fix, other))) == lines(expected)


@table(
    "parent fix other",
    {
        "the same line": ("abc", "aXc", "aYc"),
        "a line between two that the fix replaces": ("abcd", "aXd", "abYcd"),
        "both neighbours of an added line": ("abcd", "abXcd", "aYd"),
        "a file that the other lacks": ("a", "X", None),
        "a file that both add": (None, "X", "Y"),
        "a file that the fix deletes": ("a", None, "Y"),
        "a binary file": ("\0bc", "\0bX", "\0Ybc"),
    },
)
def test_it_conflicts_where_the_other_differs_in(parent, fix, other):
    with pytest.raises(Conflict):
        patched(*map(lines, (parent, fix, other)))


def test_a_missing_last_line_break_is_no_conflict():
    assert patched(b"a\nb", b"a\nb\nX\n", b"Y\na\nb") == b"Y\na\nb\nX\n"
