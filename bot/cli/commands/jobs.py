"""`flakewarden jobs`: run on the App's host, with its settings."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

import click

from flakewarden.bot.cli.output import json_flag, print_json
from flakewarden.checks.errors import BadInput
from flakewarden.checks.redaction import Redactor, credentials_in

if TYPE_CHECKING:
    from flakewarden.bot.queue.stored import FailedEvent, Queue
    from flakewarden.bot.server.refusals import RefusedWork

jobs = click.Group("jobs", help="The App's queue, and its failed jobs.")

_WAITS = "waits for `jobs retry` or `jobs drop`"


@jobs.command("list")
@json_flag
def list_jobs(as_json: bool) -> None:
    """Count unfinished jobs, and say why each failed or was refused. Exits 1 if one was."""
    with _open() as queue, _refused() as work:
        refused = [_described_refusal(one) for one in work]
        census, failed = queue.census(), [_described(one) for one in queue.failed()]
    if as_json:
        counts = {"waiting": census.waiting, "running": census.running}
        print_json({**counts, "failed": failed, "refused": refused})
    else:
        more = f", {len(refused)} refused by GitHub" if refused else ""
        print(f"{census.waiting} waiting, {census.running} running, {len(failed)} failed{more}")
        for event in failed:
            print(f"\n{event['key']}\n  event: {event['kind']}, repository: {event['repository']}")
            then = f"next try after {event['retry_at']}" if event["retry_at"] else _WAITS
            print(f"  stored {event['since']}, {then}\n  {event['error']}")
        for one in refused:
            print(f"\n{one['key']}\n  work: {one['kind']}, repository: {one['repository']}")
            print(f"  refused since {one['since']}, next try after {one['retry_at']}")
            print(f"  {one['error']}")
    sys.exit(1 if failed or any(not one["switched_off"] for one in refused) else 0)


@jobs.command()
@click.argument("key", nargs=-1, metavar="[KEY]")
def retry(key: tuple[str, ...]) -> None:
    """Put a failed or refused job back in the queue now; with no key, all of them."""
    with _open() as queue, _refused(key) as refused:
        chosen = queue.failed() if not key else [] if refused else [_find(queue, key)]
        for failed in chosen:
            queue.retry(failed)
        for one in refused:
            one.retry()
    print(f"Back in the queue: {len(chosen) + len(refused)}.")


@jobs.command()
@click.argument("key", nargs=-1, required=True, metavar="KEY", help="As `jobs list` shows it.")
def drop(key: tuple[str, ...]) -> None:
    """Give up on a failed or refused job. What is on record stays."""
    with _open() as queue, _refused(key) as refused:
        if refused:
            refused[0].drop()
        else:
            queue.drop(_find(queue, key))
    print("Dropped.")


def _open() -> AbstractContextManager["Queue"]:
    from flakewarden.bot.server.stores import open_queue
    from flakewarden.bot.settings import Settings

    return open_queue(Settings.load())


@contextmanager
def _refused(words: tuple[str, ...] = ()) -> Iterator[list["RefusedWork"]]:
    """The refused work that has this key; with no key, all of it."""
    from flakewarden.bot.server.refusals import refused_work
    from flakewarden.bot.settings import Settings

    with refused_work(Settings.load()) as work:
        yield [one for one in work if not words or one.key == " ".join(words).strip()]


def _find(queue: "Queue", words: tuple[str, ...]) -> "FailedEvent":
    """The failed event with this key, which may have spaces and be pasted without quotes."""
    key = " ".join(words).strip()
    if found := next((one for one in queue.failed() if one.key == key), None):
        return found
    raise BadInput(f"no failed job has the key {key!r}; `jobs list` shows the keys")


def _described_refusal(work: "RefusedWork") -> dict[str, Any]:
    setback = work.setback
    return {
        "key": work.key,
        "kind": setback.event.kind if setback.event else setback.about.split()[0],
        "repository": work.repository,
        "since": setback.since.isoformat(timespec="seconds"),
        "retry_at": setback.retry_at and setback.retry_at.isoformat(timespec="seconds"),
        "error": Redactor(credentials_in(os.environ)).redact(setback.cause),
        "switched_off": setback.why == "off",
    }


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
