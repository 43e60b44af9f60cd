"""A judgement after a year of daily jobs, against one after the first day's."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from statistics import median

from benchmarks import shop
from benchmarks.result import Result
from flakewarden.bot.demo.stage import Stage, open_stage
from flakewarden.checks.jobs.measure import MeasureJob
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.verdict import judge
from flakewarden.handlers.facts.gathering import gather, of_pull, subjects_on
from flakewarden.handlers.on.checks_due import publish
from flakewarden.handlers.ports.ledger import Urgency
from flakewarden.handlers.warden import Warden
from tests.stories.driver import RUNNER, Story
from tests.stories.runner import Runner, propose_fix, trailers

NAME = "year"
LEASED = shop.suite_of(100)
DAYS = 365
PAIRS = 60


class Site:
    """A repository with 100 leased tests and an open pull request.

    Each day brings the scheduled run of them all, a `/flake measure` and a refused look. The first
    day's go through the App and a runner, and the other days' are copies of them.
    """

    def __init__(self, stage: Stage, days: int) -> None:
        self.story = story = Story(stage, f"days{days}/shop", RUNNER)
        story.tests = LEASED
        story.flake("main", *map(shop.failure, LEASED))
        story.push("main", shop.lease_file(LEASED, stage.clock().date()))
        story.ci()
        story.advance(days=1)
        Runner(story).claim().measured(1, 3)
        story.comment(story.issue(), f"/flake measure {LEASED[0]}")
        Runner(story).claim().measured(1, 3)
        propose_fix(story, message=trailers(LEASED[0]))
        Runner(story).claim().finish(failed=1)
        self.pull = story.docs_pr()
        self._copy_jobs(days)

    def judge_pull(self) -> None:
        warden = self._warden()
        [state] = warden.pulls.some([self.pull.number])
        if len(judge(gather(warden, *of_pull(warden, state))).in_state("owned")) != len(LEASED):
            raise RuntimeError("the verdict is not the one to time")

    def publish_main(self) -> None:
        warden, tip = self._warden(), self.story.repo.sha("main")
        publish(warden, tip, subjects_on(warden, tip), Urgency.BRANCH)

    def _warden(self) -> Warden:
        service = self.story.stage.service
        return service.router.warden(service.ledger.repository(self.story.repo.id))

    def _copy_jobs(self, days: int) -> None:
        with self._warden().ledger.locked() as ledger:
            first = [*ledger.jobs.ended(MeasureJob), *ledger.jobs.ended(Look)]
            if len(first) != 3:
                raise RuntimeError(f"the first day has {len(first)} jobs")
            for day in range(1, days):
                for job in first:
                    id, at = f"{job.dispatch.id}-{day}", job.dispatch.requested_at - timedelta(day)
                    dispatch = replace(job.dispatch, id=id, requested_at=at)
                    ledger.jobs.put(replace(job, dispatch=dispatch))


def measure() -> list[Result]:
    with tempfile.TemporaryDirectory() as folder, open_stage(Path(folder)) as stage:
        year = Site(stage, DAYS)
        stage.clock.now -= timedelta(days=1)  # so that both first days end today
        day = Site(stage, 1)
        for site in (year, day):  # the leases' issues come to show the latest runs
            site.story.ci()
        return [
            _ratio("a judgement of a pull request", year.judge_pull, day.judge_pull),
            _ratio(
                "of the default branch, and its leases' issues", year.publish_main, day.publish_main
            ),
        ]


def _ratio(what: str, year: Callable[[], None], day: Callable[[], None]) -> Result:
    orders = [(year, day) if pair % 2 else (day, year) for pair in range(PAIRS)]
    pairs = [{work: _cpu(work) for work in order} for order in orders]
    late, early = (median(pair[work] for pair in pairs) for work in (year, day))
    detail = f"{late * 1000:.1f} ms of CPU against {early * 1000:.1f}, medians of {PAIRS} pairs"
    return Result(what=what, value=late / early, unit="x", at_most=1.3, detail=detail)


def _cpu(work: Callable[[], None]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began
