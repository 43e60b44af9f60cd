"""A repository's suspects, its leases and its weekly counts."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import get_args

from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.leases import LEASES_PATH
from flakewarden.checks.runs.history import History
from flakewarden.checks.runs.tolls import flakes_among
from flakewarden.checks.suspects.states import SuspectState
from flakewarden.checks.verdict import Suspect
from flakewarden.checks.verdict.suspects import name_of
from flakewarden.handlers.queries.paging import fits, paged
from flakewarden.handlers.queries.status import untested_data
from flakewarden.handlers.queries.view import Data, Judgement
from flakewarden.handlers.tracking.weekly import turnovers, weekly_counts
from flakewarden.handlers.views.check import title
from flakewarden.handlers.views.markdown import said
from flakewarden.handlers.warden import Warden


def suspects_of(view: Judgement, query: str = "", state: str = "", page: int = 0) -> Data:
    """The suspects and the listed tests. Those that hit the most pull requests come first.

    With no page, there are all the suspects that the query and the state let through.
    """
    if state not in ("", *(states := get_args(SuspectState))):
        raise BadInput(f"state should be one of {', '.join(states)}")
    verdict, elsewhere = view.verdict, _elsewhere(view)
    listed = {
        "explained": len(verdict.in_state("explained")),
        "flaky in pull requests": len(elsewhere),
    }
    suspects = [_suspect(view, one) for one in verdict.suspects if state in ("", one.state)]
    unconfirmed = [_counts(view, one.name, one.history) for one in verdict.unconfirmed]

    def found(rows: Iterable[Data]) -> list[Data]:
        return sorted((row for row in rows if fits(query, row["test"])), key=_rank)

    rows: Sequence[Data] = found(suspects)
    where = {"count": len(rows), "page": 1, "pages": 1}
    if page:
        rows, where = paged(sorted(rows, key=lambda row: states.index(row["state"])), page)
    return (
        view.heading()
        | where
        | {
            "heading": title(verdict, listed),
            "suspects": rows,
            "unconfirmed": found(unconfirmed),
            "elsewhere": found(elsewhere),
            "faults": [
                {"code": one.code, "text": said(one)} for one in verdict.awaited + verdict.faults
            ],
            "approvals_awaited": sum(not ask.granted for ask in verdict.asks),
            "reported": bool(view.warden.ledger.runs.suites()),
            "untested": untested_data(verdict),
        }
    )


def leases_of(view: Judgement) -> Data:
    """The leases, each with the suspects under it. The first to end comes first."""
    return view.heading() | {
        "unreadable": view.verdict.gate.broken.get(LEASES_PATH),
        "leases": [
            view.lease(lease) | {"tests": [one.name for one in view.under(lease)]}
            for lease in sorted(
                view.verdict.gate.leases, key=lambda it: (it.expires_on, it.test_id)
            )
        ],
    }


def weeks_of(warden: Warden) -> Data:
    flow = turnovers(warden)
    weeks = [
        asdict(flow[week.monday]) | asdict(week) | {"monday": str(week.monday)}
        for week in weekly_counts(warden)
    ]
    return {"repository": warden.repository.name, "weeks": weeks}


def _elsewhere(view: Judgement) -> list[Data]:
    """The tests that have flaked only in pull requests: the branch's, and the open ones' own."""
    verdict = view.verdict
    named = {one.history.identity: (one.name, one.history) for one in verdict.elsewhere}
    standing = {one.history.identity for one in verdict.suspects if one.state != "explained"}
    histories = {history.identity: history for history in view.facts.histories}
    for identity in view.in_pulls.keys() - standing - named.keys():
        history = histories.get(identity) or History(identity=identity)
        named[identity] = name_of(view.facts, history), history
    return [
        _counts(view, *one) | {"open_pulls": view.in_pulls.get(identity, [])}
        for identity, one in named.items()
    ]


def _suspect(view: Judgement, suspect: Suspect) -> Data:
    return _counts(view, suspect.name, suspect.history) | {
        "state": suspect.state,
        "blocks": suspect.blocks,
        "code_owners": view.facts.code_owners(suspect.file),
        "lease": suspect.lease and view.lease(suspect.lease),
    }


def _counts(view: Judgement, name: str, history: History) -> Data:
    if not (rows := flakes_among(history.rows, view.facts.scope.believes)):
        indicting = view.indicting(history)
        rows = [row for row in history.rows if row.id in indicting]
    return {
        "test": name,
        "pulls_hit": view.pulls_hit(history),
        "runs": history.runs,
        "failed": history.failed,
        "seconds_lost": history.toll.seconds_lost,
        "last_failed_at": rows[-1].run.ran_at.isoformat() if rows else None,
        "message": rows[-1].headline if rows else "",
    }


def _rank(row: Data) -> tuple[int, int, str]:
    return -len(row["pulls_hit"]), -row["failed"], row["test"]
