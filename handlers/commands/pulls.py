"""The commands about a change: approve, override, move and reproduce."""

from dataclasses import replace

from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.attempts.shims import is_builtin
from flakewarden.checks.commands.forms import (
    ApproveCommand,
    MoveCommand,
    OverrideCommand,
    ReproduceCommand,
)
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.names import find_test
from flakewarden.checks.identity.trailers import Move
from flakewarden.checks.suspects.moves import completed
from flakewarden.checks.text.documents import shown
from flakewarden.checks.verdict import ClaimState, Facts, Verdict
from flakewarden.checks.verdict.claims import landed_states, usual_conditions
from flakewarden.handlers.commands.call import Call, Declined
from flakewarden.handlers.jobs.reproduce import ask_for_look
from flakewarden.handlers.jobs.suite import check_suite
from flakewarden.handlers.ports.records import CommentVote, DeclaredMove
from flakewarden.handlers.views.check import Page
from flakewarden.handlers.views.markdown import said, say


def approve(call: Call, command: ApproveCommand) -> str:
    state, vote = call.open_pull(), _vote(call)
    call.change_pull(approvals=tuple(dict.fromkeys([*state.approvals, vote])))
    facts, verdict = call.judged()
    consents = [ask.consent for ask in verdict.asks]
    consents += [verdict.override_consent] if verdict.override else []
    consents += filter(None, (verdict.fix_consent, verdict.drift_consent))
    counted = [consent for consent in consents if consent.by == vote.login]
    refused = {
        reason.code: reason
        for consent in consents
        for reason in consent.refused
        if reason.details["login"] == vote.login
    }
    moved = any(move.approved and move.pull == state.pull.number for move in facts.moves)
    return say(
        "replies",
        "approved",
        login=vote.login,
        counted=counted or moved,
        own=any(consent.own for consent in counted),
        refused=refused.values(),
        problems=[problem for ask in verdict.asks for problem in ask.problems][:5],
    )


def override(call: Call, command: OverrideCommand) -> str:
    state, vote = call.open_pull(), replace(_vote(call), reason=command.reason)
    earlier = [one for one in (*state.earlier_overrides, state.override) if one and one != vote]
    *earlier, latest = sorted([*earlier, vote], key=lambda one: one.at)
    call.change_pull(override=latest, earlier_overrides=tuple(earlier))
    head = state.head_at(vote.at) or state.pull.head
    return say("replies", "override", head=head, **call.approver)


def move(call: Call, command: MoveCommand) -> str:
    state = call.open_pull()
    failed = [identity.test for identity in call.warden.ledger.failures.identities()]
    # A folder or a file is taken as typed; a part of one test's name is completed.
    wanted = Move(command.old, command.new)
    if not any(map(wanted.apply, failed)):
        arrived = [t for results in call.judged()[0].after.values() for t in results.inventory]
        wanted = completed(wanted, failed, arrived)
    others = [one for one in state.moves if one.move != wanted and one.move.old != wanted.old]
    call.change_pull(moves=(*others, DeclaredMove(wanted, call.event.at, call.event.login)))
    return next(said(note) for note in call.judged()[1].notes if note.details.get("move") == wanted)


def reproduce(call: Call, command: ReproduceCommand) -> str:
    warden = call.warden
    facts, verdict = call.judged()
    claim, page = _claim(command.test, facts, verdict), Page(warden, facts, verdict)
    if claim.obstacle:
        return page.claim(replace(claim, stage=claim.obstacle))
    if call.pull:
        call.require_named(command.commit)
    for shared in verdict.shared:  # a check of the suite that gave no result is owed again
        running = shared.job and shared.job.dispatch.is_open
        if shared.fix and shared.failing is None and not running:
            check_suite(warden, facts, shared, call.event.comment)
    look, conditions = claim.look, _conditions(command, claim, facts)
    # After an acceptance, another look may yet show a failure that still stands.
    stands = any(suspect.standing for suspect in verdict.suspects_named(claim.claim.test))
    is_done = look and (look.dispatch.is_open or (look.proof and not stands))
    if not (look and is_done and look.task.conditions == conditions):
        ask_for_look(warden, facts, claim, conditions, call.event.comment)
        facts, verdict = call.judged()
    return Page(warden, facts, verdict).claim(_claim(claim.claim.test, facts, verdict))


def _vote(call: Call) -> CommentVote:
    event = call.event
    return CommentVote(comment=event.comment, login=event.login, bot=event.bot, at=event.at)


def _claim(test: str | None, facts: Facts, verdict: Verdict) -> ClaimState:
    """The claim that is meant: one that is made here, or else a landed fix that falls short."""
    landed = (
        landed_states(facts, verdict.gate, verdict.suspects) if test or not verdict.claims else ()
    )
    claims = {state.claim.test: state for state in (*landed, *verdict.claims)}
    if not claims:
        raise Declined(
            "no fix is claimed here: add Flake-cause and Flake-mechanism lines to a commit message "
            "or to a pull request's description"
        )
    if test is None and len(claims) > 1:
        raise BadInput(f"{len(claims)} tests are claimed here, so name one")
    renamed = (one for one in verdict.suspects if one.history.earlier)
    claims |= {s.name: claims[t] for s in renamed for t in [*claims] if s.history.answers_to(t)}
    return claims[find_test(test, claims)] if test else next(iter(claims.values()))


def _conditions(command: ReproduceCommand, claim: ClaimState, facts: Facts) -> Conditions:
    """The conditions of the look that a command asks for.

    A comment carries no shell text and no code: it only picks from the base's policy.
    """
    policy = facts.gate.policy
    conditions, named = command.conditions, policy.reproduce.alongside
    listed = is_builtin(conditions.preload) or conditions.preload in {s.path for s in policy.shims}
    if conditions.preload and not listed:
        raise Declined(f"the base branch's policy lists no shim {shown(conditions.preload)}")
    if command.alongside and command.alongside not in named:
        raise Declined(f"the policy's reproduce.alongside has no {shown(command.alongside)}")
    if replace(conditions, runs=None) == Conditions() and not command.alongside:
        usual = usual_conditions(facts, claim.identity)
        if usual == Conditions() and claim.look:
            usual = claim.look.task.conditions
        return replace(usual, runs=conditions.runs or usual.runs)
    return replace(conditions, alongside=named.get(command.alongside or ""))
