"""Has the default branch hunted on the policy's schedule, and keeps one issue of what is found."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from functools import partial

from flakewarden.checks.jobs.hunt import HuntJob, HuntTask
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.handlers.jobs.dispatching import ask
from flakewarden.handlers.jobs.handler import JobHandler
from flakewarden.handlers.ports.github import Issue, IssuesDisabled
from flakewarden.handlers.views.hunts import MARKER, latent_issue
from flakewarden.handlers.warden import Warden

_LOOKED_BACK = 10  # hunts


class HuntHandler(JobHandler[HuntJob]):
    def ask_if_due(self, warden: Warden, facts: Facts, verdict: Verdict) -> bool:
        days = facts.gate.policy.hunt.days
        if not (days and warden.is_default_tip(facts.subject)) or under_way(warden):
            return False
        for last in warden.jobs.ended(HuntJob, newest=1):
            since = (warden.today - last.dispatch.requested_at.astimezone(UTC).date()).days
            if since < (days if last.dispatch.claimed_at else 1):
                return False
        task = task_for(facts)
        return ask(warden, facts, task, once_for=(task.kind, warden.today), purpose="hunt")

    def follow_up(self, warden: Warden, job: HuntJob) -> None:
        if job.shown or not job.result.hunt:
            return
        jobs = [one for one in warden.jobs.ended(HuntJob, newest=_LOOKED_BACK) if one.result.hunt]
        number = None
        with suppress(IssuesDisabled):
            number = _write_issue(warden, jobs or [job])
        warden.jobs.change(job.dispatch.id, partial(replace, issue=number, shown=True))


def task_for(facts: Facts) -> HuntTask:
    return HuntTask(commit=facts.subject.commit, gate=facts.subject.commit, tests=())


def under_way(warden: Warden) -> HuntJob | None:
    return next((job for job in warden.jobs.open() if isinstance(job, HuntJob)), None)


def _write_issue(warden: Warden, jobs: Sequence[HuntJob]) -> int | None:
    """Makes the issue say what the latest hunt found. One that could not run wipes no list."""
    ran = [job for job in jobs if job.result.hunt and job.result.hunt.tests]
    *earlier, listed = ran or jobs[-1:]
    latest, found = jobs[-1], listed.result.hunt
    assert found
    title, body = latent_issue(listed, latest, warden.repository.url)
    has_failed = bool(latest.result.hunt and latest.result.hunt.ended != "finished")
    if (issue := _issue_of(warden, jobs)) is None:
        is_news = found.flakes or (has_failed and not latest.asked_in)
        return warden.remote.open_issue(title=title, body=body).number if is_news else None
    known = {one.test for job in earlier if job.result.hunt for one in job.result.hunt.flakes}
    has_new = listed is latest and any(one.test not in known for one in found.flakes)
    is_clean = found.is_whole and not (found.flakes or has_failed)
    # Whoever closed it has seen the flakes so far. If we did, any flake is news.
    was_clean = bool(earlier and earlier[-1].result.hunt and not earlier[-1].result.hunt.flakes)
    is_open = not is_clean and (issue.open or has_new or (was_clean and bool(found.flakes)))
    if (issue.title, issue.body, issue.open) != (title, body, is_open):
        state = None if is_open == issue.open else is_open
        warden.remote.edit_issue(issue.number, title=title, body=body, open=state)
    return issue.number


def _issue_of(warden: Warden, jobs: Sequence[HuntJob]) -> Issue | None:
    """The hunts' issue, found by its marker too: the call that opened it may have timed out."""
    remote, numbers = warden.remote, [job.issue for job in jobs if job.issue]
    if numbers and (issue := remote.issue(numbers[-1])):
        return issue
    ours = (one for one in remote.our_issues() if not one.is_pull and one.body.endswith(MARKER))
    return min(ours, key=lambda one: one.number, default=None)
