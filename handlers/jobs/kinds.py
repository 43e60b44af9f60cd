"""The handler of each kind of job."""

from collections.abc import Mapping
from typing import Any

from flakewarden.checks.jobs.model import Job
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.handlers.jobs.diagnose import DiagnoseHandler
from flakewarden.handlers.jobs.fix import FixHandler
from flakewarden.handlers.jobs.handler import JobHandler
from flakewarden.handlers.jobs.hunt import HuntHandler
from flakewarden.handlers.jobs.measure import MeasureHandler
from flakewarden.handlers.jobs.replay import ReplayHandler
from flakewarden.handlers.jobs.reproduce import LookHandler
from flakewarden.handlers.jobs.screen import ScreenHandler
from flakewarden.handlers.jobs.suite import SuiteHandler
from flakewarden.handlers.warden import Warden

# What is due is started in this order.
HANDLERS: Mapping[str, JobHandler[Any]] = {
    "reproduce": LookHandler(),
    "replay": ReplayHandler(),
    "screen": ScreenHandler(),
    "suite": SuiteHandler(),
    "measure": MeasureHandler(),
    "diagnose": DiagnoseHandler(),
    "fix": FixHandler(),
    "hunt": HuntHandler(),
}


def handler_of(job: Job) -> JobHandler[Any]:
    return HANDLERS[job.task.kind]


def ask_for_what_is_due(warden: Warden, facts: Facts, verdict: Verdict) -> bool:
    """Starts the jobs that a verdict calls for. False if there are none."""
    if not facts.has_runner or facts.fork:  # a fork's code runs only on a writer's command
        return False
    return sum(handler.ask_if_due(warden, facts, verdict) for handler in HANDLERS.values()) > 0
