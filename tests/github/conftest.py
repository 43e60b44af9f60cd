from dataclasses import dataclass
from datetime import UTC, datetime

import pytest

from flakewarden.bot.demo.standin import StandIn
from tests.github import openapi
from tests.github.standin_client import client

PERMISSIONS = {
    **dict.fromkeys(["actions", "checks", "contents", "issues", "pull_requests"], "write"),
    "merge_queues": "read",
}
EVENTS = [
    "issue_comment",
    "issues",
    "merge_group",
    "pull_request",
    "pull_request_review",
    "push",
    "repository",
    "workflow_run",
]
NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)


@dataclass
class Clock:
    now: datetime = NOON

    def __call__(self):
        return self.now


@pytest.fixture
def hub(tmp_path):
    """Every answer, and every webhook left at the end, is held to GitHub's description."""
    with StandIn(tmp_path, permissions=PERMISSIONS, events=EVENTS, clock=Clock()) as hub:
        openapi.watch(hub, requests=False, responses=True)
        yield hub
    if not openapi.is_switched_off():
        for delivery in {it.name: it for it in hub.pending}.values():
            openapi.check_webhook(delivery.event, delivery.payload)


@pytest.fixture
def repo(hub):
    files = {"README.md": "shop\n", "src/a.py": "1\n2\n3\n4\n5\n", "src.txt": "x"}
    return hub.create_repository("acme/shop", files)


@pytest.fixture
def api(hub, repo):
    return client(hub, repo)
