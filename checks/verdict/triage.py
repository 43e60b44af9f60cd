"""Whether each failure of one run is a known flake."""

from collections.abc import Iterator, Set

from flakewarden.checks.repairs.wording import place_of
from flakewarden.checks.runs.history import History, Identity, Run
from flakewarden.checks.runs.upload import Triaged
from flakewarden.checks.verdict.facts import Facts
from flakewarden.checks.verdict.model import Suspect, Verdict


def triage(facts: Facts, verdict: Verdict, run: Run, tests: Set[str]) -> Iterator[Triaged]:
    """Each of the run's failing tests, by the name that the run gave it."""
    suspects = {
        name: one
        for one in verdict.suspects
        for name in (one.history.identity, *one.history.earlier)
    }
    histories = {history.identity: history for history in facts.histories}
    for test in sorted(tests):
        suspect = suspects.get(identity := Identity(run.suite, test))
        history = suspect.history if suspect else histories.get(identity)
        kind = _kind(facts, history, suspect, run) if history else "new"
        if history is None or kind == "new":
            yield Triaged(test=test, kind="new")
            continue
        lease = suspect.lease if suspect and not suspect.spent else None
        yield Triaged(
            test=test,
            kind=kind,
            state=suspect.state if suspect else None,
            runs=history.runs,
            failed=history.failed,
            owner=lease.owner if lease else ", ".join(facts.code_owners(history.file)),
            cause=_cause(facts, history),
        )


def _kind(facts: Facts, history: History, suspect: Suspect | None, run: Run) -> str:
    believes = facts.scope.believes
    rows = [row for row in history.rows if row.run.id == run.id]
    standing = {one.row.id for one in suspect.standing} if suspect else set()
    flakes = [
        row
        for row in history.rows
        if row.run.id != run.id and believes(row.run)
        if row.id in standing or any(map(believes, row.passes))
    ]
    if suspect and suspect.covers is not None:
        is_covered = all(suspect.owns(row) and not suspect.says_something_new(row) for row in rows)
        return "known" if is_covered else "other"
    is_alike = bool(rows) and all(
        any(row.likeness & old.likeness for old in flakes) for row in rows
    )
    codes = {reason.code for reason in suspect.reasons} if suspect else set()
    if is_alike:
        return "recurred" if codes & {"fixed", "recurred", "possible-recurrence"} else "known"
    return "other" if flakes and not (suspect and suspect.state == "explained") else "new"


def _cause(facts: Facts, history: History) -> str:
    if not ((found := facts.finding(history)) and found.mechanism):
        return ""
    place = next(filter(None, map(place_of, found.culprits)), None)
    return f"{found.mechanism} at {place}" if place else found.mechanism
