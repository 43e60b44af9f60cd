"""One workflow run, through its attempts. The caller says what each CI job does."""

import io
import subprocess
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from flakewarden.bot.demo.standin import jobs
from flakewarden.bot.demo.standin.credentials import sign_oidc
from flakewarden.bot.demo.standin.records import Artifact, CiJob, Json, Refusal, Step
from flakewarden.bot.demo.standin.shapes import accounts
from flakewarden.bot.demo.standin.shapes.commits import simple_commit
from flakewarden.bot.demo.standin.shapes.issues import pulls_at
from flakewarden.bot.demo.standin.state import State
from flakewarden.bot.demo.standin.workflows import Trigger

_RUN_LINKS = "artifacts cancel check_suite jobs logs rerun workflow"


@dataclass
class Attempt:
    """One attempt of a workflow run."""

    status: str = "queued"
    conclusion: str | None = None
    jobs: list[CiJob] = field(default_factory=list)
    artifact_names: set[str] = field(default_factory=set)


class Run:
    """A workflow run, whose CI jobs are real processes."""

    def __init__(self, repo: State, trigger: Trigger, number: int) -> None:
        self.id = repo.site.new_id()
        self.trigger = trigger
        self.number = number
        self.attempts = [Attempt()]
        self.artifacts: list[Artifact] = []
        self.variables: dict[str, str] = {}  # of the newest CI job
        self._repo = repo
        self._lock = repo.site.lock
        self._at = repo.site.clock()
        self._announce("requested")

    @property
    def attempt(self) -> int:
        return len(self.attempts)

    @property
    def url(self) -> str:
        return f"{self._repo.url}/actions/runs/{self.id}"

    @property
    def inputs(self) -> Json:
        return dict(self.trigger.payload.get("inputs", {}))

    @property
    def workspace(self) -> Path:
        """The newest CI job's checkout."""
        return Path(self.variables["GITHUB_WORKSPACE"])

    def start(self) -> None:
        """Puts the run in progress, as when a machine picks it up. So does starting a CI job."""
        with self._lock:
            if self.attempts[-1].status == "queued":
                self.attempts[-1].status = "in_progress"
                self._announce("in_progress")

    def list_job(self, name: str, conclusion: str | None = None, *steps: Step) -> CiJob:
        """Adds a CI job to the attempt's list and runs nothing, as for one that `if:` skips."""
        site, listed = self._repo.site, self.attempts[-1].jobs
        with self._lock:
            listed.append(CiJob(site.new_id(), name, site.clock(), conclusion, list(steps)))
            return listed[-1]

    def environment(self, job: str = "test", *, shown_as: str = "") -> dict[str, str]:
        """Starts a CI job with an empty workspace, and returns the variables that Actions sets."""
        with self._lock:
            self.start()
            self.list_job(shown_as or job)
            folder = Path(tempfile.mkdtemp(prefix=f"job-{self.id}-", dir=self._repo.site.folder))
            self.variables = jobs.prepare(self._repo, self.trigger, job, self._claims(), folder)
            return dict(self.variables)

    def oidc_token(self, audience: str, **claims: Any) -> str:
        """The OIDC token that a CI job would be given. `claims` replace the true ones."""
        return sign_oidc({**self._claims(), "aud": audience, **claims})

    def job(
        self,
        name: str,
        argv: Sequence[str | Path],
        env: Mapping[str, str] | None = None,
        *,
        shown_as: str = "",
    ) -> subprocess.CompletedProcess[str]:
        """Runs the command in a fresh checkout of the tested commit."""
        variables = self.variables = {**self.environment(name, shown_as=shown_as), **(env or {})}
        jobs.check_out(self._repo, self.trigger, Path(variables["GITHUB_WORKSPACE"]))
        return self.step(argv, variables)

    def step(
        self, argv: Sequence[str | Path], env: Mapping[str, str] | None = None, *, name: str = ""
    ) -> subprocess.CompletedProcess[str]:
        """Runs one more command in the newest CI job."""
        job, variables = self.attempts[-1].jobs[-1], {**self.variables, **(env or {})}
        done = subprocess.run(
            argv,
            cwd=variables["GITHUB_WORKSPACE"],
            env=jobs.inherited() | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        conclusion = "failure" if done.returncode else "success"
        job.steps.append(Step(name or f"Run {argv[0]}", conclusion, done.stdout + done.stderr))
        return done

    def upload_artifact(self, name: str, folder: Path | str) -> Artifact | None:
        """Keeps a folder as an artifact, without its hidden files. None if that leaves nothing.

        A relative folder is in the workspace.
        """
        root = Path(folder) if Path(folder).is_absolute() else self.workspace / folder
        found = [path.relative_to(root) for path in sorted(root.rglob("*")) if path.is_file()]
        visible = [path for path in found if not any(part.startswith(".") for part in path.parts)]
        if not visible:
            return None
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for path in visible:
                archive.write(root / path, path)
        site = self._repo.site
        with self._lock:
            if name in self.attempts[-1].artifact_names:
                raise Refusal(409, "an artifact with this name already exists on the workflow run")
            self.attempts[-1].artifact_names.add(name)
            self.artifacts.append(Artifact(site.new_id(), name, content.getvalue(), site.clock()))
            return self.artifacts[-1]

    def finish(self, conclusion: str | None = None) -> None:
        """Completes the attempt. Unless told otherwise, it fails if one of its commands did."""
        with self._lock:
            attempt = self.attempts[-1]
            self._end_jobs()
            failed = any(job.conclusion == "failure" for job in attempt.jobs)
            attempt.status = "completed"
            attempt.conclusion = conclusion or ("failure" if failed else "success")
            self._announce("completed")

    def hold(self) -> None:
        """The run may not start until it is approved, as a new contributor's. It has no jobs."""
        self.finish("action_required")

    def wait_for_environment(self, job: str) -> None:
        """A CI job needs an environment's reviewers. No event of the run tells of that."""
        with self._lock:
            self._end_jobs()
            self.list_job(job)
            self.attempts[-1].status = "waiting"

    def approve(self) -> "Run":
        """A held run goes on as its next attempt, and one that waits as the same."""
        with self._lock:
            if self.attempts[-1].status != "waiting":
                return self.rerun()
            self.attempts[-1].jobs.pop()  # the caller starts it
            self.attempts[-1].status = "queued"
            self.start()
        return self

    def rerun(self, *, failed_only: bool = False) -> "Run":
        """Starts the next attempt. A full re-run erases the artifacts, and leaves the logs.

        A re-run of failed jobs lists those that passed again, under new ids.
        """
        with self._lock:
            if self.attempts[-1].status != "completed":
                raise Refusal(403, "This workflow is already running")
            passed = [it for it in self.attempts[-1].jobs if it.conclusion == "success"]
            kept = [replace(it, id=self._repo.site.new_id()) for it in passed if failed_only]
            self.attempts.append(Attempt(jobs=kept))
            if not failed_only:
                self.artifacts.clear()
            self.start()
        return self

    def shape(self, attempt: int) -> Json:
        repo, trigger, it = self._repo, self.trigger, self.attempts[attempt - 1]
        url, actor = (
            f"{repo.api_url}/actions/runs/{self.id}",
            accounts.user(repo.site, trigger.actor),
        )
        return {
            **accounts.node(self.id),
            **accounts.dates(self._at),
            **accounts.links(url, _RUN_LINKS),
            "name": trigger.name,
            "display_title": trigger.title,
            "path": trigger.path,
            "workflow_id": accounts.user_id(trigger.path),
            "event": trigger.event,
            "status": it.status,
            "conclusion": it.conclusion,
            "run_number": self.number,
            "run_attempt": attempt,
            "run_started_at": accounts.stamp(self._at),
            "previous_attempt_url": f"{url}/attempts/{attempt - 1}" if attempt > 1 else None,
            "html_url": self.url,
            "head_sha": trigger.head,
            "head_branch": trigger.branch,
            "head_commit": simple_commit(repo, trigger.head),
            "head_repository": accounts.repository(repo, trigger.fork),
            "repository": accounts.repository(repo),
            "pull_requests": pulls_at(repo, trigger.head),
            "actor": actor,
            "triggering_actor": actor,
            "check_suite_id": self.id,
            "check_suite_node_id": f"CS_{self.id}",
        }

    def _end_jobs(self) -> None:
        for job in self.attempts[-1].jobs:
            failed = any(step.conclusion == "failure" for step in job.steps)
            job.conclusion = job.conclusion or ("failure" if failed else "success")

    def _claims(self) -> dict[str, str]:
        return jobs.claims(self._repo, self.trigger, self.id, self.number, self.attempt)

    def _announce(self, action: str) -> None:
        repo, trigger, run = self._repo, self.trigger, self.shape(self.attempt)
        workflow = {
            **accounts.node(run["workflow_id"]),
            **accounts.dates(repo.at),
            **accounts.links(run["workflow_url"], "badge html"),
            "name": trigger.name,
            "path": trigger.path,
            "state": "active",
        }
        fields = {"action": action, "workflow": workflow, "workflow_run": run}
        accounts.emit(repo, "workflow_run", trigger.actor, **fields)
