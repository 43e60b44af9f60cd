"""From a webhook's payload to the small event that is queued, if it needs one."""

from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter

from flakewarden.bot.server.publicity import of_installation, of_repository
from flakewarden.handlers.digests import shown_pull, shown_repository
from flakewarden.handlers.ports.events import Event
from flakewarden.handlers.tracking.replies import MARKER

_EVENTS: TypeAdapter[Event] = TypeAdapter(Event)
_Fields = dict[str, Any] | None

_PULL_ACTIONS = (
    *("opened", "reopened", "synchronize", "edited", "closed"),
    *("auto_merge_enabled", "auto_merge_disabled"),
)
_ISSUE_ACTIONS = ("closed", "reopened", "deleted", "transferred")
_ACTIVE = {"created": True, "unsuspend": True, "deleted": False, "suspend": False}


def is_heard(name: str) -> bool:
    return name in _READERS or name in ("installation", "installation_repositories")


def read_event(name: str, payload: Any) -> Event | None:
    """The event to queue for a webhook, or None if it needs none.

    A foreign payload raises LookupError, TypeError, AttributeError or ValueError.
    """
    if not (installation := payload.get("installation")):  # a repository's own hook, not the App's
        return None
    fields = _READERS.get(name, _installation)(payload)
    if fields and name in _READERS:
        fields |= {"repository": payload["repository"]["id"]}
    return (
        _EVENTS.validate_python(fields | {"installation": installation["id"]}) if fields else None
    )


def private_in(payload: Any) -> int | None:
    """The payload's repository, if that is private."""
    repository = payload.get("repository") or {}
    return int(repository["id"]) if repository.get("private") else None


def doubts_in(name: str, payload: Any) -> tuple[str, ...]:
    """What this event may have taken out of the public's sight, or out of ours."""
    action = payload.get("action")
    if name == "repository" and action in ("privatized", "transferred", "deleted"):
        return (of_repository(int(payload["repository"]["id"])),)
    if name == "installation" and action in ("deleted", "suspend"):
        return (of_installation(int(payload["installation"]["id"])),)
    return tuple(of_repository(int(one["id"])) for one in payload.get("repositories_removed", ()))


def _branch(ref: str) -> str:
    return ref.removeprefix("refs/heads/")


def _installation(payload: Any) -> _Fields:
    def ids(key: str) -> list[int]:
        return [one["id"] for one in payload.get(key) or ()]

    action = payload.get("action")
    return {
        "kind": "installation",
        "active": _ACTIVE.get(action),
        "added": ids("repositories" if action == "created" else "repositories_added"),
        "removed": ids("repositories_removed"),
    }


def _repository(payload: Any) -> _Fields:
    it = payload["repository"]
    shown = shown_repository(
        name=it["full_name"],
        default_branch=it["default_branch"],
        private=it["private"],
        archived=bool(it.get("archived")),
    )
    return {"kind": "repository", "shown": shown}


def _push(payload: Any) -> _Fields:
    if not payload["ref"].startswith("refs/heads/"):
        return None
    return {
        "kind": "push",
        "branch": _branch(payload["ref"]),
        "commit": None if payload["deleted"] else payload["after"],
        "before": None if payload["created"] else payload["before"],
        "forced": payload["forced"],
    }


def _pull(payload: Any) -> _Fields:
    pull = payload["pull_request"]
    if payload["action"] not in _PULL_ACTIONS:
        return None
    fields = {"kind": "pull", "number": pull["number"], "updated_at": pull["updated_at"]}
    fields["shown"] = shown_pull(
        is_open=pull["state"] == "open",
        head=pull["head"]["sha"],
        target=pull["base"]["ref"],
        body=pull["body"] or "",
        auto_merge=bool(pull.get("auto_merge")),
    )
    if payload["action"] in ("opened", "synchronize"):
        fields |= {"head": pull["head"]["sha"], "at": pull["updated_at"]}
    return fields


def _review(payload: Any) -> _Fields:
    if payload["review"]["state"].lower() == "commented":
        return None
    return {
        "kind": "pull",
        "number": payload["pull_request"]["number"],
        "review": payload["review"]["id"],
        "dismissed": payload["action"] == "dismissed",
    }


def _group(payload: Any) -> _Fields:
    group = payload["merge_group"]
    return {
        "kind": "group",
        "head": group["head_sha"],
        "base": group["base_sha"],
        "branch": _branch(group["head_ref"]),
        "target": _branch(group["base_ref"]),
        "queued": payload["action"] == "checks_requested",
    }


def _check(payload: Any) -> _Fields:
    if payload["action"] != "rerequested":
        return None
    check = payload.get("check_run") or payload["check_suite"]
    return {"kind": "rerequest", "head": check["head_sha"]}


def _workflow(payload: Any) -> _Fields:
    run = payload["workflow_run"]
    if payload["action"] == "in_progress" and run.get("run_attempt", 1) == 1:
        return None  # `requested` has said as much, but a re-run sends none
    return {
        "kind": "workflow",
        "run": run["id"],
        "attempt": run.get("run_attempt", 1),
        "head": run["head_sha"],
        "dispatched": run["event"] == "workflow_dispatch",
        "completed": payload["action"] == "completed",
    }


def _comment(payload: Any) -> _Fields:
    comment, issue = payload["comment"], payload["issue"]
    if payload["action"] == "deleted" or "/flake" not in (comment["body"] or "").lower():
        return None
    bot = comment["user"]["type"] == "Bot"
    if bot and MARKER in comment["body"]:  # our own reply, whose failure text must not be queued
        return None
    edited = payload["action"] == "edited"
    return {
        "kind": "comment",
        "number": issue["number"],
        "on_pull": bool(issue.get("pull_request")),
        "comment": comment["id"],
        "login": comment["user"]["login"],
        "bot": bot,
        "body": comment["body"],
        "at": comment["created_at"],
        "edited_from": payload.get("changes", {}).get("body", {}).get("from", "")
        if edited
        else None,
    }


def _issue(payload: Any) -> _Fields:
    if payload["action"] not in _ISSUE_ACTIONS:
        return None
    closed = payload["action"] == "closed"
    return {"kind": "issue", "number": payload["issue"]["number"], "closed": closed}


_READERS: dict[str, Callable[[Any], _Fields]] = {
    "check_run": _check,
    "check_suite": _check,
    "issue_comment": _comment,
    "issues": _issue,
    "merge_group": _group,
    "pull_request": _pull,
    "pull_request_review": _review,
    "push": _push,
    "repository": _repository,
    "workflow_run": _workflow,
}
