"""Reads a data file as its bytes, also where git has only a pointer to them."""

import hashlib
import re

from flakewarden.checks.semantic.form import Reading

MOST_POINTER_BYTES = 1024
_LFS_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\n"
)


def read(source: bytes) -> Reading:
    """Moving a file into Git LFS, or out of it, is no change."""
    digest = pointed_at(source) or hashlib.sha256(source).hexdigest()
    return Reading([bytes.fromhex(digest)] if source else [])


def pointed_at(source: bytes) -> str | None:
    """The SHA-256 of the content, if this is a Git LFS pointer."""
    found = len(source) <= MOST_POINTER_BYTES and _LFS_POINTER.match(source)
    return found[1].decode() if found else None
