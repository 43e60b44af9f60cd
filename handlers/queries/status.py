"""The verdict as data, for the API and the command line."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.names import find_test
from flakewarden.checks.repository.github import Pull
from flakewarden.checks.runs.history import FailingRow, History, Run
from flakewarden.checks.text.documents import shown
from flakewarden.checks.verdict import Facts, Suspect, Verdict, judge
from flakewarden.handlers.facts.gathering import Judged, gather, known_names, of_branch, of_pull
from flakewarden.handlers.queries.next_steps import next_steps
from flakewarden.handlers.tracking.weekly import weekly_counts
from flakewarden.handlers.views.check import Page, fitted, links_of, title
from flakewarden.handlers.views.jobs import culprits_of
from flakewarden.handlers.views.markdown import said
from flakewarden.handlers.warden import Warden


class Absent(BadInput):
    """What was asked about is not on record."""


class Ambiguous(Absent):
    """Several tests fit the name that was given."""

    def __init__(self, cause: str, names: Sequence[str]) -> None:
        super().__init__(cause)
        self.names = names


class Over(Absent):
    """The pull request that was asked about has merged or closed."""

    def __init__(self, cause: str, pull: Pull) -> None:
        super().__init__(cause)
        self.pull = pull


def status_of(
    warden: Warden, *, pull: int = 0, branch: str | None = None, test: str | None = None
) -> dict[str, Any]:
    """The verdict on a pull request or a branch, for every test or for the one named."""
    judged = subject_asked(warden, pull, branch)
    verdict = judge(facts := gather(warden, *judged))
    if test:
        test = find_test(test, known_names(warden, verdict))
        verdict = judge(facts := gather(warden, *judged, [test]))
    page = Page(warden, facts, verdict)
    suspects = verdict.suspects_named(test) if test else verdict.suspects
    unconfirmed = [one for one in verdict.unconfirmed if not test or one.history.answers_to(test)]
    return {
        **heading(warden, facts, verdict),
        "summary": fitted(page.about_test(test) if test else page.sections()),
        "suspects": [
            _suspect(one) | _where_to_look(warden, facts, one.name, one.history) for one in suspects
        ],
        "unconfirmed": [
            {"test": one.name, "failures": [failure_data(row, row.went_away) for row in one.rows]}
            for one in unconfirmed
        ],
        "elsewhere": [
            {"test": one.name, "failures": [failure_data(f.row, f.passed) for f in one.flakes]}
            | {"runs": one.history.runs, "failed": one.history.failed}
            | _where_to_look(warden, facts, one.name, one.history)
            for one in verdict.elsewhere
            if not test or one.history.answers_to(test)
        ],
        "next": next_steps(page, facts, verdict, test),
        "faults": _faults(verdict),
        "untested": untested_data(verdict),
        "weeks": [asdict(week) | {"monday": str(week.monday)} for week in weekly_counts(warden)],
    }


def heading(warden: Warden, facts: Facts, verdict: Verdict) -> dict[str, Any]:
    """What every answer about a verdict begins with."""
    return {
        "repository": warden.repository.name,
        "branch": facts.subject.branch,
        "pull": facts.subject.pull,
        "commit": facts.subject.commit,
        "conclusion": verdict.conclusion,
        "title": title(verdict),
    }


def subject_asked(warden: Warden, pull: int, branch: str | None) -> Judged:
    """What to judge for this pull request or branch. With neither, the default branch."""
    if pull:
        state = warden.pulls.get(pull)
        if state is None or state.pull.state != "open":
            cause = f"{warden.repository.name} has no open pull request {pull}"
            raise Over(cause, state.pull) if state else Absent(cause)
        return of_pull(warden, state)
    if branch and not has_verdict(warden, branch):
        raise Absent(f"the branch {shown(branch)} is not judged; ask about its pull request")
    if judged := of_branch(warden, branch):
        return judged
    raise Absent("the default branch has no commit yet")


def has_verdict(warden: Warden, branch: str) -> bool:
    """Whether the branch is on record, and the policy has it judged."""
    return bool(branch.isprintable() and warden.tips.get(branch) and warden.judged([branch]))


def _suspect(suspect: Suspect) -> dict[str, Any]:
    lease = suspect.lease
    return {
        "test": suspect.name,
        "suite": suspect.history.identity.suite,
        "file": suspect.file,
        "state": suspect.state,
        "blocks": suspect.blocks,
        "scope": "repository" if suspect.wide else "pull",
        "runs": suspect.history.runs,
        "failed": suspect.history.failed,
        "reasons": [reason.code for reason in suspect.reasons],
        "lease": lease
        and {"owner": lease.owner, "expires_on": str(lease.expires_on), "spent": suspect.spent},
        "failures": [failure_data(one.row, one.passed) for one in suspect.standing],
    }


def _where_to_look(warden: Warden, facts: Facts, name: str, history: History) -> dict[str, Any]:
    return {
        "code_owners": facts.code_owners(history.file),
        "diagnosis": diagnosis_data(warden, facts, history),
        "url": links_of(warden, facts).test(name),
    }


def diagnosis_data(warden: Warden, facts: Facts, history: History) -> dict[str, Any] | None:
    if (found := facts.finding(history)) is None:
        return None
    data = found.model_dump(mode="json", include={"commit", "mechanism", "evidence"})
    lead = found.unconfirmed and found.unconfirmed.model_dump(exclude={"conditions"})
    return data | {"culprits": culprits_of(found, warden.repository.url), "unconfirmed": lead}


def failure_data(row: FailingRow, passed: Run | None) -> dict[str, Any]:
    return {
        "id": row.id,
        "message": row.headline,
        "digest": row.digest,
        "location": row.location,
        "commit": row.run.commit,
        "variant": row.run.variant,
        "failed_in": asdict(row.run.ci),
        "passed_in": passed and asdict(passed.ci),
    }


def untested_data(verdict: Verdict) -> dict[str, str] | None:
    why = verdict.untested
    return {"code": why.code, "text": said(why)} if why else None


def _faults(verdict: Verdict) -> list[str]:
    waiting = [f"unapproved-{ask.kind}" for ask in verdict.asks if not ask.granted]
    return [*(fault.code for fault in verdict.faults), *waiting]
