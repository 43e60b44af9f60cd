"""Calls to GitHub: to judge one pull request again, and when a lease expires under a thousand."""

import tempfile
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks import shop
from benchmarks.result import Result
from flakewarden.bot.demo.stage import Stage, open_stage
from flakewarden.bot.demo.standin import Exchange, Pull, Repo
from flakewarden.bot.runner.client import Client
from flakewarden.bot.server.service import open_service
from flakewarden.checks.runs.upload import Failure, Origin

NAME = "calls"
PULLS = 1_000
TESTS = shop.suite_of(100)


class Pauses:
    """The App's pauses between writes, noted and not waited for."""

    def __init__(self) -> None:
        self.writes: list[float] = []  # when each would have been sent
        self._pause = 0.0

    def opening(self, *arguments: Any, **options: Any) -> Any:
        return open_service(*arguments, **options | {"wait": self._wait})

    def note(self, exchange: Exchange) -> None:
        if exchange.method != "GET":
            self.writes.append(time.time() + self._pause)
            self._pause = 0

    def _wait(self, seconds: float) -> None:
        self._pause = seconds


def measure() -> list[Result]:
    pauses = Pauses()
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("flakewarden.bot.demo.stage.open_service", pauses.opening),
        open_stage(Path(folder)) as stage,
    ):
        stage.hub.rate_limit = 10**9  # opening so many pull requests takes a team weeks
        repo = stage.hub.create_repository(
            shop.NAME, shop.lease_file(TESTS[:1], stage.clock().date())
        )
        stage.settle()
        main = Origin(head=repo.sha("main"), branch="main")
        _upload(stage, repo, main, shop.failure(TESTS[0], retried=True))
        pulls = [_open(repo, 0)]
        stage.settle()
        results = _one_pull(stage, repo, pulls[0])
        pulls += [_open(repo, number) for number in range(1, PULLS)]
        stage.settle()
        stage.advance(timedelta(days=7))
        _expect(repo, pulls, "neutral")
        stage.hub.on_request.append(pauses.note)
        began = time.process_time()
        calls = _calls(stage, lambda: stage.advance(timedelta(days=1)))
        cpu = time.process_time() - began
        _expect(repo, pulls, "failure")
    writes = sorted(pauses.writes)
    return [
        *results,
        _counted(f"a lease expires with {PULLS:,} open pull requests", calls, 1_200),
        Result(
            what="its writes in the busiest minute",
            value=max(bisect_left(writes, at + 60) - n for n, at in enumerate(writes)),
            unit="",
            at_most=80,
            detail=f"paced over {(writes[-1] - writes[0]) / 60:.0f} minutes;"
            f" {cpu:.0f} s of CPU, with the stand-in's",
        ),
    ]


def _one_pull(stage: Stage, repo: Repo, pull: Pull) -> list[Result]:
    origin = Origin(head=pull.head, base=pull.base_sha, pull=pull.number, target="main")
    causes: dict[str, Callable[[], object]] = {
        "an upload": lambda: _upload(stage, repo, origin, shop.failure(TESTS[0])),
        "an edit": lambda: repo.edit_pull(pull, body="More words."),
        "Re-run": lambda: repo.rerequest(pull),
    }
    return [
        _counted(f"one pull request is judged again after {name}", _calls(stage, cause), 6)
        for name, cause in causes.items()
    ]


def _open(repo: Repo, number: int) -> Pull:
    repo.commit(f"topic-{number}", {f"docs/{number}.md": "Words.\n"}, "Explain")
    return repo.open_pull(f"topic-{number}")


def _upload(stage: Stage, repo: Repo, origin: Origin, failure: Failure) -> None:
    token = stage.service.ledger.tokens.create(repo.id, "", stage.clock())[1]
    upload = shop.upload(origin, repo.store.commits[origin.head].tree, TESTS, [failure])
    Client(stage.url, {"FLAKEWARDEN_TOKEN": token}).upload(shop.NAME, upload)


def _calls(stage: Stage, cause: Callable[[], object]) -> list[Exchange]:
    stage.hub.requests.clear()
    cause()
    stage.settle()
    return list(stage.hub.requests)


def _counted(what: str, calls: list[Exchange], at_most: int) -> Result:
    kinds = Counter(one.method if one.status != 304 else "GET answered 304" for one in calls)
    detail = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    return Result(what=what, value=len(calls), unit="calls", at_most=at_most, detail=detail)


def _expect(repo: Repo, pulls: list[Pull], conclusion: str) -> None:
    found = Counter(check and check.conclusion for check in map(repo.check, pulls))
    if found.keys() != {conclusion}:
        raise RuntimeError(f"every check should be {conclusion}: {found}")
