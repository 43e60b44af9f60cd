"""Keeps a few lines of a download that is too long to hold, as it comes in."""

_LONGEST_LINE = 2**16  # of a longer one, only the end is sure to be seen


class Sieve:
    """Passes the lines that hold one of the marks. With no marks, it passes everything."""

    def __init__(self, marks: tuple[bytes, ...]) -> None:
        self._marks = marks
        self._begun = b""

    def passed(self, chunk: bytes) -> bytes:
        if not self._marks:
            return chunk
        text = self._begun + chunk
        end = text.rfind(b"\n") + 1
        self._begun = text[end:][-_LONGEST_LINE:]
        if not any(mark in text for mark in self._marks):
            return b""
        lines = text[:end].splitlines(keepends=True)
        return b"".join(line for line in lines if any(mark in line for mark in self._marks))

    def rest(self) -> bytes:
        """What is left to pass at the end: a last line with no line break."""
        return self.passed(b"\n") if self._begun else b""
