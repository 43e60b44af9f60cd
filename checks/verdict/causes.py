"""The red suspects of one cause, which one command can lease."""

from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.names import candidates, find_test
from flakewarden.checks.text.documents import shown
from flakewarden.checks.text.quoting import repository_path
from flakewarden.checks.verdict.facts import Facts
from flakewarden.checks.verdict.model import Suspect, Verdict

MOST_LEASED = 200  # by one command


def of_one_cause(facts: Facts, verdict: Verdict, cause: str) -> list[Suspect]:
    """The red suspects whose cause is this file or in this folder, or the same as this test's.

    A file is the cause of its own tests, and of those whose diagnosis blames it. Two tests have one
    cause if they fail alike, or if their diagnoses give one mechanism and blame one file first.
    """
    red, path = verdict.in_state("red"), repository_path(cause)

    def is_in_path(one: Suspect) -> bool:
        files = filter(None, (one.file, *_blamed(facts, one)[1:]))
        return any(f"/{file}".endswith(f"/{path}") or file.startswith(f"{path}/") for file in files)

    exact = [one for one in red if path in (one.file, *_blamed(facts, one)[1:])]
    if path and (found := exact or [*filter(is_in_path, red)]):
        return found
    by_name = {one.name: one for one in verdict.suspects}
    if not candidates(cause, by_name):
        raise BadInput(
            f"{shown(cause)} is no flaky test, and no red test's file or diagnosed cause"
        )
    named = by_name[find_test(cause, by_name)]
    said, blamed = _said(named), _blamed(facts, named)[:2]

    def is_alike(one: Suspect) -> bool:
        return bool(said & _said(one) or (blamed and _blamed(facts, one)[:2] == blamed))

    return [one for one in red if one is named or is_alike(one)]


def _said(suspect: Suspect) -> set[str]:
    return {one.row.digest for one in suspect.standing if one.row.has_text}


def _blamed(facts: Facts, suspect: Suspect) -> tuple[str, ...]:
    """Its diagnosed mechanism, and then the files."""
    found = facts.finding(suspect.history)
    if not (found and found.mechanism):
        return ()
    files = [*found.causes, *(one.file for one in found.culprits if one.file)]
    return (found.mechanism, *files) if files else ()
