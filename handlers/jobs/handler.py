"""What the App does for a kind of job. The defaults suit one that runs a single commit."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, Generic, TypeVar, cast

from flakewarden.checks.bodies.body import Body, Chunks, validator
from flakewarden.checks.bodies.size import Size
from flakewarden.checks.errors import BadInput
from flakewarden.checks.jobs.dispatch import Dispatch
from flakewarden.checks.jobs.kinds import AnyCommitTask
from flakewarden.checks.jobs.model import Job, OfKind
from flakewarden.checks.jobs.orders import Order, TaskOrder
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.handlers.warden import Warden

_Report = TypeVar("_Report")
_RESULT_LIMIT = Size(bytes=8 * 2**20, values=200_000, containers=30_000)


class Ended(BadInput):
    """The job can no longer be taken or reported on."""


class Unverified(BadInput):
    """The report does not verify, and that is on record."""


class JobHandler(Generic[OfKind]):
    """The steps in a job's life at which kinds differ."""

    def ask_if_due(self, warden: Warden, facts: Facts, verdict: Verdict) -> bool:
        """Starts the jobs that a verdict calls for with no command. False if there are none."""
        return False

    def hand_over(
        self, warden: Warden, job: OfKind, taken: Callable[[Dispatch], Dispatch]
    ) -> Order:
        """Stores that a runner has taken the job, and says what it is to do."""
        id = job.dispatch.id
        now = warden.jobs.change(id, lambda it: replace(it, dispatch=taken(it.dispatch)))
        return TaskOrder(task=cast(AnyCommitTask, (now or job).task))  # a push may have changed it

    def take_report(self, warden: Warden, job: OfKind, chunks: Chunks) -> dict[str, object]:
        """Stores the runner's report, and returns the answer to it."""
        body = Body.checked(chunks, _RESULT_LIMIT)
        with body.room():
            result = read_report(type(job.result), body)
        if job.dispatch.state != "reported":
            self.record(warden, replace(job, result=result))

        def reported(known: Job) -> Job:
            if known.dispatch.state == "reported" and known.result != result:
                raise has_had_report(known)
            return replace(known, result=result, dispatch=replace(known.dispatch, state="reported"))

        warden.jobs.change(job.dispatch.id, reported)
        return {"verdict": "recorded"}

    def record(self, warden: Warden, job: OfKind) -> None:
        """Stores what has to be on record before any verdict reads the result."""

    def follow_up(self, warden: Warden, job: OfKind) -> None:
        """Acts on the job's result, if it has one. This may run more than once."""


def read_report(model: type[_Report], body: Body) -> _Report:
    try:
        report: _Report = _reader(model)(body.read())  # type: ignore[arg-type]
    except BadInput as error:
        raise BadInput(f"the report cannot be read: {error}") from None
    return report


def has_had_report(job: Job) -> Ended:
    return Ended(f"job {job.dispatch.id} has had its report, and takes no other")


@cache
def _reader(model: type) -> Callable[[bytes], Any]:
    return validator(model)
