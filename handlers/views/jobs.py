"""What a job found."""

from flakewarden.checks.commands import written_conditions
from flakewarden.checks.diagnosis import REMEDIES, Diagnosis, describe_rate
from flakewarden.checks.identity.trailers import Claim, write_claim
from flakewarden.checks.jobs.diagnose import reusable
from flakewarden.checks.jobs.model import Job
from flakewarden.handlers.views.markdown import say


def job_reply(job: Job) -> str:
    """The reply to the command that asked for a job: the block of jobs.md named after its kind."""
    block = job.task.kind if job.dispatch.state == "reported" else "no_answer"
    test = next((one.test for one in job.task.tests), "")
    return say("jobs", block, job=job, test=test, rate=describe_rate, advice=advice)


def advice(test: str, found: Diagnosis | None) -> dict[str, object]:
    """The trailers for a fix, as far as a diagnosis can fill them in."""
    mechanism = found and found.mechanism
    causes = found.causes[:5] if found and mechanism else ()
    return {
        "found": found,
        "remedy": REMEDIES.get(mechanism or "", ""),
        "trailers": write_claim(Claim(test, causes or ("PATH",), None, mechanism or "MECHANISM")),
        "conditions": written_conditions(reusable(found.conditions)) if found else "",
    }
