"""Carries out a survey that the App has ordered."""

import platform
from dataclasses import replace

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.diagnose import diagnose
from flakewarden.bot.runner.jobs.measure import check_suite, measure
from flakewarden.bot.runner.jobs.replay import ReplayRequest, replay
from flakewarden.bot.runner.jobs.studied_test import JobRequest
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.gate.policy import POLICY_PATH, read_policy
from flakewarden.checks.jobs.surveys import Findings, Task
from flakewarden.checks.repository.git import read_file


def survey(task: Task, checkout: Checkout, progress: Progress) -> Findings:
    policy = read_policy(read_file(checkout, task.gate, POLICY_PATH))
    studies = [
        JobRequest(
            test=test,
            suite=suite,
            commit=task.commit,
            conditions=Conditions(runs=task.runs),
            policy=policy,
        )
        for suite, test in task.tests
    ]
    findings = Findings(system=platform.system().lower().replace("darwin", "macos"))
    progress.say(f"{task.kind} on {task.commit[:12]}")
    if task.kind == "replay":
        suite, test = task.tests[0]
        request = ReplayRequest(
            test=test, suite=suite, commit=task.commit, seed=task.seed, policy=policy
        )
        return replace(findings, replay=replay(request, checkout, progress))
    if task.kind == "diagnose":
        found = diagnose(studies[0], checkout, progress, locations=task.locations)
        return replace(findings, diagnosis=found)
    if task.kind == "suite":
        return replace(findings, suite=check_suite(studies[0], checkout, progress))
    measurements = (measure(study, checkout, progress) for study in studies)
    # The App shows only counts, and one job may measure hundreds of tests.
    brief = (
        m.model_copy(update={"failures": (), "output": m.output[-2000:]}) for m in measurements
    )
    return replace(findings, measurements=tuple(brief))
