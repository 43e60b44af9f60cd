"""`hunt` and `screen` in a terminal."""

import os
import shlex
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from flakewarden.bot.cli import condition_flags as flags
from flakewarden.bot.cli import hunt_report
from flakewarden.bot.cli.diagnosing import Sought
from flakewarden.bot.cli.hunt_patches import patches
from flakewarden.bot.cli.measuring import raise_unless_it_ran
from flakewarden.bot.cli.output import print_json
from flakewarden.bot.cli.run_progress import RunProgress, commit_to_run
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.context import Flags
from flakewarden.bot.runner.harness.naming import check_suite_name, from_root
from flakewarden.bot.runner.harness.processes import stop_on_signals
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.hunt.job import DEFAULT_BUDGET, Hunting
from flakewarden.bot.runner.jobs.hunt.reporting import Reporter
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.attempts.conditions import MAX_TIMEOUT, check_conditions
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import POLICY_PATH, read_policy
from flakewarden.checks.hunting.model import Hunt
from flakewarden.checks.identity.ids import TestId

_CANCELLED = 130


def local_hunt(rev: str, suite: str, budget: float | None, **typed: Any) -> Sought:
    seconds, conditions = flags.budget_of(budget, DEFAULT_BUDGET), flags.conditions_of(**typed)
    check_conditions(conditions)
    checkout = Checkout.around(Path.cwd())
    policy = read_policy(checkout.working_file(POLICY_PATH))
    check_suite_name(suite, policy)
    commit = commit_to_run(checkout, rev)
    request = JobRequest(test="", suite=suite, commit=commit, conditions=conditions, policy=policy)
    return Sought(request, checkout, (), seconds)


def hunt_here(sought: Sought, paths: Sequence[str], *, fixing: bool, as_json: bool) -> int:
    """Gives the exit code."""
    if test := next((path for path in paths if TestId.parse(path).path), None):
        one = shlex.join(["flakewarden", "diagnose", "--test", test])
        raise BadInput(f"hunt takes files and folders. For one test: {one}")
    whole = [os.path.normpath(from_root(sought.checkout, path)) for path in paths]
    with stop_on_signals() as stop:
        found = _follow(
            sought, "Hunting", stop, lambda job: job.hunt([] if "." in whole else whole)
        )
        again = _again(sought, "hunt", *paths, *sought.rev)
        if not as_json:
            print("\n".join(hunt_report.of_a_hunt(sought, found, again)), flush=True)
        fixes = patches(sought, found, stop, quiet=as_json) if fixing else None
    if as_json:
        print_json(hunt_report.as_json(sought, found) | ({"patches": fixes} if fixing else {}))
    elif not fixing and any(flake.mechanism for flake in found.flakes):
        print(f"\nTo have a patch written and proven for each cause: {again()} --fix")
    return _exit_code(found)


def screen_here(sought: Sought, base: str, job: Flags, *, as_json: bool) -> int:
    checkout, commit = sought.checkout, sought.request.commit
    tip = checkout.resolve(base)
    if not (start := tip and checkout.merge_base(tip, commit)):
        cause = f"shares no commit with {commit[:12]}" if tip else "is not a commit"
        raise BadInput(
            f"{base!r} {cause} in this checkout. In a shallow clone, run `git fetch --unshallow`; "
            "on Actions, give actions/checkout `fetch-depth: 2`, and take `HEAD^` for the base"
        )
    reporter = Reporter.for_job(checkout, job, commit, os.environ)
    with stop_on_signals() as stop:
        found = _follow(sought, "Screening", stop, lambda hunting: hunting.screen(start))
    if as_json:
        print_json(hunt_report.as_json(sought, found) | {"screened": found.screened})
    else:
        again = _again(sought, "screen", base, commit[:12])
        print("\n".join(hunt_report.of_a_screening(sought, found, again)), flush=True)
    if reporter:
        reporter.send(found, lambda line: print(f"flakewarden: {line}", file=sys.stderr))
    return _exit_code(found)


def _follow(
    sought: Sought, title: str, stop: threading.Event, work: Callable[[Hunting], Hunt]
) -> Hunt:
    with RunProgress(title, in_seconds=True) as shown:
        progress = Progress(stop, shown.say, shown.show)
        job = Hunting(sought.request, sought.checkout, progress, sought.budget)
        found = work(replace(job, announce=lambda one: shown.say(hunt_report.in_a_line(one))))
    if not found.flakes:
        raise_unless_it_ran(found)
    return found


def _again(sought: Sought, *words: str) -> hunt_report.Again:
    request = sought.request
    suite = ["--suite", request.suite] if request.suite else []

    def again(times: int = 1) -> str:
        seconds = min(times * sought.budget, MAX_TIMEOUT)
        budget = ["--budget", str(seconds)] * (seconds != DEFAULT_BUDGET)
        return shlex.join(["flakewarden", *words, *suite, *sought.surroundings, *budget])

    return again


def _exit_code(found: Hunt) -> int:
    return 1 if found.flakes else _CANCELLED if found.ended == "cancelled" else 0
