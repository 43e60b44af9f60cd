"""What differs in a test's name from run to run: an address, a UUID, the time."""

import re
from collections.abc import Collection, Iterator
from datetime import UTC, datetime

_DAY = 86_400
_HEX = "[0-9a-fA-F]"
# Written so that JavaScript and Go read them as Python does.
_SHAPES = {
    "<uuid>": rf"{_HEX}{{8}}-?{_HEX}{{4}}-?[147]{_HEX}{{3}}-?[89abAB]{_HEX}{{3}}-?{_HEX}{{12}}",
    "<address>": rf"0x0*[1-9a-fA-F]{_HEX}{{7,10}}[08]",
    "<hash>": "[0-9a-f]{5,8}",  # what the JVM prints after a class and an @
    "<time>": r"\d{4}-\d\d-\d\d[T _]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?Z?|\d{10}(?:\.\d+|\d{3,9})?",
}
_NOISE = re.compile(
    "|".join(
        rf"(?<=[\w;]@)({shape})(?![\w.-])"
        if mask == "<hash>"
        else rf"(?<![^\W_])({shape})(?![^\W_])"
        for mask, shape in _SHAPES.items()
    )
)
_HEX_AS_ZERO = bytes.maketrans(b"123456789abcdefABCDEF", b"0" * 21)
_MASKS = list(_SHAPES)
_MASK = re.compile(f"({'|'.join(_MASKS)})")


def may_hold_noise(text: str) -> bool:
    """Whether `noise_in` could find any. This is quick, and takes many names at once."""
    shape = text.encode(errors="replace").translate(_HEX_AS_ZERO)
    return b"00000000" in shape or b"00:00" in shape or ("@" in text and b"@00000" in shape)


def noise_in(name: str, now: float) -> Iterator[str]:
    """The parts of a name that may be noise. One that the source spells out is none."""
    for found in _NOISE.finditer(name) if may_hold_noise(name) else ():
        mask, text = _mask_for(found), found[0]
        is_round = mask == "<address>" and text.endswith("0000")
        if not is_round and (mask != "<time>" or _is_about(text, now)):
            yield text


def masked(name: str, noise: Collection[str]) -> str:
    return _NOISE.sub(lambda found: _mask_for(found) if found[0] in noise else found[0], name)


def is_masked(name: str) -> bool:
    return _MASK.search(name) is not None


def as_pattern(name: str) -> str:
    """A regular expression, with no anchors, for whatever is masked to this name."""
    return "".join(
        f"(?:{_SHAPES[part]})" if part in _SHAPES else re.sub(r"[$(-+.?\[-^{-}]", r"\\\g<0>", part)
        for part in _MASK.split(name)
    )


def _mask_for(found: re.Match[str]) -> str:
    return _MASKS[(found.lastindex or 1) - 1]


def _is_about(time: str, now: float) -> bool:
    """Whether a time is the run's own, in any zone. Any other is the test's input."""
    if time[:10].isdecimal():
        return abs(int(time[:10]) - now) < _DAY
    days = (datetime.fromtimestamp(now + shift, UTC) for shift in (-_DAY, 0, _DAY))
    return time[:10] in (day.date().isoformat() for day in days)
