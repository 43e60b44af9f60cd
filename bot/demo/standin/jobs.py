"""What GitHub Actions gives a CI job: a checkout, variables and an identity."""

import json
import os
import subprocess
from pathlib import Path

from flakewarden.bot.demo.standin.records import Json
from flakewarden.bot.demo.standin.shapes.accounts import user_id
from flakewarden.bot.demo.standin.state import State
from flakewarden.bot.demo.standin.workflows import Trigger

# If the stand-in itself runs in CI, a CI job must not inherit that run's identity.
_OUTSIDE = ("GITHUB_", "ACTIONS_", "RUNNER_", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_CLAIMS_AS_VARIABLES = """actor actor_id base_ref event_name head_ref ref ref_type repository
    repository_id repository_owner repository_owner_id run_attempt run_id run_number sha workflow
    workflow_ref workflow_sha"""


def inherited() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(_OUTSIDE)}


def claims(repo: State, trigger: Trigger, run: int, number: int, attempt: int) -> dict[str, str]:
    """The claims of a CI job's OIDC token."""
    workflow_ref = f"{repo.name}/{trigger.path}@{trigger.ref}"
    subject = "pull_request" if trigger.base else f"ref:{trigger.ref}"
    hosted = trigger.event != "workflow_dispatch"
    values: Json = {
        "iss": repo.site.oidc_issuer,
        "aud": f"{repo.site.web_url}/{repo.owner}",
        "sub": f"repo:{repo.name.replace('/', f'@{user_id(repo.owner)}/')}@{repo.id}:{subject}",
        "repository": repo.name,
        "repository_id": repo.id,
        "repository_owner": repo.owner,
        "repository_owner_id": user_id(repo.owner),
        "repository_visibility": "private" if repo.private else "public",
        "sha": trigger.sha,
        "ref": trigger.ref,
        "ref_type": "branch",
        "head_ref": trigger.branch if trigger.base else "",
        "base_ref": trigger.base,
        "event_name": trigger.event,
        "run_id": run,
        "run_number": number,
        "run_attempt": attempt,
        "workflow": trigger.name,
        "workflow_ref": workflow_ref,
        "workflow_sha": trigger.sha,
        "job_workflow_ref": workflow_ref,
        "job_workflow_sha": trigger.sha,
        "runner_environment": "github-hosted" if hosted else "self-hosted",
        "actor": trigger.actor,
        "actor_id": user_id(trigger.actor),
    }
    return {name: str(value) for name, value in values.items()}


def prepare(
    repo: State, trigger: Trigger, job: str, identity: dict[str, str], folder: Path
) -> dict[str, str]:
    """Makes the CI job's folders and files, and returns its variables."""
    site, temp = repo.site, folder / "_temp"
    workspace = folder / repo.name.partition("/")[2]
    temp.mkdir()
    workspace.mkdir()
    (temp / "event.json").write_text(json.dumps(trigger.payload), encoding="utf-8")
    variables = {
        **{f"GITHUB_{name.upper()}": identity[name] for name in _CLAIMS_AS_VARIABLES.split()},
        "CI": "true",
        "GITHUB_ACTIONS": "true",
        "GITHUB_JOB": job,
        "GITHUB_REF_NAME": trigger.ref.split("/", 2)[2],
        "GITHUB_API_URL": site.url,
        "GITHUB_SERVER_URL": site.web_url,
        "GITHUB_WORKSPACE": str(workspace),
        "GITHUB_EVENT_PATH": str(temp / "event.json"),
        "RUNNER_NAME": "stand-in",
        "RUNNER_OS": "Linux",
        "RUNNER_ARCH": "X64",
        "RUNNER_ENVIRONMENT": identity["runner_environment"],
        "RUNNER_TEMP": str(temp),
    }
    for name in ("GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"):
        (temp / name).touch()
        variables[name] = str(temp / name)
    if not trigger.fork:
        variables["ACTIONS_ID_TOKEN_REQUEST_URL"] = f"{site.oidc_issuer}/request?api-version=2.0"
        variables["ACTIONS_ID_TOKEN_REQUEST_TOKEN"] = site.credentials.admit_job(identity)
    return variables


def check_out(repo: State, trigger: Trigger, workspace: Path, depth: str = "1") -> None:
    """Checks out as actions/checkout does: one commit deep, but whole for a dispatched run."""

    def git(*arguments: str) -> None:
        command = ["git", "-c", "maintenance.auto=false", *arguments]
        subprocess.run(command, cwd=workspace, env=inherited(), check=True, capture_output=True)

    tracking = trigger.ref.replace("refs/heads/", "refs/origin/", 1).replace("/", "/remotes/", 1)
    if trigger.event == "workflow_dispatch":
        wanted = ["+refs/heads/*:refs/remotes/origin/*", trigger.sha]
    else:
        wanted = [f"--depth={depth}", f"+{trigger.sha}:{tracking}"]
    git("init", "--template=")
    git("remote", "add", "origin", repo.store.folder.as_uri())
    git("fetch", "--no-tags", "origin", *wanted)
    git("checkout", "--detach", trigger.sha)
