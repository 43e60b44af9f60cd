"""`/flake measure`, `diagnose` and `replay`. Their one reply comes when the runner has finished."""

import shlex

from flakewarden.checks.commands.forms import DiagnoseCommand, MeasureCommand, ReplayCommand
from flakewarden.checks.errors import BadInput
from flakewarden.checks.jobs.diagnose import DiagnoseTask
from flakewarden.checks.jobs.measure import MeasureTask
from flakewarden.checks.jobs.model import Task
from flakewarden.checks.runs.history import Identity
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.checks.verdict.model import Falsified
from flakewarden.handlers.commands.call import Call, Declined
from flakewarden.handlers.jobs.dispatching import ask
from flakewarden.handlers.jobs.replay import failures_of, task_for
from flakewarden.handlers.views.markdown import say


def measure(call: Call, command: MeasureCommand) -> str | None:
    facts, verdict = call.judged()
    _, identity = call.identify(command.test, facts, verdict)
    commit, gate = _commit(facts, verdict, identity), facts.subject.base
    task = MeasureTask(commit=commit, gate=gate, tests=(identity,), runs=command.runs)
    return _start(call, facts, task, ["measure", "--test", identity.test, "--rev", commit[:12]])


def diagnose(call: Call, command: DiagnoseCommand) -> str | None:
    facts, verdict = call.judged()
    name, identity = call.identify(command.test, facts, verdict)
    suspects = [one for one in verdict.suspects if one.history.answers_to(name)]
    rows = [one.row for suspect in suspects for one in suspect.uncovered or suspect.standing]
    task = DiagnoseTask(
        commit=_commit(facts, verdict, identity),
        gate=facts.subject.base,
        tests=(identity,),
        runs=command.runs,
        locations=tuple(sorted({row.location for row in rows if row.has_text})),
    )
    locally = ["diagnose", "--test", identity.test, "--rev", task.commit[:12]]
    return _start(call, facts, task, locally)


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
    return _start(call, facts, task_for(facts, found), locally, failures_of(facts, found))


def _start(
    call: Call, facts: Facts, task: Task, locally: list[str], about: tuple[str, ...] = ()
) -> str | None:
    """Starts the job. With no runner, it replies with the command that does the same locally."""
    warden, event = call.warden, call.event
    if not facts.has_runner:
        command = shlex.join(["flakewarden", *locally])
        return say("jobs", "no_runner", policy=facts.gate.policy, locally=command)
    key, asked_in = (task.kind, event.comment), (event.number, event.comment)
    ask(warden, facts, task, once_for=key, purpose="command", about=about, asked_in=asked_in)
    return None


def _commit(facts: Facts, verdict: Verdict, identity: Identity) -> str:
    """The commit that still has the fault. Never a fork's, since the command named none."""
    if facts.fork:
        return facts.subject.base
    claims = (state.claim for state in verdict.claims if state.identity == identity)
    return next((claim.parent for claim in claims), facts.subject.head)
