"""Calls to GitHub for a pull request by its size, from its opening to its merge."""

import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import shop
from benchmarks.result import Result
from flakewarden.bot.demo.stage import Stage, open_stage
from flakewarden.bot.demo.team import Target, Team
from flakewarden.bot.runner.client import Client
from flakewarden.checks.runs.upload import Failure, Origin

NAME = "large"
TESTS = shop.suite_of(100)
MOST_CALLS = 60
MOST_FOR_SMALL = 19

Files = Callable[[int], dict[str, str]]  # by version


def _test_files(count: int) -> Files:
    """Ten to a folder, and no two alike."""
    case = "def test_{}():\n    cart = fill({})\n    assert total(cart) == {}\n\n\n"
    return lambda version: {
        f"tests/area_{n // 200}/part_{n // 10}/test_{n}.py": "".join(
            case.format(at, n, version) for at in range(10)
        )
        for n in range(count)
    }


def _packages(version: int) -> dict[str, str]:
    return {
        f"packages/p{n}/package.json": json.dumps({"name": f"p{n}", "version": f"{version}.0.0"})
        for n in range(200)
    }


def measure() -> list[Result]:
    return [
        _life("3 test files", _test_files(3), MOST_FOR_SMALL)[0],
        _life("200 packages", _packages, MOST_CALLS)[0],
        *_life("3,000 test files in 300 folders", _test_files(3_000), MOST_CALLS),
    ]


def _life(what: str, files: Files, at_most: int) -> list[Result]:
    """Each has an App of its own, which has read only what a check on main needs."""
    with tempfile.TemporaryDirectory() as folder, open_stage(Path(folder)) as stage:
        stage.hub.rate_limit = 10**9
        leased = shop.lease_file(TESTS[:1], stage.clock().date())
        team = Team(stage, stage.hub.create_repository(shop.NAME, files(1) | leased))
        _test(team, "main", shop.failure(TESTS[0], retried=True))
        return [_counted(stage, step, at_most) for step in _steps(team, what, files)]


def _steps(team: Team, what: str, files: Files) -> Iterator[str]:
    _forget(team.stage)
    pull = team.open_pr(files(2))
    _test(team, pull)
    yield f"a pull request that changes {what}, from its opening to its check"
    team.push(pull.branch, files(3))
    _test(team, pull)
    yield "a push that changes them all again"
    group = team.repo.enqueue(pull)
    team.settle()
    _test(team, group)
    yield "its entry in the merge queue"
    team.repo.land(group)
    team.settle()
    _test(team, "main")
    yield "its merge"


def _test(team: Team, target: Target, *failures: Failure) -> None:
    """Runs CI, and holds the check to what the leased suspect makes it."""
    run, stage, repo = team.start_ci(target), team.stage, team.repo
    head = run.trigger.head
    if isinstance(target, str):
        origin = Origin(head=head, branch=target)
    else:
        pull = getattr(target, "pull", target)
        origin = Origin(head=head, base=target.base_sha, pull=pull.number, target="main")
    token = stage.service.ledger.tokens.create(repo.id, "", stage.clock())[1]
    upload = shop.upload(origin, repo.store.commits[head].tree, TESTS, failures)
    Client(stage.url, {"FLAKEWARDEN_TOKEN": token}).upload(shop.NAME, upload)
    run.finish("success")
    team.settle()
    if (check := team.check(target)).conclusion != "neutral":
        raise RuntimeError(f"the check should be neutral: {check.summary}")


def _counted(stage: Stage, what: str, at_most: int) -> Result:
    hub = stage.hub
    free = sum(one.status == 304 for one in hub.requests)
    result = Result(
        what=what,
        value=len(hub.requests) - free,
        unit="calls",
        at_most=at_most,
        detail=f"outside the limit: {free} answered 304, and {len(hub.fetches)} by git"
        f" ({sum(hub.fetches) / 2**10:,.0f} KiB)",
    )
    _forget(stage)
    return result


def _forget(stage: Stage) -> None:
    stage.hub.requests.clear()
    stage.hub.fetches.clear()
