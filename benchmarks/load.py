"""Sends signed webhooks as fast as they are answered. On bare sockets, to leave the cores free."""

import asyncio
import hmac
import json
import re
import time
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import urlsplit

from benchmarks.serving import App
from flakewarden.bot.demo.standin import Delivery

CONNECTIONS = 32
REPOSITORIES = 8
_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


class Traffic(NamedTuple):
    """A request of each kind for each repository."""

    edits: list[bytes]  # of a pull request, which is then read from GitHub and judged
    pushes: list[bytes]  # to a branch that is not judged: stored, and the cheapest of events
    ignored: list[bytes]  # news of a check, which the App has to read before it can ignore it
    unheard: list[bytes]  # the same bodies as a kind of event that it ignores by the headers


def traffic(app: App) -> Traffic:
    hub = app.hub
    for number in range(REPOSITORIES):
        repo = hub.create_repository(f"team{number}/shop", {"README.md": "A shop.\n"})
        app.settle()
        repo.commit("topic", {"README.md": "A small shop.\n"}, "Say more")
        repo.edit_pull(repo.open_pull("topic"), body="More words.")
        repo.rerequest("main")
    app.settle()
    edits = [one for one in hub.sent if one.name == "pull_request.edited"]
    pushes = [one for one in hub.sent if one.payload.get("ref") == "refs/heads/topic"]
    checks = [one for one in hub.sent if one.name == "check_run.rerequested"]
    for one in checks:
        one.payload["action"] = "completed"
    kinds = [(edits, "pull_request"), (pushes, "push"), (checks, "check_run"), (checks, "status")]
    secret = hub.webhook_secret
    return Traffic(*([_signed(one, event, secret) for one in kind] for kind, event in kinds))


def _signed(delivery: Delivery, event: str, secret: str) -> bytes:
    """All of the request but its first lines, which give each sending an id of its own."""
    body = json.dumps(delivery.payload).encode()
    headers = {
        "Host": "127.0.0.1",
        "Content-Type": "application/json",
        "Content-Length": len(body),
        "X-GitHub-Event": event,
        "X-Hub-Signature-256": "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex(),
    }
    return "".join(f"{k}: {v}\r\n" for k, v in headers.items()).encode() + b"\r\n" + body


def for_seconds(seconds: float, requests: Iterable[bytes]) -> Iterator[bytes]:
    end = time.monotonic() + seconds
    yield from takewhile(lambda _: time.monotonic() < end, requests)


@dataclass
class Answers:
    seconds: float = 0
    waits: list[float] = field(default_factory=list)
    queued: list[str] = field(default_factory=list)  # the deliveries that were answered 202

    @property
    def rate(self) -> float:
        return len(self.waits) / self.seconds


def send(url: str, requests: Iterable[bytes], *, may_die: bool = False) -> Answers:
    """Raises on any answer but 2xx."""
    answers, shared, address = Answers(), iter(requests), urlsplit(url)

    async def connection() -> None:
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        try:
            for request in shared:
                id, sent = str(uuid.uuid4()), time.perf_counter()
                first = f"POST /webhook HTTP/1.1\r\nX-GitHub-Delivery: {id}\r\n"
                writer.write(first.encode() + request)
                if await _status(reader) == 202:
                    answers.queued.append(id)
                answers.waits.append(time.perf_counter() - sent)
        except (ConnectionError, asyncio.IncompleteReadError):
            if not may_die:
                raise
        finally:
            writer.close()

    async def all_of_them() -> None:
        began = time.perf_counter()
        await asyncio.gather(*(connection() for _ in range(CONNECTIONS)))
        answers.seconds = time.perf_counter() - began

    asyncio.run(all_of_them())
    return answers


async def _status(reader: asyncio.StreamReader) -> int:
    head = await reader.readuntil(b"\r\n\r\n")
    length = _LENGTH.search(head)
    body = await (reader.readexactly(int(length[1])) if length else reader.readuntil(b"0\r\n\r\n"))
    if not 200 <= (status := int(head.split()[1])) < 300:
        raise RuntimeError(f"a webhook was answered {status}: {body!r}")
    return status
