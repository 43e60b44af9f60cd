"""Which events the App hears, and their signed delivery."""

import hmac
import json
import uuid
from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from flakewarden.bot.demo.standin.records import Json

_ANSWER_SECONDS = 10
_PERMISSIONS = {
    "push": "contents",
    "pull_request": "pull_requests",
    "pull_request_review": "pull_requests",
    "issues": "issues",
    "issue_comment": "issues",
    "merge_group": "merge_queues",
    "workflow_run": "actions",
    "check_run": "checks",
    "check_suite": "checks",
    "repository": "metadata",
}


class DeliveryFailed(Exception):
    """The receiver did not answer 2xx in time."""


@dataclass
class Delivery:
    """One webhook, however often it is sent."""

    event: str
    payload: Json = field(repr=False)
    guid: str = field(default_factory=lambda: str(uuid.uuid4()))
    status: int | None = None  # the receiver's last answer

    @property
    def name(self) -> str:
        """The event and its action, such as `push` or `pull_request.opened`."""
        return ".".join(filter(None, [self.event, self.payload.get("action")]))


@dataclass(frozen=True)
class Try:
    """A row of GitHub's log of deliveries."""

    id: int
    delivery: Delivery
    at: datetime
    status: int | None
    again: bool


def is_heard(event: str, permissions: Mapping[str, str], events: Collection[str]) -> bool:
    if event.startswith("installation"):
        return True
    if event.startswith("check_") and permissions.get("checks") == "write":
        return True
    return event in events and _PERMISSIONS[event] in permissions


def send(delivery: Delivery, url: str, secret: str) -> None:
    body = json.dumps(delivery.payload, ensure_ascii=False).encode()
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "GitHub-Hookshot/stand-in",
        "X-GitHub-Event": delivery.event,
        "X-GitHub-Delivery": delivery.guid,
        "X-Hub-Signature": "sha1=" + hmac.digest(secret.encode(), body, "sha1").hex(),
        "X-Hub-Signature-256": "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex(),
    }
    target = urlsplit(url)
    try:
        with closing(HTTPConnection(target.netloc, timeout=_ANSWER_SECONDS)) as connection:
            connection.request("POST", target.path, body, headers)
            response = connection.getresponse()
            delivery.status, answer = response.status, response.read()
    except (OSError, HTTPException) as error:
        delivery.status = None
        raise DeliveryFailed(f"{delivery.name} got no answer from {url}: {error}") from error
    if not 200 <= response.status < 300:
        raise DeliveryFailed(f"{delivery.name} was answered {response.status}: {answer[:500]!r}")
