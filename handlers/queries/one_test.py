"""All that is on record about one test."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.names import candidates, find_test
from flakewarden.checks.runs.history import FailingRow, History, Results, Run
from flakewarden.checks.verdict import Suspect
from flakewarden.checks.verdict.suspects import name_of
from flakewarden.handlers.facts.gathering import known_names
from flakewarden.handlers.queries.attempts import attempts_at
from flakewarden.handlers.queries.proposals import proposals_for
from flakewarden.handlers.queries.status import Absent, Ambiguous, diagnosis_data, failure_data
from flakewarden.handlers.queries.tree import verdict_tree
from flakewarden.handlers.queries.view import Data, Judgement

LatestRuns = Callable[[str, int], Iterable[tuple[Run, Results]]]  # of a suite, so many at most

_RUNS_SHOWN = 500
_MATCHES = 200
_FAILURES_SHOWN = 10  # for each signature


def about_test(view: Judgement, query: str, latest: LatestRuns) -> Data:
    """One test's state, lease, timeline, failures and attempts.

    `query` is a suspect's name, or any unambiguous part of the name of a test that failed.
    """
    view, name, history = _find(view, query)
    suspect = next((one for one in view.verdict.suspects if one.history == history), None)
    tree, history = verdict_tree(view, history, suspect), view.believed(history)
    return view.heading() | {
        "test": name,
        "suite": history.identity.suite,
        "file": history.file,
        "earlier_names": [identity.test for identity in history.earlier],
        "state": None if tree["state"] == "note" else tree["state"],
        "blocks": bool(suspect and suspect.blocks),
        "runs": history.runs,
        "failed": history.failed,
        "pulls_hit": view.pulls_hit(history),
        "seconds_lost": history.toll.seconds_lost,
        "code_owners": view.facts.code_owners(history.file),
        "open_pulls": view.in_pulls.get(history.identity, []),
        "proposals": [*proposals_for(view, history)],
        "lease": view.lease(suspect.lease) if suspect and suspect.lease else None,
        "diagnosis": diagnosis_data(view.warden, view.facts, history),
        "tree": tree,
        "text": "\n\n".join(view.page.about_test(name)),
        "timeline": _timeline(view, history, latest),
        "signatures": _signatures(view, history, suspect),
        "attempts": attempts_at(view, history, suspect),
    }


def _find(view: Judgement, query: str) -> tuple[Judgement, str, History]:
    if query not in (named := _histories(view)):
        query = _one_of(view, query, known_names(view.warden, view.verdict))
        view = Judgement(view.warden, *view.asked, also=[query])
        named = {name: it for name, it in _histories(view).items() if it.answers_to(query)}
        if query not in named:
            query = next(iter(named)) if len(named) == 1 else _one_of(view, query, named)
    return view, query, named[query]


def _one_of(view: Judgement, query: str, names: Collection[str]) -> str:
    if len(fitting := candidates(query.strip(), names)) > 1:
        # A fork can name any test, and those are not for a branch's page to offer.
        view = Judgement(view.warden, *view.asked, also=fitting[:_MATCHES])
        ours = [one for one in _histories(view).values() if view.believed(one).rows or not one.rows]
        names = fitting = sorted({name for one in ours for name in one.names}.intersection(fitting))
    try:
        return find_test(query, names)
    except BadInput as error:
        raise Ambiguous(str(error), fitting) if fitting else Absent(str(error)) from None


def _histories(view: Judgement) -> dict[str, History]:
    """The histories by name. The verdict's win, since they have followed the recorded moves."""
    judged = {one.name: one.history for one in view.verdict.unconfirmed}
    judged |= {one.name: one.history for one in view.verdict.elsewhere}
    judged |= {one.name: one.history for one in view.verdict.suspects}
    moved = {identity for history in judged.values() for identity in history.earlier}
    others = (history for history in view.facts.histories if history.identity not in moved)
    return {name_of(view.facts, history): history for history in others} | judged


def _timeline(view: Judgement, history: History, latest: LatestRuns) -> list[Data]:
    """The test's outcome in each of the latest runs, oldest first.

    It goes no further back than passes are kept, where the test would seem always to have failed.
    """
    most = min(_RUNS_SHOWN, view.verdict.gate.policy.history_kept)
    outcomes = {row.run.id: "failed" for row in history.rows}
    outcomes |= {row.run.id: "flaked" for row in history.rows if row.passes or row.went_away}
    identities, pull = (history.identity, *history.earlier), view.facts.subject.pull
    runs = [
        run
        for suite in {identity.suite for identity in identities}
        for run, results in latest(suite, most)
        if any(results.executed(one.test) for one in identities if one.suite == suite)
        # A fork can report anything, under any date.
        and (view.facts.scope.is_trusted(run) or (pull and run.origin.pull == pull))
    ]
    return [
        {
            "at": run.ran_at.isoformat(),
            "outcome": outcomes.get(run.id, "passed"),
            "commit": run.origin.head,
            "pull": run.origin.pull,
            "variant": run.variant,
            "url": run.ci.url,
        }
        for run in sorted(runs, key=lambda run: (run.ran_at, run.id))
    ]


def _signatures(view: Judgement, history: History, suspect: Suspect | None) -> list[Data]:
    """The failures by signature: those that indict the test first, then the most frequent."""
    indicting = view.indicting(history)
    alike: dict[tuple[str, str], list[FailingRow]] = defaultdict(list)
    for row in history.rows:
        alike[row.location, row.digest].append(row)
    found: list[Data] = [
        {
            "location": location,
            "digest": digest,
            "message": rows[-1].headline,
            "count": len(rows),
            "indicting": sum(row.id in indicting for row in rows),
            "leased": bool(suspect and suspect.owns(rows[-1])),
            "failures": [_failure(row) for row in reversed(rows[-_FAILURES_SHOWN:])],
        }
        for (location, digest), rows in alike.items()
    ]
    found.sort(key=lambda one: (-one["indicting"], -one["count"]))
    for one in found[:_FAILURES_SHOWN]:
        one["output"] = _output(view, history, alike[one["location"], one["digest"]][-1])
    return found


def _failure(row: FailingRow) -> Data:
    origin = row.run.origin
    where = {"at": row.run.ran_at.isoformat(), "pull": origin.pull, "branch": origin.branch}
    passed = None if row.measured_in else next(iter(row.passes), None)
    return failure_data(row, passed) | where | {"measured_in": row.measured_in}


def _output(view: Judgement, history: History, row: FailingRow) -> str:
    names = {identity.test for identity in (history.identity, *history.earlier)}
    tries = [one for one in view.warden.ledger.failures.as_reported(row.run) if one.test in names]
    return "\n\n".join(one.text or one.message for one in tries)
