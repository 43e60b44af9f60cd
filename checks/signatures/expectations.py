"""What a failed assertion expected, and all else that it said but the value which it observed."""

import re

from flakewarden.checks.signatures import assertions, python_sides
from flakewarden.checks.signatures.messages import MAX_LINES, Said
from flakewarden.checks.signatures.noise import mask
from flakewarden.checks.signatures.splitting import split

# Go and Rust print no stack, but say where the assertion is.
POSITION = re.compile(r"(?<!\S)(\S+?\.(?:go|rs)):(\d{1,9})(?::\d++)?:?")

_ERROR = re.compile(r"^[\w.]*?Error(?: \[\w++\])?: *+")
_OBSERVED = re.compile(
    r"(?:(?:\+ )?Received(?: (?:value|array|string|object|length|set|path|number of calls))?"
    r"|[Aa]ctual|left|[Gg]ot|but(?: was)?|Expecting actual|Number of calls) *+:"
)
_EXPECTED = re.compile(r"(?:(?:- )?[Ee]xpected[a-z ]{0,40}+|right *+|[Ww]ant *+):")
_LABEL = re.compile(r"[A-Za-z][A-Za-z ]{0,30}+:(?:\s|$)")
# Each gives the sign of the lines that were observed.
_DIFFS = (
    (re.compile(r"\+ expected - actual|.*\(-got,? \+want\)"), "-"),
    (re.compile(r"(?:-|---) Expected\b(?!:)|\+ actual - expected|.*\(-want,? \+got\)"), "+"),
)
# These are there, or not, by what was observed.
_ASIDE = re.compile(
    r"(?:\+|\+\+\+) (?:Received|Actual)\b(?!:)|@@ |\^$|Diff(?:erence)?:$|\(\d++ matching propert"
    r"|Comparing two different types"
)
_IN_ONE_LINE = [
    re.compile(pattern)
    for pattern in (
        r"^(?P<lead>(?>.*?\bexpected:)) ?(?P<expected>.+?) but was:",
        r"^(?P<lead>(?>.*?\b(?:[Ee]xpected|[Ww]ant(?:ed)?)\b)):? (?P<expected>.+?)[,;]?"
        r" (?:but )?(?:got|found|was)\b",
        r"^(?P<lead>(?>.*?(?:\b[Gg]ot\b| = ))).+?[,; ] ?(?:but )?(?:want(?:ed)?|expected)\b:?"
        r" (?P<expected>.+)",
        r"^(?P<lead>Error:)\s.+? (?P<expected>does not contain .+)",
    )
]
_ABRIDGED = re.compile(r"…|\.\.\.|Array\(|Object \(")
_SHARED_PART = re.compile(r"[][]")  # JUnit 4 brackets the part in which two strings differ


def expectation(said: Said, statement: str) -> list[str] | None:
    """The message without its observed value. None unless both values can be told apart in it."""
    if said.python:
        return python_sides.expectation(said, statement)
    if not said.lines or len(said.lines) >= MAX_LINES:
        return None
    reader = _Reader(said)
    for line in said.lines:
        reader.read(line)
    return reader.kept if reader.is_whole else None


class _Reader:
    """Reads a message line by line. An expected value is kept exactly, and prose without noise."""

    def __init__(self, said: Said) -> None:
        self.kept: list[str] = []
        self._said = said
        self._operator = assertions.operator(said)
        self._under = ""  # "observed", "expected", or the observed sign of a diff
        self._observed = False
        self._expected = bool(self._operator)  # `toBeNull` says it all

    @property
    def is_whole(self) -> bool:
        return self._observed and self._expected

    def read(self, line: str) -> None:
        if POSITION.search(line):
            self._under = ""
        text = POSITION.sub("", line).strip()
        if not text or _ASIDE.match(text):
            return
        if sign := next((sign for heading, sign in _DIFFS if heading.match(text)), ""):
            self._under = sign
            self._prose("" if text[0] in "+-" else text)
        elif self._under in ("+", "-") and not text.startswith(("Test:", "Messages:", "Expected:")):
            self._in_diff(text)
        elif not (self._in_one_line(text) or self._labelled(text)):
            self._unlabelled(text)

    def _in_diff(self, text: str) -> None:
        if text[0] == self._under:
            self._observed = True
        else:
            self._expect(text[1:] if text[0] in "+-" else text)

    def _in_one_line(self, text: str) -> bool:
        if self._said.type == "AssertionError" and self._of_javascript(_ERROR.sub("", text)):
            return True
        found = next(filter(None, (shape.match(text) for shape in _IN_ONE_LINE)), None)
        if not found or self._operator or _ABRIDGED.search(expected := found["expected"]):
            return False
        self._observed, self._under = True, ""
        self._prose(found["lead"])
        bracketed = self._said.type == "ComparisonFailure"
        self._expect(_SHARED_PART.sub("", expected) if bracketed else expected)
        return True

    def _of_javascript(self, text: str) -> bool:
        """Reads Chai's `expected A to be B`, or Node's `A !== B`."""
        if self._operator.startswith("expected ") and not self.kept:
            lead, _, values = text.partition("expected ")
            parts = split(values, (" to ",))
            if len(parts) < 3:
                return False
            wanted = split("".join(parts[1:]), (" but ",))[0]
            self._prose(lead)
            self._expect(wanted)
            self._expected = not _ABRIDGED.search(wanted)  # a diff may yet give all of it
        elif len(parts := split(text, (" !== ", " == "))) == 3 and not self._under:
            self._expect(parts[2])
        else:
            return False
        self._observed = True
        return True

    def _labelled(self, text: str) -> bool:
        if _OBSERVED.match(text):
            self._observed, self._under = True, "observed"
        elif found := _EXPECTED.match(text):
            self._under = "expected"
            self._expect(text[found.end() :])
        elif text.endswith("/. Input:"):  # Node's `assert.match`
            self._observed, self._under = True, "observed"
            self._expect(text)
        else:
            return False
        return True

    def _unlabelled(self, text: str) -> None:
        if _LABEL.match(text):
            self._under = ""
        if self._under == "expected":
            self._expect(text)
        elif not self._under:
            self._prose(text)

    def _expect(self, value: str) -> None:
        if value := value.strip().removesuffix(","):
            self._expected = True
            self.kept.append(value)

    def _prose(self, text: str) -> None:
        self.kept += [mask(text)] if text else []
