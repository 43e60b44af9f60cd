"""Takes in the patch that a runner has chosen."""

from flakewarden.checks.bodies.body import Chunks
from flakewarden.checks.jobs.fix import FixJob
from flakewarden.handlers.jobs.handler import JobHandler
from flakewarden.handlers.ports.records import OpenRepair
from flakewarden.handlers.warden import Warden


class FixHandler(JobHandler[FixJob]):
    def take_report(self, warden: Warden, job: FixJob, chunks: Chunks) -> dict[str, object]:
        if job.done:  # the answer was lost on its way, and the patch is no longer there to compare
            return {"verdict": "recorded"}
        return super().take_report(warden, job, chunks)

    def follow_up(self, warden: Warden, job: FixJob) -> None:
        id = job.dispatch.id
        if job.is_under_way and not job.dispatch.is_open and not warden.repairs.get(id):
            warden.repairs.put(OpenRepair(job=id))
