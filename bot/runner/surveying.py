"""Carries out a survey that the App has ordered."""

import platform
from dataclasses import replace

from bot.runner.checkout import Checkout
from bot.runner.diagnosis import Study, check_suite, diagnose, measure
from bot.runner.door import Watcher
from bot.runner.properties.replay import ReplayRequest, replay
from checks.conditions import Conditions
from checks.git import read_file
from checks.policy import POLICY_PATH, read_policy
from checks.surveys import Findings, Task


def survey(task: Task, checkout: Checkout, watcher: Watcher) -> Findings:
    policy = read_policy(read_file(checkout, task.gate, POLICY_PATH))
    studies = [
        Study(
            test=test,
            suite=suite,
            commit=task.commit,
            conditions=Conditions(runs=task.runs),
            policy=policy,
        )
        for suite, test in task.tests
    ]
    findings = Findings(system=platform.system().lower().replace("darwin", "macos"))
    watcher.say(f"{task.kind} on {task.commit[:12]}")
    if task.kind == "replay":
        suite, test = task.tests[0]
        request = ReplayRequest(
            test=test, suite=suite, commit=task.commit, seed=task.seed, policy=policy
        )
        return replace(findings, replay=replay(request, checkout, watcher))
    if task.kind == "diagnose":
        found = diagnose(studies[0], checkout, watcher, locations=task.locations)
        return replace(findings, diagnosis=found)
    if task.kind == "suite":
        return replace(findings, suite=check_suite(studies[0], checkout, watcher))
    measurements = (measure(study, checkout, watcher) for study in studies)
    # The App shows only counts, and one job may measure hundreds of tests.
    brief = (
        m.model_copy(update={"failures": (), "output": m.output[-2000:]}) for m in measurements
    )
    return replace(findings, measurements=tuple(brief))
