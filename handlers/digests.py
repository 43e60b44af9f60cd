"""Short digests that are stored: as ids, and to tell whether something has changed.

They are taken from data alone, so that renaming a class or a field changes none of them.
"""

import json
from collections.abc import Callable
from datetime import date
from hashlib import sha256

from flakewarden.checks.attempts import Blobs
from flakewarden.checks.gate.leases import Lease, write_lease
from flakewarden.handlers.ports.github import Annotation, CheckRun

# How stored format 1 spelled each kind. A digest cannot be migrated, since its text is gone.
_FORMAT_1 = {
    date: "datetime.date({0.year}, {0.month}, {0.day})",
    Annotation: (
        "Annotation(path={0.path!r}, line={0.line}, level={0.level!r}, title={0.title!r}, "
        "message={0.message!r})"
    ),
    Blobs: "Blobs(path={0.path!r}, parent={0.parent!r}, fix={0.fix!r})",
    Lease: (
        "Lease(test_id={0.test_id!r}, owner={0.owner!r}, reason={0.reason!r}, "
        "expires_on={0.expires_on!r}, leased_on={0.leased_on!r}, "
        "failure_rate={0.failure_rate!r}, locations={0.locations!r}, renewals={0.renewals}, "
        "adopted={0.adopted})"
    ),
}


def digest(*parts: object) -> str:
    """The digest to store. The parts are JSON values, or of a kind that `_canonical` lists."""
    return _hashed(parts, _canonical)


def stored_digests(*parts: object) -> list[str]:
    """Each digest under which these parts may be on record, today's first."""
    return list(dict.fromkeys([digest(*parts), _hashed(parts, _as_format_1)]))


def shown_pull(*, is_open: bool, head: str, target: str, body: str, auto_merge: bool) -> str:
    """What a webhook and the API have to agree on, of a pull request."""
    return digest(is_open, head, target, body, auto_merge)


def shown_repository(*, name: str, default_branch: str, private: bool, archived: bool) -> str:
    """What a webhook and the API have to agree on, of a repository."""
    return digest(name, default_branch, private, archived)


def _hashed(parts: object, spell: Callable[[object], object]) -> str:
    return sha256(json.dumps(parts, default=spell).encode()).hexdigest()[:16]


def _canonical(value: object) -> object:
    match value:
        case date():
            return value.isoformat()
        case frozenset():
            return sorted(json.dumps(one, default=_canonical) for one in value)
        case Lease():
            return write_lease(value)
        case Blobs():
            return value.path, value.parent, value.fix
        case Annotation():
            return value.path, value.line, value.level, value.title, value.message
        case CheckRun():
            shown = value.conclusion, value.title, value.summary
            return *shown, value.annotations, value.details_url
    raise TypeError(f"a {type(value).__name__} has no canonical form to take a digest of")


def _as_format_1(value: object) -> object:
    if isinstance(value, frozenset):
        return sorted(str(_as_format_1(one)) for one in value)
    if isinstance(value, CheckRun):
        notes = [str(_as_format_1(note)) for note in value.annotations]
        return (
            f"CheckRun(conclusion={value.conclusion!r}, title={value.title!r}, "
            f"summary={value.summary!r}, annotations=({', '.join(notes)}{',' * (len(notes) == 1)}),"
            f" details_url={value.details_url!r})"
        )
    return _FORMAT_1[type(value)].format(value)
