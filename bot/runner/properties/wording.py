"""The reasons about sealed paths, as lines for a terminal."""

from collections.abc import Iterator

from flakewarden.checks.reasons import Reason

_LISTED = 10
_RESEAL = "If that is meant, run `flakewarden seal`, and land both in a pull request of their own."
# For each code: what is wrong, the label of each list of paths, and what to do.
_WORDS = {
    "sealed-mixed": (
        "sealed paths change together with other files, which the check refuses",
        {"sealed": "sealed", "others": "other"},
        "Put the sealed changes in a pull request of their own, for a second person to approve.",
    ),
    "seal-mismatch": (
        "the corpus is not what {path} sealed",
        {"changed": "changed", "added": "added", "removed": "removed"},
        _RESEAL,
    ),
    "seal-missing": ("the corpus has no seal", {}, "Run `flakewarden seal`, and commit {path}."),
    "seal-unreadable": (
        "{path} is not as `flakewarden seal` wrote it",
        {},
        "Restore it, or run `flakewarden seal` again.",
    ),
}


def explain(reason: Reason) -> Iterator[str]:
    fault, lists, advice = _WORDS[reason.code]
    yield fault.format_map(reason.details)
    for key, label in lists.items():
        paths = reason.details[key]
        assert isinstance(paths, tuple)
        for path in paths[:_LISTED]:
            yield f"  {label}: {path if path.isprintable() else repr(path)}"
        if paths[_LISTED:]:
            yield f"  {label}: {len(paths) - _LISTED:,} more"
    yield advice.format_map(reason.details)
