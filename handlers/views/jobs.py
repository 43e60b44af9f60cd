"""What a job found."""

from typing import Any
from urllib.parse import quote

from flakewarden.checks.commands import written_conditions
from flakewarden.checks.diagnosis import REMEDIES, Diagnosis, describe_rate
from flakewarden.checks.identity.trailers import Claim, write_claim
from flakewarden.checks.jobs.diagnose import reusable
from flakewarden.checks.jobs.model import Job
from flakewarden.checks.text.quoting import repository_path
from flakewarden.handlers.views.markdown import say

_SHOWN = 5  # culprits, or files in a trailer


def job_reply(job: Job, url: str) -> str:
    """The reply to the command that asked for a job: the block of jobs.md named after its kind."""
    block = job.task.kind if job.dispatch.state == "reported" else "no_answer"
    test = next((one.test for one in job.task.tests), "")
    told = advice(test, job.diagnosis, url)
    return say("jobs", block, job=job, test=test, rate=describe_rate, advice=told)


def advice(test: str, found: Diagnosis | None, url: str) -> dict[str, object]:
    """What a diagnosis gives to whoever fixes the test. `url` is the repository's."""
    mechanism = found and found.mechanism
    culprits = culprits_of(found, url)[:_SHOWN] if found else []
    files = tuple(dict.fromkeys(one["file"] for one in culprits if one["file"]))
    causes = files or (found.causes[:_SHOWN] if found and mechanism else ())
    provoking = found and (found.unconfirmed or found).conditions
    return {
        "found": found,
        "culprits": culprits,
        "remedy": REMEDIES.get(mechanism or "", ""),
        "trailers": write_claim(Claim(test, causes or ("PATH",), None, mechanism or "MECHANISM")),
        "conditions": written_conditions(reusable(provoking)) if provoking else "",
    }


def culprits_of(found: Diagnosis, url: str) -> list[dict[str, Any]]:
    """Each culprit, with its place as text and as an address at the commit that was diagnosed."""
    culprits = []
    for one in found.culprits:
        file = one.file and repository_path(one.file)
        line = one.line if file else None
        address = file and f"{url}/blob/{found.commit}/{quote(file)}{f'#L{line}' if line else ''}"
        place = f"{file}:{line}" if line else file
        culprits.append(
            one.model_dump() | {"file": file, "line": line, "place": place, "url": address}
        )
    return culprits
