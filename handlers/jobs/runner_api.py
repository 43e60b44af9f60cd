"""A runner claims a job and reports on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from flakewarden.checks.bodies.body import ONE_LARGE, Body, Chunks, validator
from flakewarden.checks.bodies.size import LIMIT, Size, measure, require
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.files import read_gate
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.jobs.counting import LookRecord
from flakewarden.checks.jobs.dispatch import Dispatch
from flakewarden.checks.jobs.looks import Look
from flakewarden.checks.jobs.orders import LookOrder, LookReport, Order, SurveyOrder
from flakewarden.checks.jobs.surveys import Findings, Survey
from flakewarden.checks.runs.history import Identity
from flakewarden.handlers.facts.proofs import committed
from flakewarden.handlers.warden import Warden

_Report = TypeVar("_Report")
_read_look_report = validator(LookReport)
_read_findings = validator(Findings)
_FINDINGS_LIMIT = Size(bytes=8 * 2**20, values=200_000, containers=30_000)
# The report is held as text, as bytes and as evidence at once.
_LOOK_LIMIT = LIMIT._replace(bytes=64 * 2**20, containers=250_000)


class Unverified(BadInput):
    pass


class NoSuchJob(BadInput):
    pass


class NotYours(BadInput):
    """The caller is not the workflow run that the App started for this job."""


class Ended(BadInput):
    """The job can no longer be claimed or reported on."""


@dataclass(frozen=True, kw_only=True)
class RunnerRun:
    """As its OIDC token has it."""

    run: int
    attempt: int
    event: str
    workflow: str


def claim(warden: Warden, job: str, runner: RunnerRun) -> Order:
    if (survey := warden.surveys.get(job)) is None:
        return _claim_look(warden, job, runner)
    _require_dispatched(warden, survey.dispatch, runner)
    warden.surveys.change(job, lambda s: replace(s, dispatch=_claimed(warden, s.dispatch, runner)))
    return SurveyOrder(task=survey.task)


def report(warden: Warden, job: str, runner: RunnerRun, chunks: Chunks) -> dict[str, object]:
    """A look's report that does not verify is on record when this raises Unverified."""
    if (survey := warden.surveys.get(job)) is None:
        look = _find(warden, job)
        _require_claimant(look.dispatch, runner)
        body = Body.checked(chunks, _LOOK_LIMIT)
        policy = read_gate(warden.remote, look.gate).policy  # not while others wait for the room
        with ONE_LARGE:  # its files are JSON again, so its size tells little
            look = _report_look(warden, look, _read(_read_look_report, body), policy)
        if look.outcome is None:
            raise Unverified(f"the report does not verify: {look.dispatch.detail}")
        verdict = "accepted" if look.outcome.accepted else "refused"
        return {"verdict": verdict, "look": look.number, "attempt": look.outcome.digest}
    _require_claimant(survey.dispatch, runner)
    body = Body.checked(chunks, _FINDINGS_LIMIT)
    with body.room():
        findings = _read(_read_findings, body)

    def reported(known: Survey) -> Survey:
        if known.dispatch.state == "reported" and known.findings != findings:
            raise Ended(f"job {job} has had its report, and takes no other")
        return replace(known, findings=findings, dispatch=replace(known.dispatch, state="reported"))

    warden.surveys.change(job, reported)
    return {"verdict": "recorded"}


def _read(read: Callable[[bytes], _Report], body: Body) -> _Report:
    try:
        return read(body.read())
    except BadInput as error:
        raise BadInput(f"the report cannot be read: {error}") from None


def _claim_look(warden: Warden, job: str, runner: RunnerRun) -> LookOrder:
    """Counts the look, so that losing or hiding its attempt cannot lower k."""
    look = _find(warden, job)
    _require_dispatched(warden, look.dispatch, runner)
    state = warden.pulls.get(look.pull)
    base = warden.tip(state.pull.target if state else None) or look.gate
    gate = read_gate(warden.remote, base)
    bundle = committed(warden, gate, base, state.pull.head if state else look.fix)
    with warden.ledger.locked() as ledger:
        looks = ledger.records(Look)
        look = looks.get(job) or look
        dispatch = _claimed(warden, look.dispatch, runner)
        identity = Identity(look.suite, look.test)
        number = look.number or LookRecord(looks.all(), bundle).next_number(identity, gate)
        looks.put(replace(look, dispatch=dispatch, number=number))
    return LookOrder(
        gate=look.gate,
        suite=look.suite,
        test=look.test,
        parent=look.parent,
        fix=look.fix,
        causes=tuple(cause.path for cause in look.causes),
        mechanism=look.mechanism,
        conditions=look.conditions,
        look=number,
    )


def _report_look(warden: Warden, look: Look, said: LookReport, policy: Policy) -> Look:
    job, files = look.dispatch.id, {path: text.encode() for path, text in said.files.items()}
    sizes = [measure([content], _LOOK_LIMIT) for content in files.values()]
    require(Size(0, 0, len(files)).plus(*sizes), _LOOK_LIMIT)
    judged = look.reported(said.digest, files, policy)
    with warden.ledger.locked() as ledger:
        look = ledger.records(Look).get(job) or look
        if look.outcome and look.outcome == judged.outcome:  # the answer was lost on its way
            return look
        if look.dispatch.state in ("reported", "rejected"):
            raise Ended(f"job {job} has had its report, and takes no other")
        ledger.records(Look).put(judged)
        if judged.outcome:
            ledger.keep_attempt(said.digest, files)
    return judged


def _find(warden: Warden, job: str) -> Look:
    if (look := warden.looks.get(job)) is None:
        raise NoSuchJob(f"{warden.repository.name} has no job {job!r:.80}")
    return look


def _require_dispatched(warden: Warden, dispatch: Dispatch, runner: RunnerRun) -> None:
    workflow = f".github/workflows/{dispatch.workflow}"
    if (runner.event, runner.workflow) != ("workflow_dispatch", workflow):
        raise NotYours(f"only a dispatched run of {workflow} may claim job {dispatch.id}")
    # GitHub does not always say which run it started, but the run's title names the job.
    run = None if dispatch.run else warden.remote.workflow_run(runner.run)
    if dispatch.run != runner.run and not (run and dispatch.is_about(run)):
        raise NotYours(f"run {runner.run} is not the one that was started for job {dispatch.id}")


def _claimed(warden: Warden, dispatch: Dispatch, runner: RunnerRun) -> Dispatch:
    if dispatch.state == "running" and (dispatch.run, dispatch.attempt) == (
        runner.run,
        runner.attempt,
    ):
        return dispatch
    if dispatch.state != "queued":
        raise Ended(f"job {dispatch.id} is {dispatch.state}; a command on GitHub starts a new one")
    url = f"{warden.repository.url}/actions/runs/{runner.run}"
    started = dispatch.started(runner.run, url)
    return replace(
        started, state="running", run=runner.run, attempt=runner.attempt, claimed_at=warden.now
    )


def _require_claimant(dispatch: Dispatch, runner: RunnerRun) -> None:
    if (dispatch.run, dispatch.attempt) != (runner.run, runner.attempt):
        raise NotYours(f"job {dispatch.id} takes a report only from the run that claimed it")
