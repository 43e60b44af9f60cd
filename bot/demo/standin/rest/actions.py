"""Workflow runs, their jobs and artifacts, and dispatch."""

import hashlib
from datetime import timedelta
from http import HTTPStatus

from flakewarden.bot.demo.standin.records import Artifact, CiJob, Json, Refusal
from flakewarden.bot.demo.standin.repo import Repo
from flakewarden.bot.demo.standin.rest.routing import REPO, Call, Reply, Routes
from flakewarden.bot.demo.standin.runs import Run
from flakewarden.bot.demo.standin.shapes import accounts

routes = Routes()
_RETENTION = timedelta(days=90)


def _run(call: Call) -> Run:
    for run in call.repo.runs:
        if run.id == int(call["id"]):
            return run
    raise Refusal(404, "Not Found")


def _attempt(call: Call) -> int:
    last = _run(call).attempt
    attempt = int(call.parameters.get("number", last))
    if not 1 <= attempt <= last:
        raise Refusal(404, "Not Found")
    return attempt


def _expired(call: Call, artifact: Artifact) -> bool:
    return artifact.expired or call.site.clock() > artifact.at + _RETENTION


def _artifact(call: Call, repo: Repo | None) -> Artifact:
    for artifact in (it for run in (repo.runs if repo else []) for it in run.artifacts):
        if artifact.id == int(call["id"]):
            if _expired(call, artifact):
                raise Refusal(410, "Artifact has expired")
            return artifact
    raise Refusal(404, "Not Found")


@routes.add("GET", REPO + "/actions/runs", "actions")
def list_runs(call: Call) -> Json:
    def wanted(run: Run) -> bool:
        trigger, last = run.trigger, run.attempts[-1]
        facts = {"head_sha": trigger.head, "event": trigger.event, "branch": trigger.branch}
        same = all(call.query.get(name, value) == value for name, value in facts.items())
        return same and call.query.get("status", last.status) in (last.status, last.conclusion)

    runs = [run for run in reversed(call.repo.runs) if wanted(run)]
    shapes = [run.shape(run.attempt) for run in call.page(runs)]
    return {"total_count": len(runs), "workflow_runs": shapes}


@routes.add("GET", REPO + "/actions/runs/{id}", "actions")
@routes.add("GET", REPO + "/actions/runs/{id}/attempts/{number}", "actions")
def get_run(call: Call) -> Json:
    return _run(call).shape(_attempt(call))


@routes.add("GET", REPO + "/actions/runs/{id}/jobs", "actions")
@routes.add("GET", REPO + "/actions/runs/{id}/attempts/{number}/jobs", "actions")
def list_jobs(call: Call) -> Json:
    run, api = _run(call), call.repo.api_url

    def shape(attempt: int, job: CiJob) -> Json:
        at = accounts.stamp(job.at)
        return {
            **accounts.node(job.id),
            **dict.fromkeys(["runner_id", "runner_name", "runner_group_id", "runner_group_name"]),
            "name": job.name,
            "status": "completed" if job.conclusion else "in_progress",
            "conclusion": job.conclusion,
            "steps": [
                {"number": n, "name": it.name, "status": "completed", "conclusion": it.conclusion}
                for n, it in enumerate(job.steps, 1)
            ],
            "run_id": run.id,
            "run_attempt": attempt,
            "run_url": f"{api}/actions/runs/{run.id}",
            "url": f"{api}/actions/jobs/{job.id}",
            "html_url": f"{run.url}/job/{job.id}",
            "check_run_url": f"{api}/check-runs/{job.id}",
            "head_sha": run.trigger.head,
            "head_branch": run.trigger.branch,
            "workflow_name": run.trigger.name,
            "labels": [],
            "created_at": at,
            "started_at": at,
            "completed_at": at if job.conclusion else None,
        }

    wanted = range(1, run.attempt + 1) if call.query.get("filter") == "all" else [_attempt(call)]
    found = [(attempt, job) for attempt in wanted for job in run.attempts[attempt - 1].jobs]
    return {"total_count": len(found), "jobs": [shape(*it) for it in call.page(found)]}


def _logged(call: Call, repo: Repo | None) -> CiJob:
    attempts = (attempt for run in (repo.runs if repo else []) for attempt in run.attempts)
    for job in (job for attempt in attempts for job in attempt.jobs):
        if job.id == int(call["id"]) and job.conclusion and job.steps:
            status = 410 if call.site.clock() > job.at + _RETENTION else job.log_status
            if status != 200:
                raise Refusal(status, HTTPStatus(status).phrase)
            return job
    raise Refusal(404, "Not Found")


@routes.add("GET", REPO + "/actions/jobs/{id}/logs", "actions")
def locate_log(call: Call) -> Reply:
    stored = f"/_services/storage/{call.repo.name}/{_logged(call, call.repo).id}/log"
    return Reply(302, None, {"Location": call.site.url + stored})


@routes.add("GET", "/_services/storage/{owner}/{repo}/{id}/log", "anyone")
def download_log(call: Call) -> Reply:
    return Reply(200, _logged(call, call.named()).log.encode(), {"Content-Type": "text/plain"})


@routes.add("GET", REPO + "/actions/runs/{id}/artifacts", "actions")
def list_artifacts(call: Call) -> Json:
    def shape(it: Artifact) -> Json:
        url = f"{call.repo.api_url}/actions/artifacts/{it.id}"
        return {
            **accounts.node(it.id),
            **accounts.dates(it.at),
            "name": it.name,
            "size_in_bytes": len(it.archive),
            "digest": f"sha256:{hashlib.sha256(it.archive).hexdigest()}",
            "url": url,
            "archive_download_url": f"{url}/zip",
            "expired": _expired(call, it),
            "expires_at": accounts.stamp(it.at + _RETENTION),
        }

    found = [it for it in _run(call).artifacts if call.query.get("name", it.name) == it.name]
    return {"total_count": len(found), "artifacts": [shape(it) for it in call.page(found)]}


@routes.add("GET", REPO + "/actions/artifacts/{id}/zip", "actions")
def locate_artifact(call: Call) -> Reply:
    stored = f"/_services/storage/{call.repo.name}/{_artifact(call, call.repo).id}"
    return Reply(302, None, {"Location": call.site.url + stored})


@routes.add("GET", "/_services/storage/{owner}/{repo}/{id}", "anyone")
def download_artifact(call: Call) -> Reply:
    return Reply(200, _artifact(call, call.named()).archive, {"Content-Type": "application/zip"})


@routes.add("POST", REPO + "/actions/workflows/{workflow}/dispatches", "actions")
def dispatch(call: Call) -> Reply:
    inputs = call.body.get("inputs", {})
    run = call.repo.dispatch(call["workflow"], call.required("ref"), inputs, call.site.bot)
    if not call.body.get("return_run_details"):
        return Reply(204)
    url = f"{call.repo.api_url}/actions/runs/{run.id}"
    return Reply(200, {"workflow_run_id": run.id, "run_url": url, "html_url": run.url})
