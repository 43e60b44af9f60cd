"""Carries out a task that runs one commit, by the module of its kind."""

import platform
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.diagnose import diagnose
from flakewarden.bot.runner.jobs.fix.choice import choose
from flakewarden.bot.runner.jobs.hunt.job import Hunting
from flakewarden.bot.runner.jobs.measure import check_suite, measure
from flakewarden.bot.runner.jobs.replay import ReplayRequest, replay
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import POLICY_PATH, Policy, read_policy
from flakewarden.checks.hunting.model import Hunt
from flakewarden.checks.hunting.sending import brief
from flakewarden.checks.jobs.diagnose import DiagnoseResult, DiagnoseTask
from flakewarden.checks.jobs.fix import FixResult, FixTask
from flakewarden.checks.jobs.hunt import HuntResult, HuntTask
from flakewarden.checks.jobs.measure import MeasureResult, MeasureTask
from flakewarden.checks.jobs.model import CommitTask, Result
from flakewarden.checks.jobs.replay import ReplayResult, ReplayTask
from flakewarden.checks.jobs.screen import ScreenResult, ScreenTask
from flakewarden.checks.jobs.suite import SuiteResult, SuiteTask
from flakewarden.checks.repository.git import read_file


def carry_out(task: CommitTask, checkout: Checkout, progress: Progress) -> Result:
    policy = read_policy(read_file(checkout, task.gate, POLICY_PATH))
    progress.say(f"{task.kind} on {task.commit[:12]}")
    result = BY_KIND[task.kind](task, policy, checkout, progress)
    return replace(result, system=platform.system().lower().replace("darwin", "macos"))


def _requests(task: CommitTask, policy: Policy, runs: int | None = None) -> list[JobRequest]:
    conditions = Conditions(runs=runs)
    return [
        JobRequest(test=test, suite=suite, commit=task.commit, conditions=conditions, policy=policy)
        for suite, test in task.tests
    ]


def _measure(task: MeasureTask, policy: Policy, checkout: Checkout, progress: Progress) -> Result:
    found = (measure(one, checkout, progress) for one in _requests(task, policy, task.runs))
    # The App compares where a single test failed. Of a job's hundreds it shows only the counts.
    dropped = {"failures": ()} if task.tests[1:] else {}
    cut = (one.model_copy(update={"output": one.output[-2000:], **dropped}) for one in found)
    return MeasureResult(measurements=tuple(cut))


def _diagnose(task: DiagnoseTask, policy: Policy, checkout: Checkout, progress: Progress) -> Result:
    request = _requests(task, policy, task.runs)[0]
    return DiagnoseResult(diagnosis=diagnose(request, checkout, progress, locations=task.locations))


def _fix(task: FixTask, policy: Policy, checkout: Checkout, progress: Progress) -> Result:
    request, agent = _requests(task, policy)[0], policy.fix.agent
    repair = choose(request, checkout, progress, locations=task.locations, agent=agent)
    return FixResult(repair=repair)


def _suite(task: SuiteTask, policy: Policy, checkout: Checkout, progress: Progress) -> Result:
    return SuiteResult(suite=check_suite(_requests(task, policy)[0], checkout, progress))


def _replay(task: ReplayTask, policy: Policy, checkout: Checkout, progress: Progress) -> Result:
    suite, test = task.tests[0]
    asked = ReplayRequest(test=test, suite=suite, commit=task.commit, seed=task.seed, policy=policy)
    return ReplayResult(replay=replay(asked, checkout, progress))


def _hunting(
    task: CommitTask, policy: Policy, checkout: Checkout, progress: Progress, budget: int
) -> Hunting:
    request = JobRequest(test="", commit=task.commit, policy=policy)
    return Hunting(
        request, checkout, progress, budget, lambda one: progress.say(f"found {one.test}")
    )


def _hunted(task: CommitTask, work: Callable[[], Hunt]) -> Hunt:
    try:
        return brief(work())
    except BadInput as error:
        return Hunt(commit=task.commit, ended="bad-request", detail=str(error))


def _hunt(task: HuntTask, policy: Policy, checkout: Checkout, progress: Progress) -> Result:
    hunting = _hunting(task, policy, checkout, progress, policy.hunt.budget)
    return HuntResult(hunt=_hunted(task, hunting.hunt))


def _screen(task: ScreenTask, policy: Policy, checkout: Checkout, progress: Progress) -> Result:
    hunting = _hunting(task, policy, checkout, progress, policy.screen.budget)
    return ScreenResult(hunt=_hunted(task, lambda: hunting.screen(task.start)))


BY_KIND: Mapping[str, Callable[[Any, Policy, Checkout, Progress], Result]] = {
    "diagnose": _diagnose,
    "fix": _fix,
    "hunt": _hunt,
    "measure": _measure,
    "replay": _replay,
    "screen": _screen,
    "suite": _suite,
}
