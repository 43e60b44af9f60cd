"""Costs that must grow no faster than the job: each at one size, and at ten times that."""

import gc
import itertools
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from statistics import median

from benchmarks import shop
from benchmarks.result import Result
from flakewarden.bot.demo.stage import Stage, open_stage
from flakewarden.checks.identity.ids import Notation, outside
from tests.stories.driver import RUNNER, Story
from tests.stories.landing import writes_ahead_of_a_check

NAME = "growth"
AT_MOST = 12
SAMPLES = 3

Costs = dict[str, float]  # seconds of CPU, the stand-in's included, or a count of writes
_owners = itertools.count()


def measure() -> list[Result]:
    results = []
    with tempfile.TemporaryDirectory() as folder, open_stage(Path(folder)) as stage:
        stage.hub.rate_limit = 10**9
        _leases(stage, 20)  # loads what the first real sample would pay for
        for costs, size in (
            (_leases, 200),
            (_went_away, 1_000),
            (_outage, 1_000),
            (_imports, 2_000),
        ):
            small, large = costs(stage, size), costs(stage, 10 * size)
            results += [_ratio(what, size, small[what], large[what]) for what in small]
    return results


def _leases(stage: Stage, size: int) -> Costs:
    story = _story(stage, size)
    story.flake("main", *map(shop.failure, story.tests))
    repo = story.repo
    leases, began = shop.lease_file(story.tests, stage.clock().date()), time.process_time()
    ahead = writes_ahead_of_a_check(story, lambda: story.push("main", leases))
    landing = time.process_time() - began
    story.ci()
    if len(story.expiry_issues) != size or story.verdict()[1] != f"{size:,} owned":
        raise RuntimeError(f"the leases have not all landed: {story.verdict()}")
    later = shop.lease_file(story.tests, stage.clock().date() + timedelta(days=1))
    path = f"/api/v1/repos/{repo.name}/leases"
    return {
        "/leases": median(_cpu(lambda: story.client("").call("GET", path)) for _ in range(SAMPLES)),
        "landing leases, until every issue is open": landing,
        "a pull request that renews every lease": _cpu(lambda: story.open_pr(later)),
        "writes until a pull request has its check, while they land": ahead + 1,
    }


def _went_away(stage: Stage, size: int) -> Costs:
    story = _story(stage, size)
    story.push("main", {"README.md": "A new shop.\n"})
    story.ci("main", *map(shop.failure, story.tests))
    story.push("main", {"README.md": "A small shop.\n"})
    costs = {"failures that went away": _cpu(story.ci)}
    _expect(story, f"{size:,} unconfirmed")
    return costs | {"a docs-only pull request after that": _docs(story)}


def _outage(stage: Stage, size: int) -> Costs:
    story = _story(stage, size)
    story.flake("main", *map(shop.failure, story.tests))
    _expect(story, f"{size:,} red")
    return {"a docs-only pull request after an outage that passed on a re-run": _docs(story)}


def _imports(stage: Stage, size: int) -> Costs:
    story = _story(stage, size)
    files = {test.partition("::")[0] for test in story.tests}
    failures = [shop.failure(outside(file, Notation.COLONS), "ImportError") for file in files]
    run = story.ci("main", *failures, tests=[], instance="first")
    cost = _cpu(lambda: story.ci(run, instance="second"))
    _expect(story, f"{len(files):,} red")
    return {"a re-run that passes, after no file of the suite could be imported": cost}


def _story(stage: Stage, tests: int) -> Story:
    story = Story(stage, f"team{next(_owners)}/shop", RUNNER)
    story.tests = shop.suite_of(tests)
    story.ci()
    return story


def _docs(story: Story) -> float:
    return median(_cpu(story.docs_pr) for _ in range(SAMPLES))


def _cpu(work: Callable[[], object]) -> float:
    gc.collect()
    began = time.process_time()
    work()
    return time.process_time() - began


def _expect(story: Story, title: str) -> None:
    if story.verdict()[1] != title:
        raise RuntimeError(f"the verdict is not the one to time: {story.verdict()}")


def _ratio(what: str, size: int, small: float, large: float) -> Result:
    unit = "" if what.startswith("writes") else " s of CPU"
    detail = f"{large:.3g}{unit} at {10 * size:,}, against {small:.3g} at {size:,}"
    return Result(what=what, value=large / small, unit="x", at_most=AT_MOST, detail=detail)
