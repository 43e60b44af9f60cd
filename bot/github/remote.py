"""One repository on GitHub."""

import base64
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from flakewarden.bot.github import replies
from flakewarden.bot.github.api import Api
from flakewarden.bot.github.cache import Cache
from flakewarden.bot.github.objects import Objects
from flakewarden.bot.github.source import REPO
from flakewarden.bot.github.transport import ReplyTooLarge
from flakewarden.checks.errors import BadInput
from flakewarden.checks.repository.git import UnknownCommit
from flakewarden.checks.repository.github import Pull, Review, Role, WorkflowJob, WorkflowRun
from flakewarden.handlers.ports.github import (
    CHECK_NAME,
    Artifact,
    CheckRun,
    Comment,
    Issue,
    IssuesDisabled,
    LogGone,
    PostedCheck,
    Refused,
    Repository,
)

_ANNOTATIONS_PER_CALL = 50
_ABSENT = (404, 409, 410)  # 409: the repository is empty


@dataclass(frozen=True)
class AppIdentity:
    id: int
    login: str  # NAME[bot]
    url: str


class GitHubRemote(Objects):
    """Reads and writes one repository, which implements `handlers.ports.github.Remote`."""

    def __init__(
        self, api: Api, repository: Repository, cache: Cache, app: Callable[[], AppIdentity]
    ) -> None:
        super().__init__(api, repository, cache)
        self._app = app

    def describe(self) -> Repository:
        known = self._source.repository
        item = self._get("")
        if item["id"] != known.id:  # ours was renamed, and another has taken its old name
            reached = self._api.pages("/installation/repositories", {}, "repositories")
            item = next((other for other in reached if other["id"] == known.id), None)
            if item is None:
                raise Refused(f"{known.name} is now the name of another repository", 404)
        self._source.repository = replies.repository(item, known.installation)
        return self._source.repository

    def branch_tip(self, branch: str) -> str | None:
        ref = self._find("/git/ref/heads{/branch*}", branch=branch.split("/"))
        return ref["object"]["sha"] if ref else None

    def resolve(self, abbreviation: str) -> str | None:
        if not re.fullmatch(r"[0-9a-f]{4,64}", abbreviation := abbreviation.lower()):
            return None
        try:
            found = self._fetch_commit(abbreviation).id
        except UnknownCommit:
            return None
        return found if found.startswith(abbreviation) else None  # a branch can have such a name

    def role(self, login: str) -> Role:
        found = self._find("/collaborators/{login}/permission", login=login)
        return replies.role(found) if found else "none"

    def writers(self) -> Sequence[str]:
        people = self._pages("/collaborators")
        return [p["login"] for p in people if p["permissions"]["push"] and p["type"] != "Bot"]

    def pull(self, number: int) -> Pull | None:
        found = self._find("/pulls/{number}", number=number)
        return replies.pull(found, self._app().login) if found else None

    def open_pulls(self) -> Sequence[Pull]:
        return self._pulls("/pulls?state=open")

    def pulls_behind(self, commit: str) -> Sequence[Pull]:
        return self._pulls("/commits/{commit}/pulls", commit=commit)

    def landed_as(self, number: int) -> str | None:
        # The pull request's own merge_commit_sha is gone from newer versions of the API.
        events = self._pages("/issues/{number}/events", number=number)
        return next((event["commit_id"] for event in events if event["event"] == "merged"), None)

    def reviews(self, number: int) -> Sequence[Review]:
        return [replies.review(r) for r in self._pages("/pulls/{number}/reviews", number=number)]

    def open_pull(self, *, branch: str, base: str, title: str, body: str) -> Pull:
        wanted = {"head": branch, "base": base, "title": title, "body": body}
        try:
            return replies.pull(self._write("POST", "/pulls", wanted), self._app().login)
        except Refused as error:
            if error.status == 422:
                query = "/pulls?state=open&head={owner}:{branch}&base={base}"
                for pull in self._pulls(query, branch=branch, base=base):
                    if pull.branch == branch and not pull.fork:
                        return pull
            raise

    def close_pull(self, number: int) -> None:
        self._write("PATCH", "/pulls/{number}", {"state": "closed"}, number=number)

    def write_branch(
        self, branch: str, *, parent: str, files: Mapping[str, bytes], message: str
    ) -> str:
        def create(kind: str, **fields: Any) -> str:
            return str(self._write("POST", f"/git/{kind}", fields)["sha"])

        base_tree = self.commit(parent).tree
        entries = []
        for path, content in files.items():
            blob = create("blobs", content=base64.b64encode(content).decode(), encoding="base64")
            was = self._entry(parent, path)
            mode = "100755" if was and was.mode == "100755" else "100644"
            entries.append({"path": path, "mode": mode, "type": "blob", "sha": blob})
        tree = create("trees", base_tree=base_tree, tree=entries) if entries else base_tree
        # With no author given, GitHub signs the commit as the App's.
        commit = create("commits", message=message, tree=tree, parents=[parent])
        if self.branch_tip(branch) is None:
            self._write("POST", "/git/refs", {"ref": f"refs/heads/{branch}", "sha": commit})
        else:
            move = {"sha": commit, "force": True}
            self._write("PATCH", "/git/refs/heads{/branch*}", move, branch=branch.split("/"))
        return commit

    def delete_branch(self, branch: str) -> None:
        try:
            self._write("DELETE", "/git/refs/heads{/branch*}", None, branch=branch.split("/"))
        except Refused as error:
            # 422 stands both for a branch that is gone and for one that is protected.
            if error.status not in (404, 422) or self.branch_tip(branch) is not None:
                raise

    def checks(self, head: str) -> Sequence[PostedCheck]:
        app = self._app().id
        # The default filter goes by completion, and so can hide a newer run that is in progress.
        path = "/commits/{head}/check-runs?check_name={name}&app_id={app}&filter=all"
        runs = self._pages(path, "check_runs", head=head, name=CHECK_NAME, app=app)
        return sorted(map(replies.check, runs), key=lambda check: check.id)

    def annotation_texts(self, check_id: int) -> Sequence[str]:
        notes = self._pages("/check-runs/{id}/annotations", id=check_id)
        return [note[field] or "" for note in notes for field in ("title", "message")]

    def reword_check(self, check_id: int, title: str, summary: str) -> None:
        output = {"title": title, "summary": summary}
        self._write("PATCH", "/check-runs/{id}", {"output": output}, id=check_id)

    def create_check(self, head: str, check: CheckRun) -> int:
        first, *rest = _check_bodies(check)
        created = self._write(
            "POST", "/check-runs", {"name": CHECK_NAME, "head_sha": head, **first}
        )
        for body in rest:
            self._write("PATCH", "/check-runs/{id}", body, id=created["id"])
        return int(created["id"])

    def update_check(self, check_id: int, check: CheckRun) -> None:
        for body in _check_bodies(check):
            self._write("PATCH", "/check-runs/{id}", body, id=check_id)

    def workflow_runs(self, head: str) -> Sequence[WorkflowRun]:
        runs = self._pages("/actions/runs?head_sha={head}", "workflow_runs", head=head)
        return [replies.workflow_run(run) for run in runs]

    def workflow_run(self, run: int, attempt: int | None = None) -> WorkflowRun | None:
        path = "/actions/runs/{run}" + ("" if attempt is None else "/attempts/{attempt}")
        found = self._find(path, run=run, attempt=attempt)
        return replies.workflow_run(found) if found else None

    def jobs(self, run: int, attempt: int) -> Sequence[WorkflowJob]:
        path = "/actions/runs/{run}/attempts/{attempt}/jobs"
        try:
            return list(map(replies.job, self._pages(path, "jobs", run=run, attempt=attempt)))
        except Refused as error:
            self._require_absent(error)
            return []

    def job_log(self, job: int, *, marks: tuple[bytes, ...], max_bytes: int) -> bytes | None:
        path = REPO + "/actions/jobs/{id}/logs"
        try:
            return self._api.download(path, self._where(id=job), max_bytes, marks)
        except ReplyTooLarge:
            raise BadInput(f"the log of job {job} is too large") from None
        except Refused as error:
            if error.status == 410:
                raise LogGone(str(error)) from error
            self._require_absent(error)
            return None

    def artifacts(self, run: int) -> Sequence[Artifact]:
        listed = self._pages("/actions/runs/{run}/artifacts", "artifacts", run=run)
        return [
            Artifact(a["id"], a["name"], a["size_in_bytes"]) for a in listed if not a["expired"]
        ]

    def download(self, artifact: int, *, max_bytes: int) -> bytes | None:
        path = REPO + "/actions/artifacts/{id}/zip"
        try:
            return self._api.download(path, self._where(id=artifact), max_bytes)
        except ReplyTooLarge:
            raise BadInput(f"artifact {artifact} is larger than {max_bytes:,} bytes") from None
        except Refused as error:
            self._require_absent(error)
            return None

    def dispatch(self, workflow: str, *, branch: str, inputs: Mapping[str, str]) -> int | None:
        path = "/actions/workflows/{name}/dispatches"
        plain = {"ref": branch, "inputs": dict(inputs)}
        try:
            started = self._write("POST", path, plain | {"return_run_details": True}, name=workflow)
        except Refused as error:
            if "return_run_details" not in str(error):  # Enterprise Server may not know it
                raise
            started = self._write("POST", path, plain, name=workflow)
        return started["workflow_run_id"] if started else None

    def issue(self, number: int) -> Issue | None:
        found = self._find("/issues/{number}", number=number)
        if not found:
            return None

        def is_in(repository: Repository) -> bool:
            return bool(found["repository_url"].lower().endswith(f"/{repository.name.lower()}"))

        # GitHub redirects both for a transferred issue and for a renamed repository.
        if found["number"] != number or not (
            is_in(self._source.repository) or is_in(self.describe())
        ):
            return None
        return replies.issue(found, self._app().login)

    def our_issues(self) -> Sequence[Issue]:
        bot = self._app().login
        with self._with_issues():
            listed = self._pages("/issues?state=all&creator={bot}", bot=bot)
            issues = [replies.issue(item, bot) for item in listed]
        return [issue for issue in issues if issue.ours]

    def open_issue(self, *, title: str, body: str) -> Issue:
        bot = self._app().login
        with self._with_issues():
            return replies.issue(
                self._write("POST", "/issues", {"title": title, "body": body}), bot
            )

    def edit_issue(
        self,
        number: int,
        *,
        title: str | None = None,
        body: str | None = None,
        open: bool | None = None,
    ) -> None:
        state = None if open is None else "open" if open else "closed"
        fields = {"title": title, "body": body, "state": state}
        if given := {name: value for name, value in fields.items() if value is not None}:
            self._write("PATCH", "/issues/{number}", given, number=number)

    def assign(self, number: int, login: str) -> bool:
        try:
            issue = self._write("POST", "/issues/{n}/assignees", {"assignees": [login]}, n=number)
        except Refused as error:
            if error.status != 422:
                raise
            return False
        # GitHub may also drop the name and answer 201.
        return any(person["login"].lower() == login.lower() for person in issue["assignees"] or ())

    def comments(self, number: int) -> Sequence[Comment]:
        listed = self._pages("/issues/{number}/comments", number=number)
        return [replies.comment(item, self._app().login) for item in listed]

    def our_comments(self) -> Sequence[Comment]:
        every = (replies.comment(it, self._app().login) for it in self._pages("/issues/comments"))
        return [comment for comment in every if comment.ours]

    def edit_comment(self, comment: int, body: str) -> None:
        self._write("PATCH", "/issues/comments/{id}", {"body": body}, id=comment)

    def comment(self, number: int, body: str) -> None:
        self._write("POST", "/issues/{number}/comments", {"body": body}, number=number)

    def react(self, comment: int, reaction: Literal["eyes", "+1", "confused"]) -> None:
        self._write("POST", "/issues/comments/{id}/reactions", {"content": reaction}, id=comment)

    def _get(self, path: str, **variables: Any) -> Any:
        return self._api.get(REPO + path, self._where(**variables))

    def _find(self, path: str, **variables: Any) -> Any:
        try:
            return self._get(path, **variables)
        except Refused as error:
            self._require_absent(error)
            return None

    def _require_absent(self, error: Refused) -> None:
        if error.status not in _ABSENT:
            raise error
        self._get("")  # everything in a repository that we cannot read is 404 too: raise for that

    def _pages(self, path: str, key: str = "", **variables: Any) -> Iterator[Any]:
        return self._api.pages(REPO + path, self._where(**variables), key)

    def _write(self, method: str, path: str, data: Any, **variables: Any) -> Any:
        return self._api.write(method, REPO + path, self._where(**variables), data)

    def _pulls(self, path: str, **variables: Any) -> list[Pull]:
        listed = self._pages(path, **variables)
        return [replies.pull(item, self._app().login) for item in listed]

    @contextmanager
    def _with_issues(self) -> Iterator[None]:
        try:
            yield
        except Refused as error:
            if error.status == 410:
                raise IssuesDisabled(
                    f"{self._source.repository.name} has Issues switched off"
                ) from error
            raise


def _check_bodies(check: CheckRun) -> Iterator[dict[str, Any]]:
    """The request bodies that write a check, with its annotations in batches.

    Each is whole, so the verdict stands if a later call fails.
    """
    state = {"status": "in_progress"}
    if check.conclusion:
        state = {"status": "completed", "conclusion": check.conclusion}
    if check.details_url:
        state["details_url"] = check.details_url
    annotations = [
        {
            "path": note.path,
            "start_line": note.line,
            "end_line": note.line,
            "annotation_level": note.level,
            "title": note.title,
            "message": note.message,
        }
        for note in check.annotations
    ]
    for start in range(0, len(annotations) or 1, _ANNOTATIONS_PER_CALL):
        batch = annotations[start : start + _ANNOTATIONS_PER_CALL]
        output = {"title": check.title, "summary": check.summary, "annotations": batch}
        yield {**state, "output": output}
