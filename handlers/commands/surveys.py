"""`/flake measure`, `diagnose` and `replay`. Their one reply comes when the runner has finished."""

import shlex

from flakewarden.checks.commands import DiagnoseCommand, MeasureCommand, ReplayCommand
from flakewarden.checks.errors import BadInput
from flakewarden.checks.jobs.surveys import Kind, Task
from flakewarden.checks.runs.history import Identity
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.checks.verdict.model import Falsified
from flakewarden.handlers.commands.call import Call, Declined
from flakewarden.handlers.jobs import surveying
from flakewarden.handlers.jobs.replays import failures_of, task_for
from flakewarden.handlers.views.markdown import say


def measure(call: Call, command: MeasureCommand) -> str | None:
    return _survey(call, "measure", command.test, command.runs)


def diagnose(call: Call, command: DiagnoseCommand) -> str | None:
    return _survey(call, "diagnose", command.test, command.runs)


def replay(call: Call, command: ReplayCommand) -> str | None:
    call.require_named(command.commit)
    facts, verdict = call.judged()
    if facts.gate.policy.properties is None:
        raise Declined("property checks are off: the policy has no [properties] table")
    _, identity = call.identify(command.test, facts, verdict)
    known = [one for one in verdict.falsified if one.identity == identity and one.seed]
    found = next((one for one in reversed(known) if command.seed in (None, one.seed)), None)
    if found is None and command.seed is None:
        raise BadInput("no seed is on record for it here, so give one")
    found = found or Falsified(identity=identity, seed=command.seed or "")
    locally = ["replay", "--test", identity.test, "--seed", found.seed]
    return _start(call, facts, task_for(facts, found), locally, about=failures_of(facts, found))


def _survey(call: Call, kind: Kind, typed: str, runs: int | None) -> str | None:
    facts, verdict = call.judged()
    name, identity = call.identify(typed, facts, verdict)
    suspects = [one for one in verdict.suspects if one.history.answers_to(name)]
    rows = [one.row for suspect in suspects for one in suspect.uncovered or suspect.standing]
    task = Task(
        kind=kind,
        commit=_commit(facts, verdict, identity),
        gate=facts.subject.base,
        tests=(identity,),
        runs=runs,
        locations=tuple(sorted({row.location for row in rows if row.has_text})),
    )
    return _start(call, facts, task, [kind, "--test", identity.test, "--rev", task.commit[:12]])


def _start(
    call: Call, facts: Facts, task: Task, locally: list[str], **fields: object
) -> str | None:
    event = call.event
    if not facts.has_runner:
        command = shlex.join(["flakewarden", *locally])
        return say("surveys", "no_runner", policy=facts.gate.policy, locally=command)
    asked_in = event.number, event.comment
    surveying.ask(call.warden, facts, task, event.comment, asked_in=asked_in, **fields)
    return None


def _commit(facts: Facts, verdict: Verdict, identity: Identity) -> str:
    """Where the fault still is. A fork's code does not run, since this command names no commit."""
    if facts.fork:
        return facts.subject.base
    claims = (state.claim for state in verdict.claims if state.identity == identity)
    return next((claim.parent for claim in claims), facts.subject.head)
