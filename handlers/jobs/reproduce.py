"""Looks: starting one for a claim, counting it, and verifying its attempt."""

from collections.abc import Callable
from dataclasses import replace

from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.attempts.renames import all_names
from flakewarden.checks.bodies.body import ONE_LARGE, Body, Chunks
from flakewarden.checks.bodies.size import LIMIT, Size, measure, require
from flakewarden.checks.gate.files import read_gate
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.jobs.counting import LookRecord
from flakewarden.checks.jobs.dispatch import Dispatch
from flakewarden.checks.jobs.orders import LookOrder, LookReport
from flakewarden.checks.jobs.reproduce import Look, ReproduceTask
from flakewarden.checks.verdict import ClaimState, Facts, Verdict
from flakewarden.checks.verdict.claims import usual_conditions
from flakewarden.checks.verdict.parents import claimed_fixes
from flakewarden.handlers.facts.proofs import committed, moves_on_record
from flakewarden.handlers.jobs.dispatching import ask
from flakewarden.handlers.jobs.handler import JobHandler, Unverified, has_had_report, read_report
from flakewarden.handlers.tracking.landings import note_merge
from flakewarden.handlers.tracking.news import note_accepted
from flakewarden.handlers.warden import Warden

# The report is held as text, as bytes and as evidence at once.
_LOOK_LIMIT = LIMIT._replace(bytes=64 * 2**20, containers=250_000)


def ask_for_look(
    warden: Warden,
    facts: Facts,
    state: ClaimState,
    conditions: Conditions | None = None,
    comment: int | None = None,
) -> None:
    """Starts a look: once for a claim's bytes, and once for each command."""
    claim, identity, plan = state.claim, state.identity, state.plan
    accepted = _accepted(facts, state)
    conditions = conditions or (
        accepted.task.conditions if accepted else usual_conditions(facts, identity)
    )
    # What makes a second look at the same bytes due with no command.
    more = [older.blobs for older in plan.older] if accepted else []
    anew = (plan.terms(identity), more) if state.look and comment is None else ()
    once_for = identity, claim.causes, comment, *anew
    ask(warden, facts, look_task(facts, state, conditions), once_for=once_for, purpose="fix")


def look_task(facts: Facts, state: ClaimState, conditions: Conditions) -> ReproduceTask:
    claim = state.claim
    siblings = (one.test for one in claimed_fixes(facts) if one.causes == claim.causes)
    return ReproduceTask(
        gate=facts.subject.base,
        tests=(state.identity,),
        parent=claim.parent,
        fix=claim.fix,
        causes=claim.causes,
        mechanism=claim.mechanism,
        conditions=conditions,
        declared_for=tuple(dict.fromkeys(test for test in siblings if test != claim.test)),
        plan=state.plan,
    )


def _accepted(facts: Facts, state: ClaimState) -> Look | None:
    """The latest look that accepted this claim."""
    looks = (look for look in reversed(facts.jobs_of(Look)) if look.proof)
    key = state.identity, state.claim.causes
    return next((look for look in looks if (look.identity, look.task.causes) == key), None)


class LookHandler(JobHandler[Look]):
    def ask_if_due(self, warden: Warden, facts: Facts, verdict: Verdict) -> bool:
        due = [claim for claim in verdict.claims if claim.stage.code == "look-due"]
        for claim in due:
            ask_for_look(warden, facts, claim)
        return bool(due)

    def hand_over(
        self, warden: Warden, job: Look, taken: Callable[[Dispatch], Dispatch]
    ) -> LookOrder:
        """Counts the look as well, so that losing or hiding its attempt cannot lower k."""
        task, state = job.task, warden.pulls.get(job.pull)
        base = warden.tip(state.pull.target if state else None) or task.gate
        gate = read_gate(warden.remote, base)
        bundle = committed(warden, gate, base, state.pull.head if state else task.fix)
        moves = list(dict.fromkeys([*moves_on_record(warden), *task.plan.moves]))
        tests = [
            *all_names(job.identity.test, moves),
            *(kept.attempt.test for kept in bundle.attempts),
        ]
        with warden.ledger.locked() as ledger:
            looks = ledger.jobs.looks_at(tests)
            look = next(one for one in looks if one.dispatch.id == job.dispatch.id)
            record = LookRecord(looks, bundle)
            number = look.number or record.next_number(look.identity, gate, moves=moves)
            ledger.jobs.put(replace(look, dispatch=taken(look.dispatch), number=number))
        return LookOrder(
            gate=task.gate,
            suite=job.identity.suite,
            test=job.identity.test,
            parent=task.parent,
            fix=task.fix,
            causes=tuple(cause.path for cause in task.causes),
            mechanism=task.mechanism,
            conditions=task.conditions,
            look=number,
            plan=task.plan,
        )

    def take_report(self, warden: Warden, job: Look, chunks: Chunks) -> dict[str, object]:
        body = Body.checked(chunks, _LOOK_LIMIT)
        policy = read_gate(warden.remote, job.task.gate).policy  # not while others wait for room
        with ONE_LARGE:  # its files are JSON again, so its size tells little
            look = _reported(warden, job, read_report(LookReport, body), policy)
        if look.result is None:
            raise Unverified(f"the report does not verify: {look.dispatch.detail}")
        verdict = "accepted" if look.result.accepted else "refused"
        return {"verdict": verdict, "look": look.number, "attempt": look.result.digest}

    def follow_up(self, warden: Warden, job: Look) -> None:
        if not job.proof:
            return
        if not job.task.plan.after_landing:
            note_accepted(warden, job)
        if (own := warden.pulls.get(job.pull)) and own.pull.state == "merged":
            note_merge(warden, own, [job])
        for state in warden.open_pulls():  # another pull request may carry the same fix
            if any(cause.path in state.paths for cause in job.task.causes):
                warden.judge_pull_soon(state)


def _reported(warden: Warden, look: Look, said: LookReport, policy: Policy) -> Look:
    files = {path: text.encode() for path, text in said.files.items()}
    sizes = [measure([content], _LOOK_LIMIT) for content in files.values()]
    require(Size(0, 0, len(files)).plus(*sizes), _LOOK_LIMIT)
    judged = look.reported(said.digest, files, policy)
    with warden.ledger.locked() as ledger:
        known = ledger.jobs.get(look.dispatch.id) or look
        if known.result and known.result == judged.result:  # the answer was lost on its way
            return judged
        if known.dispatch.state in ("reported", "rejected"):
            raise has_had_report(known)
        ledger.jobs.put(judged)
        if judged.result:
            ledger.keep_attempt(said.digest, files)
    return judged
