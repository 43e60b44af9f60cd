"""Hands jobs to the team's runner, and sees that each one ends in a visible state."""

from collections.abc import Callable
from dataclasses import replace

from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.jobs.dispatch import Dispatch
from flakewarden.checks.jobs.looks import Look
from flakewarden.checks.repository.github import WorkflowRun
from flakewarden.checks.verdict import ClaimState, Facts
from flakewarden.checks.verdict.claims import usual_conditions
from flakewarden.handlers.digests import stored_digests
from flakewarden.handlers.jobs.disagreements import record_disagreement
from flakewarden.handlers.ports.github import Refused
from flakewarden.handlers.tracking.landings import note_merge
from flakewarden.handlers.tracking.replies import answer, is_answered
from flakewarden.handlers.views.surveys import survey_reply
from flakewarden.handlers.warden import Warden


def ask_for_look(
    warden: Warden,
    facts: Facts,
    state: ClaimState,
    conditions: Conditions | None = None,
    comment: int | None = None,
) -> Look:
    """Once for a claim's bytes, and once for each command, however often it is handled."""
    claim, identity, policy = state.claim, state.identity, facts.gate.policy
    ids = stored_digests(warden.repository.id, identity, claim.causes, comment)
    job = next((one.dispatch.id for one in warden.looks.some(ids)), ids[0])
    siblings = (one.test for one in facts.declarations.fixes if one.causes == claim.causes)
    look = warden.looks.get(job) or Look(
        dispatch=Dispatch(id=job, workflow=policy.reproduce.workflow, requested_at=warden.now),
        pull=facts.subject.pull,
        gate=facts.subject.base,
        suite=identity.suite,
        test=identity.test,
        parent=claim.parent,
        fix=claim.fix,
        causes=claim.causes,
        mechanism=claim.mechanism,
        conditions=conditions or usual_conditions(facts, identity),
        declared_for=tuple(dict.fromkeys(test for test in siblings if test != claim.test)),
    )
    if not warden.looks.get(job):
        warden.looks.put(look)
    send(warden, look.dispatch)
    return warden.looks.get(job) or look


def send(warden: Warden, dispatch: Dispatch) -> None:
    if not dispatch.is_to_send(warden.now):
        return
    # The last try may have started a run, and the news of it be late or lost as well.
    earlier = warden.remote.workflow_runs(dispatch.sent_on) if dispatch.sent_on else ()
    if any(on_run(warden, run) for run in earlier if dispatch.is_about(run)):
        return
    branch = warden.repository.default_branch
    tip = warden.remote.branch_tip(branch)
    _change(warden, dispatch.id, lambda known: replace(known, sent_at=warden.now, sent_on=tip))
    try:
        run = warden.remote.dispatch(dispatch.workflow, branch=branch, inputs={"job": dispatch.id})
    except Refused as error:
        cause = str(error)
        _change(
            warden, dispatch.id, lambda known: replace(known, state="not-started", detail=cause)
        )
    else:
        url = f"{warden.repository.url}/actions/runs/{run}" if run else ""
        _change(warden, dispatch.id, lambda known: known.started(run, url))


def on_run(warden: Warden, run: WorkflowRun) -> bool:
    """False if this workflow run is none of ours."""
    ours = [dispatch for dispatch in open_dispatches(warden) if dispatch.is_about(run)]
    for dispatch in ours:
        _change(warden, dispatch.id, lambda known: known.seen_as(run))
    return bool(ours)


def watch(warden: Warden) -> None:
    """Sends what was not sent, and ends what no runner will."""
    for dispatch in open_dispatches(warden):
        if dispatch.at(warden.now) != dispatch:
            _change(warden, dispatch.id, lambda known: known.at(warden.now))
        else:
            send(warden, dispatch)


def poll(warden: Warden) -> None:
    """For a run whose end we were never told of."""
    for dispatch in open_dispatches(warden):
        if dispatch.run and (run := warden.remote.workflow_run(dispatch.run, dispatch.attempt)):
            on_run(warden, run)


def open_dispatches(warden: Warden) -> list[Dispatch]:
    states = "queued", "running"
    looks = [look.dispatch for state in states for look in warden.looks.all(state)]
    return looks + [survey.dispatch for state in states for survey in warden.surveys.all(state)]


def _change(warden: Warden, job: str, edit: Callable[[Dispatch], Dispatch]) -> None:
    # A runner's claim or report may come in at any moment, on another thread.
    if not warden.looks.change(job, lambda look: replace(look, dispatch=edit(look.dispatch))):
        warden.surveys.change(job, lambda survey: replace(survey, dispatch=edit(survey.dispatch)))
    after_change(warden, job)


def after_change(warden: Warden, job: str) -> None:
    look, survey = warden.looks.get(job), warden.surveys.get(job)
    if survey:
        record_disagreement(warden, survey)
    for state in warden.pulls.some(one.pull for one in (look, survey) if one):
        if look and state.pull.state == "merged":
            note_merge(warden, state, [look])
        warden.judge_pull_soon(state)
    warden.judge_branches_soon()
    if look and look.proof:  # another pull request may carry the same fix
        for state in warden.open_pulls():
            if any(cause.path in state.paths for cause in look.causes):
                warden.judge_pull_soon(state)
    if survey and survey.asked_in and not survey.dispatch.is_open:
        number, key = survey.asked_in[0], str(survey.asked_in[1])
        if not is_answered(warden, number, key) and warden.remote.issue(number):
            answer(warden, number, key, survey_reply(survey))
