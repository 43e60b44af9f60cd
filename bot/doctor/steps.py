"""Faults in the steps that bring Flakewarden to a job: the action, or a workflow's own."""

import re
from collections.abc import Iterator
from datetime import timedelta

from flakewarden.bot.doctor.findings import Remark, problem, warning
from flakewarden.bot.doctor.workflows import WorkflowJob
from flakewarden.checks.intake.outbox import ARTIFACT_PREFIX
from flakewarden.checks.jobs.dispatch import FINISH_WITHIN

_MINUTES = FINISH_WITHIN // timedelta(minutes=1)
_USE_THE_ACTION = (
    "Put the one step that `flakewarden init` prints in place of the steps that install "
    "Flakewarden, run the tests and keep the artifact."
)
# The two that our workflows have named, and their versions that target Node 20.
_ON_NODE_20 = re.compile(r"actions/(?:checkout@v4|upload-artifact@v[45])(?:\.\d+)*")
_UNFILLED = re.compile(r"<(?:owner|commit)>")


def examine_test_steps(
    job: WorkflowJob, where: str, *, on_pulls: bool, repeated: bool
) -> Iterator[Remark]:
    """`repeated` says that one run holds this job twice, by calling its workflow twice."""
    yield from _actions(job, where)
    if on_pulls and job.installs_from_a_variable:
        message = (
            f"{where} installs Flakewarden from a variable or secret. A fork's run has neither, "
            "so it fails before its tests start."
        )
        yield warning("fork-install", message, _USE_THE_ACTION)
    if repeated and "inputs." not in (job.artifact_name(ARTIFACT_PREFIX) or "inputs."):
        message = (
            f"{where} is called twice, and gives its artifact the same name each time. "
            "GitHub refuses the second."
        )
        yield warning("artifact-name", message, _USE_THE_ACTION)


def examine_runner_steps(job: WorkflowJob, path: str) -> Iterator[Remark]:
    yield from _actions(job, path)
    mend = f"Give the job `timeout-minutes: {_MINUTES}`."
    if not job.timeout:
        message = f"{path} sets no time limit, so GitHub cancels a long job after six hours."
        yield warning("runner-timeout", message, mend)
    elif re.fullmatch(r"[0-9]{1,9}", job.timeout) and int(job.timeout) > _MINUTES:
        message = f"{path} lets a job run for longer than its token lives and the App waits."
        yield warning("runner-timeout", message, mend)


def _actions(job: WorkflowJob, where: str) -> Iterator[Remark]:
    if any(map(_UNFILLED.search, job.actions)):
        message = f"{where} does not say whose copy of the action to use, so it cannot start."
        mend = "Push Flakewarden to a repository of yours, and fill in <owner> and <commit>."
        yield problem("action-unnamed", message, mend)
    if old := sorted(set(filter(_ON_NODE_20.fullmatch, job.actions))):
        message = (
            f"{where} uses {' and '.join(old)}, written for Node 20, which GitHub has retired."
        )
        mend = "Use version 7. A self-hosted runner needs version 2.327.1 or later for that."
        yield warning("node-20", message, mend)
