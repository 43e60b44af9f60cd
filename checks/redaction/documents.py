"""Strikes a value from stored JSON, and from attempts, whose files are named by their digests."""

import json
import re
from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Any

import rfc8785

from flakewarden.checks.redaction.masking import MASK

Strike = Callable[[str], str]

_ID = re.compile(r"[0-9a-f]{12,64}")
_NAMED_IN_ORDER = ("evidence", "records", "")  # each names only files of the folders before it


def struck(value: Any, strike: Strike) -> Any:
    """The JSON value with the secret struck from its strings.

    Fields keep their names, and an id may hold a short value by chance.
    """
    if isinstance(value, dict):
        return {k if k.isidentifier() else strike(k): struck(v, strike) for k, v in value.items()}
    if isinstance(value, list):
        return [struck(item, strike) for item in value]
    if not isinstance(value, str):
        return value
    after = strike(value)
    return value if _ID.fullmatch(value) and MASK in after and after != MASK else after


def struck_json(text: str, strike: Strike) -> str:
    """The text with the value struck, or the same text if it does not hold the value."""
    value = json.loads(text)
    return text if (after := struck(value, strike)) == value else json.dumps(after)


def resealed(files: Mapping[str, bytes], strike: Strike) -> tuple[dict[str, bytes], dict[str, str]]:
    """An attempt's files without the value, and the new digest of each one that has changed."""
    kept, digests = {}, dict[str, str]()

    def renamed_or_struck(text: str) -> str:
        return digests.get(text) or strike(text)

    for path in sorted(files, key=_rank):
        try:
            value = json.loads(files[path])
            after = struck(value, renamed_or_struck)
            content = files[path] if after == value else rfc8785.dumps(after)
        except (ValueError, RecursionError):  # a stray file, which no attempt names
            content = strike(files[path].decode()).encode()
        old, new = sha256(files[path]).hexdigest(), sha256(content).hexdigest()
        digests.update({old: new} if old != new else {})
        kept[path.replace(old, new)] = content
    return kept, digests


def _rank(path: str) -> int:
    folder = path.rpartition("/")[0]
    return _NAMED_IN_ORDER.index(folder) if folder in _NAMED_IN_ORDER else 0
