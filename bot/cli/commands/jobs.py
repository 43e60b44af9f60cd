"""`flakewarden jobs`: run on the App's host, with its settings."""

import json
import os
import sys
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import click

from flakewarden.bot.cli.output import json_flag, print_json
from flakewarden.checks.errors import BadInput
from flakewarden.checks.redaction import Redactor, credentials_in

if TYPE_CHECKING:
    from flakewarden.bot.queue.stored import FailedEvent, Queue

jobs = click.Group("jobs", help="The App's queue, and its failed jobs.")

_WAITS = "waits for `jobs retry` or `jobs drop`"


@jobs.command("list")
@json_flag
def list_jobs(as_json: bool) -> None:
    """Count unfinished jobs, and say why each failed one failed. Exits 1 if there is one."""
    with _open() as queue:
        census, failed = queue.census(), [_described(one) for one in queue.failed()]
    if as_json:
        print_json({"waiting": census.waiting, "running": census.running, "failed": failed})
    else:
        print(f"{census.waiting} waiting, {census.running} running, {len(failed)} failed")
        for event in failed:
            print(f"\n{event['key']}\n  event: {event['kind']}, repository: {event['repository']}")
            then = f"next try after {event['retry_at']}" if event["retry_at"] else _WAITS
            print(f"  stored {event['since']}, {then}\n  {event['error']}")
    sys.exit(1 if failed else 0)


@jobs.command()
@click.argument("key", nargs=-1, metavar="[KEY]")
def retry(key: tuple[str, ...]) -> None:
    """Put a failed job back in the queue now; with no key, all of them."""
    with _open() as queue:
        chosen = [_find(queue, key)] if key else queue.failed()
        for failed in chosen:
            queue.retry(failed)
    print(f"Back in the queue: {len(chosen)}.")


@jobs.command()
@click.argument("key", nargs=-1, required=True, metavar="KEY", help="As `jobs list` shows it.")
def drop(key: tuple[str, ...]) -> None:
    """Give up on a failed job. The ledger keeps what it has."""
    with _open() as queue:
        queue.drop(_find(queue, key))
    print("Dropped.")


def _open() -> AbstractContextManager["Queue"]:
    from flakewarden.bot.server.stores import open_queue
    from flakewarden.bot.settings import Settings

    return open_queue(Settings.load())


def _find(queue: "Queue", words: tuple[str, ...]) -> "FailedEvent":
    """The failed event with this key, which may have spaces and be pasted without quotes."""
    key = " ".join(words).strip()
    if found := next((one for one in queue.failed() if one.key == key), None):
        return found
    raise BadInput(f"no failed job has the key {key!r}; `jobs list` shows the keys")


def _described(failed: "FailedEvent") -> dict[str, Any]:
    event, due = json.loads(failed.event), failed.retry_at()
    return {
        "key": failed.key,
        "kind": event["kind"],
        "repository": event.get("repository"),
        "since": failed.created_at.isoformat(timespec="seconds"),
        "retry_at": due and due.isoformat(timespec="seconds"),
        "error": Redactor(credentials_in(os.environ)).redact(failed.error),
    }
