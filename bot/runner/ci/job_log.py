"""Tells known flakes from new failures: in the job's log, and in its summary on Actions."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from flakewarden.checks.runs.upload import Triaged
from flakewarden.checks.text.spans import code_span, linked

# What needs the author first: its label in the log, its heading, and what to do.
_KINDS = {
    "new": ("new failure", "New failures", "These are no known flakes."),
    "other": (
        "not its usual flake",
        "Flaky tests that failed in a new way",
        "This change may have broken them.",
    ),
    "recurred": ("flake is back", "Flakes that are back", "Each had an accepted fix."),
    "known": (
        "known flake",
        "Known flakes",
        "They have failed like this, and passed, on the same code. A re-run clears none that is "
        "red: that takes a fix or a lease.",
    ),
}
_LISTED = 50  # of a kind. Actions takes 1 MiB from a step


def lines_by_kind(triaged: Sequence[Triaged]) -> Iterator[list[str]]:
    for kind, (label, _, _) in _KINDS.items():
        yield [
            f"{label}: {one.test}{_known_of(one, str, ' ({})')} {one.url}"
            for one in triaged
            if one.kind == kind
        ]


def write_summary(triaged: Sequence[Triaged], file: str) -> None:
    """Adds to the file, which other commands of the step may have written to."""
    parts = []
    for kind, (_, heading, advice) in _KINDS.items():
        if theirs := [one for one in triaged if one.kind == kind]:
            lines = [
                f"- {linked(code_span(one.test), one.url)}{_known_of(one, code_span, ': {}')}"
                for one in theirs[:_LISTED]
            ]
            lines += [f"- And {len(theirs) - _LISTED:,} more."] * (len(theirs) > _LISTED)
            parts += [f"### {heading}", advice, "\n".join(lines)]
    with Path(file).open("a", encoding="utf-8") as summary:
        summary.write("\n\n".join(["\n## Flakewarden", *parts]) + "\n")


def _known_of(one: Triaged, as_text: Callable[[str], str], form: str) -> str:
    if one.kind == "new":
        return ""
    facts = [
        {"red": "red", "owned": "owned"}.get(one.state or ""),
        one.runs and f"flaked in {one.failed:,} of {one.runs:,} runs",
        f"owner {as_text(one.owner)}" if one.owner else "no owner",
        one.cause and f"cause {as_text(one.cause)}",
    ]
    return form.format("; ".join(str(fact) for fact in facts if fact))
