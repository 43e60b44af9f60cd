"""Whether a failing run of nextest ran every test. Its report does not say."""

import os
import subprocess
from pathlib import Path

from flakewarden.bot.runner.frameworks.nextest.arguments import RUNNING, Arguments
from flakewarden.bot.runner.frameworks.nextest.config import Config
from flakewarden.bot.runner.frameworks.nextest.listing import AS_JSON, Listed, read_listing
from flakewarden.checks.reports import Report
from flakewarden.checks.reports.dialects.cargo import value_at
from flakewarden.checks.reports.dialects.nextest import is_stress_run

_RUN_ON = "pass --no-fail-fast, or set `fail-fast = false` in its profile"


def weigh(arguments: Arguments, report: Report) -> None:
    """Goes by nextest's own list of the tests. Where there is none, by what can stop a run."""
    config = Config(arguments, Path.cwd(), os.environ)
    stopped = _reached_its_limit(arguments, config, report)
    advice = f"; {_RUN_ON}" if stopped else ""
    if report.problems:
        report.problems[-1] += advice
        return
    listing = _listing(arguments)
    reported = {(case.classname, case.name) for case in report.cases}
    missing = [one for one in listing or () if one.is_selected and one[:2] not in reported]
    if missing:
        count = f"{len(missing):,} of its tests"
        report.problems.append(f"nextest stopped early, and did not run {count}{advice}")
    elif listing and not is_stress_run(report):
        report.whole = True
    elif stopped:
        report.problems.append(f"nextest was set to stop at a failure{advice}")
    else:
        report.whole = config.setting("global-timeout") is None


def _reached_its_limit(arguments: Arguments, config: Config, report: Report) -> bool:
    """Whether so many tests failed that it was to start no more."""
    if arguments.values("--no-fail-fast"):
        return False
    limit = True if arguments.values("--fail-fast") else config.setting("fail-fast")
    limit = (arguments.last("--max-fail") or "").partition(":")[0] or limit
    limit = value_at(limit, "max-fail") or limit
    if limit is False or limit == "all":
        return False
    failures = sum(len(case.faults) for case in report.failing)
    return failures >= (int(limit) if str(limit).isdecimal() else 1)


def _listing(arguments: Arguments) -> list[Listed] | None:
    """The tests of the same command. Their binaries are built by now."""
    if not arguments.is_direct:
        return None
    command = arguments.without(RUNNING).command("list", *AS_JSON)
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return None
    return None if done.returncode else read_listing(done.stdout)
