"""Which posted checks may have ceased to be true.

Most pull requests have their base's verdict, so they are judged again only when its *standing*
changes. One with a *stake* of its own (runs that failed, a claim, a file that a verdict reads) is
also judged again when the *evidence* changes. A passing run changes neither.
"""

from dataclasses import replace

from flakewarden.checks.fixes.declared import has_trailers
from flakewarden.checks.gate.decisions import write_decisions
from flakewarden.checks.gate.files import GATE_PATHS, Gate
from flakewarden.checks.gate.leases.terms import ends_soon
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.repository.owners import CODEOWNERS_PATHS
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.checks.verdict.deletions import deleted_new_tests
from flakewarden.checks.verdict.groups import RUNS_NAMED, grouped
from flakewarden.handlers.digests import digest
from flakewarden.handlers.ports.ledger import Urgency
from flakewarden.handlers.ports.records import PullState, key_of
from flakewarden.handlers.warden import Warden


def standing(warden: Warden, facts: Facts, verdict: Verdict) -> str:
    """A digest of what a branch's verdict means for every pull request."""
    moves = [(key_of(moved), moved.approved) for moved in facts.moves]
    expected = [key_of(stats) for stats in warden.workflow_stats.all() if stats.usual]
    expected += [] if warden.ledger.runs.suites() else ["a first result"]
    ending = [row.test_id for row in verdict.gate.leases if ends_soon(row.expires_on, warden.today)]
    diagnoses = [job.dispatch.id for job in facts.diagnoses]
    # A red suspect's section names the latest, and its pull request.
    proofs = [(proof.attempt, proof.pull) for proof in facts.proofs]
    advice = facts.has_runner, ending, (diagnoses, proofs) if verdict.in_state("red") else []
    places = CODEOWNERS_PATHS if verdict.suspects else ()
    owners = [facts.git.blob_id(facts.subject.base, path) for path in places]
    return digest(_suspects(verdict), _rules(verdict.gate), moves, expected, advice, owners)


def evidence(warden: Warden, facts: Facts) -> str:
    """A digest of the facts that may leave a branch's verdict as it is, and change another's."""
    rows = [
        (row.id, [run.id for run in row.passes], row.went_away and row.went_away.id)
        for history in facts.histories
        for row in history.rows
        if row.passes or row.went_away
    ]
    jobs = [(job.dispatch.id, job.dispatch.state) for job in facts.jobs]
    tip = facts.subject.commit, sorted(facts.after)
    return digest(tip, warden.today, rows, facts.scope.landed, jobs)


def note_stake(warden: Warden, number: int, facts: Facts, verdict: Verdict) -> None:
    """Keeps what only the verdict on a pull request's head can tell of it."""
    rows = (row for history in facts.histories for row in history.rows)
    has_stake = bool(verdict.faults or verdict.falsified) or any(
        facts.scope.is_own(row.run) for row in rows
    )
    if state := warden.pulls.get(number):
        noted = replace(state, has_stake=has_stake, deleted_tests=deleted_new_tests(facts))
        if noted != state:
            warden.pulls.put(noted)


def judge_stakes_soon(warden: Warden, facts: Facts, verdict: Verdict) -> None:
    """Makes the check due on each open pull request whose verdict is not just its base's."""
    pulls_of, states = facts.scope.pulls_of, warden.open_pulls()
    involved = {
        number
        for history in facts.histories
        for row in history.rows
        for run in ((row.run, *row.passes) if row.passes or row.went_away else ())
        for number in pulls_of.get(run.id, ())
    }
    paths, judged = _paths_read(facts, verdict), warden.judged(s.pull.target for s in states)
    due = {
        state.pull.number: state.pull.head
        for state in states
        if state.pull.number in involved
        or state.pull.target not in judged
        or _has_stake(state, paths)
    }
    warden.judge_soon(*due.values(), urgency=Urgency.OPEN)
    queued = (group.head for group in warden.groups.all() if group.pull in due)
    warden.judge_soon(*queued, urgency=Urgency.MERGING)


def _has_stake(state: PullState, paths: set[str]) -> bool:
    declares = state.claims or state.moves or has_trailers(state.pull.body)
    return bool(state.has_stake or declares or not paths.isdisjoint(state.paths))


def _paths_read(facts: Facts, verdict: Verdict) -> set[str]:
    """The files whose change in a pull request may change what it makes of a suspect."""
    return {
        *GATE_PATHS,
        *(artifact.path for artifact in verdict.gate.policy.artifacts),
        *(cause.path for proof in facts.proofs for cause in proof.causes),
        *(s.file or TestId.parse(s.history.identity.test).container for s in verdict.suspects),
    }


def _suspects(verdict: Verdict) -> list[object]:
    """The suspects' states, with all that decides which commands are printed for them."""
    each = [
        (
            (
                one.name,
                one.history.identity.suite,
                one.file,
                one.state,
                one.blocks,
                one.wide,
                one.spent,
                one.lease,
            ),
            (one.addressed, bool(one.beyond_fix), [reason.code for reason in one.reasons]),
            sorted({indictment.row.location for indictment in one.uncovered}),
        )
        for one in verdict.suspects
    ]
    groups = [
        (group.kind, len(group.suspects), [run.id for run in group.runs[:RUNS_NAMED]])
        for group in grouped(verdict)[0]
    ]
    shared = [(one.path, one.tests, one.failing) for one in verdict.shared]
    return [each, groups, shared, [(one.name, one.rows[-1].id) for one in verdict.unconfirmed]]


def _rules(gate: Gate) -> list[object]:
    decisions = write_decisions(gate.decisions).decode()
    return [gate.policy.model_dump(mode="json"), gate.leases, decisions, gate.broken]
