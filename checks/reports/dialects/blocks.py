"""The blocks of source that a line is in, as their indentation shows."""

from collections.abc import Iterator, Sequence


def outwards_from(source: Sequence[str], number: int) -> Iterator[str]:
    """The line of this number, then each above it that is less indented, without their margins."""
    margin = None
    for line in reversed(source[:number] if number <= len(source) else ()):
        code = line.lstrip()
        if code and (margin is None or len(line) - len(code) < margin):
            margin = len(line) - len(code)
            yield code
