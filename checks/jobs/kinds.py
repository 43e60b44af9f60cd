"""Every kind of job, by the name under which it is stored and sent."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from flakewarden.checks.jobs.diagnose import DiagnoseJob, DiagnoseTask
from flakewarden.checks.jobs.fix import FixJob, FixTask
from flakewarden.checks.jobs.hunt import HuntJob, HuntTask
from flakewarden.checks.jobs.measure import MeasureJob, MeasureTask
from flakewarden.checks.jobs.model import Job
from flakewarden.checks.jobs.replay import ReplayJob, ReplayTask
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.jobs.screen import ScreenJob, ScreenTask
from flakewarden.checks.jobs.suite import SuiteJob, SuiteTask

KINDS: Mapping[str, type[Job]] = {
    "diagnose": DiagnoseJob,
    "fix": FixJob,
    "hunt": HuntJob,
    "measure": MeasureJob,
    "replay": ReplayJob,
    "reproduce": Look,
    "screen": ScreenJob,
    "suite": SuiteJob,
}
AnyCommitTask = Annotated[
    DiagnoseTask | FixTask | HuntTask | MeasureTask | ReplayTask | ScreenTask | SuiteTask,
    Field(discriminator="kind"),
]
