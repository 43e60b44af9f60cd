"""The lines in which a CI job's log holds a copy of an upload.

A copy is written in Braille patterns, one for each byte. The runner turns each secret of the job
into `***` wherever it stands, and a secret may be as short as "1", so no spelling in ASCII is safe.
Nor can a problem matcher or a workflow command be found in them.
"""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256

MAX_LINES = 100
_LINE_BYTES = 1_300  # three times that in UTF-8, which a pipe still takes in one piece
MAX_COPY_BYTES = MAX_LINES * _LINE_BYTES

_TITLE = "Test results, kept for after a re-run"
_OPENING = "\u28ff\u2847\u28b8\u28ff"
MARKS = (_OPENING.encode(), _TITLE.encode())  # every line that is worth reading holds one

_PATTERNS = {byte: 0x2800 + byte for byte in range(256)}
_BYTES = {pattern: byte for byte, pattern in _PATTERNS.items()}
_PLACE = struct.Struct(">Q6sB")  # the workflow run, the copy's digest, the line's number
_LEFT_OUT = struct.Struct(">I")
_LINE = re.compile(f"{_OPENING}([\u2800-\u28ff]{{{_PLACE.size},}})")
_ANNOUNCED = re.compile(rf"{_TITLE} \(run (\d{{1,20}}), copy ([0-9a-f]{{12}})\)")


@dataclass(frozen=True)
class Copy:
    """An upload as gzipped JSON, or as much of it as fits. Empty if nothing does."""

    packed: bytes
    left_out: int = 0  # failing tests that it does not name


def lines_of(copy: Copy, run: int) -> Iterator[str]:
    """What a job of this workflow run prints: one folded group."""
    data = _LEFT_OUT.pack(copy.left_out) + copy.packed
    digest = _digest(data)
    yield f"::group::{_TITLE} (run {run}, copy {digest.hex()})"
    for number, at in enumerate(range(0, len(data), _LINE_BYTES)):
        line = _PLACE.pack(run, digest, number) + data[at : at + _LINE_BYTES]
        yield _OPENING + line.decode("latin-1").translate(_PATTERNS)
    yield "::endgroup::"


def fits(copy: Copy) -> bool:
    return _LEFT_OUT.size + len(copy.packed) <= MAX_COPY_BYTES


def copies_in(log: bytes, run: int) -> list[Copy | None]:
    """The copies that jobs of this workflow run printed, with None for each that is damaged.

    Tests can print anything, so those of any other run are passed over.
    """
    text = log.decode(errors="replace")
    lines: dict[bytes, dict[int, bytes]] = defaultdict(dict)
    for found in _ANNOUNCED.finditer(text):
        if int(found[1]) == run:
            lines[bytes.fromhex(found[2])] = {}
    for found in _LINE.finditer(text):
        line = found[1].translate(_BYTES).encode("latin-1")
        its_run, digest, number = _PLACE.unpack_from(line)
        if its_run == run:  # a test may quote a line again, and cut it short
            known = lines[digest].get(number, b"")
            lines[digest][number] = max(known, line[_PLACE.size :], key=len)
    return [_joined(digest, parts) for digest, parts in lines.items()]


def _joined(digest: bytes, parts: dict[int, bytes]) -> Copy | None:
    data = b"".join(parts[number] for number in sorted(parts))
    if len(data) < _LEFT_OUT.size or _digest(data) != digest:
        return None
    return Copy(data[_LEFT_OUT.size :], *_LEFT_OUT.unpack_from(data))


def _digest(data: bytes) -> bytes:
    return sha256(data).digest()[:6]
