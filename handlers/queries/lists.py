"""A repository's suspects, its leases and its weekly counts."""

from dataclasses import asdict

from flakewarden.checks.runs.history import History
from flakewarden.checks.verdict import Suspect
from flakewarden.handlers.queries.status import untested_data
from flakewarden.handlers.queries.view import Data, Judgement
from flakewarden.handlers.tracking.weekly import weekly_counts
from flakewarden.handlers.views.markdown import said
from flakewarden.handlers.warden import Warden


def suspects_of(view: Judgement) -> Data:
    """The suspects and the listed tests. Those that hit the most pull requests come first."""
    verdict = view.verdict
    suspects = [_suspect(view, one) for one in verdict.suspects]
    unconfirmed = [_counts(view, one.name, one.history) for one in verdict.unconfirmed]
    elsewhere = [_counts(view, one.name, one.history) for one in verdict.elsewhere]
    return view.heading() | {
        "suspects": sorted(suspects, key=_rank),
        "unconfirmed": sorted(unconfirmed, key=_rank),
        "elsewhere": sorted(elsewhere, key=_rank),
        "faults": [
            {"code": one.code, "text": said(one)} for one in verdict.awaited + verdict.faults
        ],
        "approvals_awaited": sum(not ask.granted for ask in verdict.asks),
        "reported": bool(view.warden.ledger.runs.newest_id()),
        "untested": untested_data(verdict),
    }


def leases_of(view: Judgement) -> Data:
    """The leases, each with the suspects under it. The first to end comes first."""
    return view.heading() | {
        "leases": [
            view.lease(lease) | {"tests": [one.name for one in view.under(lease)]}
            for lease in sorted(
                view.verdict.gate.leases, key=lambda it: (it.expires_on, it.test_id)
            )
        ]
    }


def weeks_of(warden: Warden) -> Data:
    weeks = [asdict(week) | {"monday": str(week.monday)} for week in weekly_counts(warden)]
    return {"repository": warden.repository.name, "weeks": weeks}


def _suspect(view: Judgement, suspect: Suspect) -> Data:
    return _counts(view, suspect.name, suspect.history) | {
        "state": suspect.state,
        "blocks": suspect.blocks,
        "lease": suspect.lease and view.lease(suspect.lease),
    }


def _counts(view: Judgement, name: str, history: History) -> Data:
    indicting = view.indicting(history)
    rows = [row for row in history.rows if row.id in indicting or view.facts.scope.reaches(row.run)]
    return {
        "test": name,
        "pulls_hit": view.pulls_hit(history),
        "runs": history.runs,
        "failed": history.failed,
        "last_failed_at": rows[-1].run.ran_at.isoformat() if rows else None,
        "message": rows[-1].headline if rows else "",
    }


def _rank(row: Data) -> tuple[int, int, str]:
    return -len(row["pulls_hit"]), -row["failed"], row["test"]
