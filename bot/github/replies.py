"""From GitHub's JSON to our facts. `bot` is the login that this App acts under."""

from datetime import datetime
from typing import Any

from flakewarden.checks.repository.github import (
    Pull,
    Review,
    Role,
    WorkflowJob,
    WorkflowRun,
    WorkflowStep,
)
from flakewarden.handlers.ports.github import Comment, Issue, PostedCheck, Repository


def repository(item: Any, installation: int) -> Repository:
    return Repository(
        id=item["id"],
        installation=installation,
        name=item["full_name"],
        default_branch=item["default_branch"],
        private=item["private"],
        url=item["html_url"],
        archived=bool(item.get("archived")),
    )


def role(item: Any) -> Role:
    # `permission` calls a maintainer a writer, and `role_name` may be a custom role's.
    granted = (item.get("user") or {}).get("permissions") or {}
    if item["permission"] == "admin" or item["role_name"] == "maintain" or granted.get("maintain"):
        return "maintain"
    roles: dict[str, Role] = {"write": "write", "read": "read"}
    return roles.get(item["permission"], "none")


def pull(item: Any, bot: str) -> Pull:
    return Pull(
        number=item["number"],
        state="merged" if item["merged_at"] else item["state"],
        head=item["head"]["sha"],
        branch=item["head"]["ref"],
        target=item["base"]["ref"],
        fork=_differ(item["head"]["repo"], item["base"]["repo"]),
        author=_login(item),
        author_is_bot=_by_bot(item),
        ours=_login(item) == bot,
        body=item["body"] or "",
        auto_merge=bool(item.get("auto_merge")),
        updated_at=datetime.fromisoformat(at) if (at := item.get("updated_at")) else None,
    )


def review(item: Any) -> Review:
    at = item.get("submitted_at")
    return Review(
        id=item["id"],
        login=_login(item),
        bot=_by_bot(item),
        state=item["state"],
        commit=item["commit_id"],
        at=datetime.fromisoformat(at) if at else None,
    )


def workflow_run(item: Any) -> WorkflowRun:
    return WorkflowRun(
        id=item["id"],
        attempt=item.get("run_attempt", 1),
        workflow=item["path"].partition("@")[0],
        event=item["event"],
        head=item["head_sha"],
        branch=item["head_branch"],
        fork=_differ(item["head_repository"], item["repository"]),
        conclusion=item["conclusion"] if item["status"] == "completed" else None,
        url=item["html_url"],
        title=item["display_title"],
        waiting=item["status"] == "waiting",
    )


def job(item: Any) -> WorkflowJob:
    return WorkflowJob(
        id=item["id"],
        name=item["name"],
        conclusion=item["conclusion"] if item["status"] == "completed" else None,
        steps=tuple(WorkflowStep(it["name"], it["conclusion"]) for it in item.get("steps") or ()),
        url=item["html_url"] or "",
    )


def check(item: Any) -> PostedCheck:
    output = item["output"]
    return PostedCheck(
        id=item["id"],
        completed=item["status"] == "completed",
        annotations=output["annotations_count"],
        title=output["title"] or "",
        summary=output["summary"] or "",
        url=item["html_url"] or "",
    )


def issue(item: Any, bot: str) -> Issue:
    return Issue(
        number=item["number"],
        title=item["title"],
        body=item.get("body") or "",
        open=item["state"] == "open",
        is_pull=bool(item.get("pull_request")),
        ours=_login(item) == bot,
        assignees=tuple(person["login"] for person in item.get("assignees") or ()),
        url=item["html_url"],
    )


def comment(item: Any, bot: str) -> Comment:
    return Comment(
        id=item["id"],
        body=item.get("body") or "",
        ours=_login(item) == bot,
        created_at=datetime.fromisoformat(item["created_at"]),
        url=item["html_url"],
    )


def _login(item: Any) -> str:
    return str(item["user"]["login"]) if item["user"] else "ghost"  # a deleted account


def _by_bot(item: Any) -> bool:
    return bool(item["user"]) and item["user"]["type"] == "Bot"


def _differ(head: Any, base: Any) -> bool:
    return not head or bool(head["id"] != base["id"])
