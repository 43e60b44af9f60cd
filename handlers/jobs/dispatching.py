"""Hands jobs to the team's runner, and sees that each one ends in a visible state."""

from collections.abc import Callable
from dataclasses import replace

from flakewarden.checks.jobs.dispatch import Dispatch
from flakewarden.checks.jobs.fix import FixJob
from flakewarden.checks.jobs.kinds import KINDS
from flakewarden.checks.jobs.model import Job, Purpose, Task
from flakewarden.checks.repository.github import WorkflowRun
from flakewarden.checks.verdict import Facts
from flakewarden.handlers.digests import digest, stored_digests
from flakewarden.handlers.ports.github import Refused
from flakewarden.handlers.tracking.replies import answer, is_answered
from flakewarden.handlers.views.jobs import job_reply
from flakewarden.handlers.warden import Warden


def ask(
    warden: Warden,
    facts: Facts,
    task: Task,
    *,
    once_for: tuple[object, ...],
    purpose: Purpose,
    about: tuple[str, ...] = (),
    asked_in: tuple[int, int] | None = None,
) -> bool:
    """Stores a job and starts it, however often the request is handled. False if it is not new."""
    ids = stored_digests(warden.repository.id, *once_for)
    if known := warden.jobs.get(*ids):
        _send(warden, known.dispatch)
        return False
    subject, workflow = facts.subject, facts.gate.policy.reproduce.workflow
    job = KINDS[task.kind](
        dispatch=Dispatch(id=ids[0], workflow=workflow, requested_at=warden.now),
        task=task,
        purpose=purpose,
        pull=subject.pull,
        branch=None if subject.pull else subject.branch,
        about=about,
        asked_in=asked_in,
    )
    warden.jobs.put(job)
    _send(warden, job.dispatch)
    return True


def job_id(warden: Warden, once_for: tuple[object, ...]) -> str:
    """The id that `ask` gives to a new job."""
    return digest(warden.repository.id, *once_for)


def on_run(warden: Warden, run: WorkflowRun) -> bool:
    """Notes news of a workflow run on the job that it was started for. False if there is none."""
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
            _send(warden, dispatch)


def poll(warden: Warden) -> None:
    """Asks GitHub about each open job's run, in case we were never told of its end."""
    for dispatch in open_dispatches(warden):
        if dispatch.run and (run := warden.remote.workflow_run(dispatch.run, dispatch.attempt)):
            on_run(warden, run)


def open_dispatches(warden: Warden) -> list[Dispatch]:
    return [job.dispatch for job in warden.jobs.open()]


def after_change(warden: Warden, job: Job) -> None:
    """Has the checks that show this job judged again, and answers its command once it has ended."""
    show_change(warden, job)
    # A job that goes on after its report has given its own reply by the time it ends.
    if not job.is_under_way and not (isinstance(job, FixJob) and job.done):
        reply_to(warden, job, lambda: job_reply(job, warden.repository.url))


def show_change(warden: Warden, job: Job) -> None:
    for state in warden.pulls.some(job.pulls):
        warden.judge_pull_soon(state)
    warden.judge_branches_soon()


def reply_to(warden: Warden, job: Job, reply: Callable[[], str]) -> None:
    """Answers the job's command, if it has one that waits."""
    if job.asked_in:
        number, key = job.asked_in[0], str(job.asked_in[1])
        if not is_answered(warden, number, key) and warden.remote.issue(number):
            answer(warden, number, key, reply())


def _send(warden: Warden, dispatch: Dispatch) -> None:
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


def _change(warden: Warden, id: str, edit: Callable[[Dispatch], Dispatch]) -> None:
    # A runner may take the job or report on it at any moment, on another thread.
    if job := warden.jobs.change(id, lambda job: replace(job, dispatch=edit(job.dispatch))):
        after_change(warden, job)
