"""Has a pull request's new and edited tests screened, once for each version of them."""

from dataclasses import replace
from functools import cache

from flakewarden.checks.hunting.sending import as_uploads, empty_run, nearest_suite
from flakewarden.checks.intake.uploads import checked
from flakewarden.checks.jobs.model import Job
from flakewarden.checks.jobs.screen import ScreenJob, ScreenTask
from flakewarden.checks.runs.history import Results
from flakewarden.checks.runs.upload import CiJob, Origin
from flakewarden.checks.screening.touched import version_of
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.handlers.jobs.dispatching import ask
from flakewarden.handlers.jobs.handler import JobHandler
from flakewarden.handlers.warden import Warden


class ScreenHandler(JobHandler[ScreenJob]):
    def ask_if_due(self, warden: Warden, facts: Facts, verdict: Verdict) -> bool:
        if verdict.screening.stage != "due":
            return False
        if redirect_waiting(warden, facts, task := task_for(facts)):
            return True
        once_for = task.kind, facts.subject.pull, task.commit, len(facts.screen_jobs)
        return ask(warden, facts, task, once_for=once_for, purpose="new-tests")

    def record(self, warden: Warden, job: ScreenJob) -> None:
        """A test that failed and passed under plain conditions is indicted, as by a retry in CI."""
        if not (hunt := job.result.hunt):
            return
        task, dispatch, runs = job.task, job.dispatch, warden.ledger.runs

        @cache
        def known() -> dict[str, Results]:
            latest = (run for one in runs.suites() for run in runs.latest_whole(one, task.target))
            return {run.suite: runs.results(run) for run in (*latest, *runs.on(task.commit))}

        def suite_of(test: str) -> str:
            return nearest_suite(test, {name: one.inventory for name, one in known().items()})

        origin = Origin(head=task.commit, pull=job.pull, target=task.target)
        ci = CiJob(run=str(dispatch.run), attempt=dispatch.attempt or 1, url=dispatch.url)
        run = empty_run(hunt, task.commit, task.tree, origin, ci, int(warden.now.timestamp()))
        for upload in as_uploads(hunt, run, suite_of):
            warden.ledger.record(checked(upload), fork=task.fork, now=warden.now)


def task_for(facts: Facts) -> ScreenTask:
    subject = facts.subject
    return ScreenTask(
        commit=subject.head,
        tree=facts.git.commit(subject.head).tree,
        gate=subject.base,
        tests=(),
        start=subject.start,
        target=subject.branch,
        version=version_of(facts.touched),
        fork=facts.fork,
    )


def redirect_waiting(warden: Warden, facts: Facts, task: ScreenTask) -> ScreenJob | None:
    """Gives the task to the pull request's job that no runner has taken yet, if it has one."""

    def redirected(job: Job) -> Job:
        return replace(job, task=task) if job.dispatch.state == "queued" else job

    for job in (one for one in facts.screen_jobs if one.dispatch.state == "queued"):
        now = warden.jobs.change(job.dispatch.id, redirected)
        if isinstance(now, ScreenJob) and now.task == task:
            return now
    return None
