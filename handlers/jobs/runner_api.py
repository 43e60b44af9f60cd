"""The runner's two calls: it takes a job, and it reports on it."""

from dataclasses import dataclass, replace
from functools import partial

from flakewarden.checks.bodies.body import Chunks
from flakewarden.checks.errors import BadInput
from flakewarden.checks.jobs.dispatch import Dispatch
from flakewarden.checks.jobs.model import Job
from flakewarden.checks.jobs.orders import Order
from flakewarden.handlers.jobs.handler import Ended
from flakewarden.handlers.jobs.kinds import handler_of
from flakewarden.handlers.warden import Warden


class NoSuchJob(BadInput):
    pass


class NotYours(BadInput):
    """The caller is not the workflow run that the App started for this job."""


@dataclass(frozen=True, kw_only=True)
class RunnerRun:
    """The workflow run that is calling, as its OIDC token has it."""

    run: int
    attempt: int
    event: str
    workflow: str


def take(warden: Warden, id: str, runner: RunnerRun) -> Order:
    job = _find(warden, id)
    _require_dispatched(warden, job.dispatch, runner)
    return handler_of(job).hand_over(warden, job, partial(_taken, warden, runner))


def report(warden: Warden, id: str, runner: RunnerRun, chunks: Chunks) -> dict[str, object]:
    job = _find(warden, id)
    if (job.dispatch.run, job.dispatch.attempt) != (runner.run, runner.attempt):
        raise NotYours(f"job {id} takes a report only from the run that claimed it")
    return handler_of(job).take_report(warden, job, chunks)


def _find(warden: Warden, id: str) -> Job:
    if (job := warden.jobs.get(id)) is None:
        raise NoSuchJob(f"{warden.repository.name} has no job {id!r:.80}")
    return job


def _require_dispatched(warden: Warden, dispatch: Dispatch, runner: RunnerRun) -> None:
    workflow = f".github/workflows/{dispatch.workflow}"
    if (runner.event, runner.workflow) != ("workflow_dispatch", workflow):
        raise NotYours(f"only a dispatched run of {workflow} may claim job {dispatch.id}")
    # GitHub does not always say which run it started, but the run's title names the job.
    run = None if dispatch.run else warden.remote.workflow_run(runner.run)
    if dispatch.run != runner.run and not (run and dispatch.is_about(run)):
        raise NotYours(f"run {runner.run} is not the one that was started for job {dispatch.id}")


def _taken(warden: Warden, runner: RunnerRun, dispatch: Dispatch) -> Dispatch:
    if (dispatch.state, dispatch.run, dispatch.attempt) == ("running", runner.run, runner.attempt):
        return dispatch
    if dispatch.state != "queued":
        raise Ended(f"job {dispatch.id} is {dispatch.state}; a command on GitHub starts a new one")
    url = f"{warden.repository.url}/actions/runs/{runner.run}"
    started = dispatch.started(runner.run, url)
    return replace(
        started, state="running", run=runner.run, attempt=runner.attempt, claimed_at=warden.now
    )
