"""`/flake measure`, `diagnose` and `replay`. Their one reply comes when the runner has finished."""

import re
import shlex
from dataclasses import replace
from functools import partial

from flakewarden.checks.attempts.renames import all_names
from flakewarden.checks.commands.forms import DiagnoseCommand, MeasureCommand, ReplayCommand
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.jobs.diagnose import DiagnoseTask
from flakewarden.checks.jobs.measure import MeasureTask
from flakewarden.checks.jobs.model import Job, Task
from flakewarden.checks.repository.git import read_file
from flakewarden.checks.runs.history import Identity
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.checks.verdict.model import Falsified
from flakewarden.handlers.commands.call import Call, Declined
from flakewarden.handlers.jobs.dispatching import after_change, ask
from flakewarden.handlers.jobs.replay import failures_of, task_for
from flakewarden.handlers.views.markdown import say


def measure(call: Call, command: MeasureCommand) -> str | None:
    facts, verdict = call.judged()
    _, identity = call.identify(command.test, facts, verdict)
    commit, identity = _with_fault(facts, verdict, identity)
    task = MeasureTask(commit=commit, gate=facts.subject.base, tests=(identity,), runs=command.runs)
    return start(call, facts, task, ["measure", "--test", identity.test, "--rev", commit[:12]])


def diagnose(call: Call, command: DiagnoseCommand) -> str | None:
    facts, verdict = call.judged()
    name, identity = call.identify(command.test, facts, verdict)
    commit, identity = _with_fault(facts, verdict, identity)
    task = DiagnoseTask(
        commit=commit,
        gate=facts.subject.base,
        tests=(identity,),
        runs=command.runs,
        locations=verdict.locations_of(name),
    )
    locally = ["diagnose", "--test", identity.test, "--rev", task.commit[:12]]
    return start(call, facts, task, locally)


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
    return start(call, facts, task_for(facts, found), locally, failures_of(facts, found))


def start(
    call: Call, facts: Facts, task: Task, locally: list[str], about: tuple[str, ...] = ()
) -> str | None:
    """Starts the job. With no runner, it replies with the command that does the same locally."""
    warden, event = call.warden, call.event
    if not facts.has_runner:
        command = shlex.join(["flakewarden", *locally])
        return say("jobs", "no_runner", policy=facts.gate.policy, locally=command)
    key, asked_in = (task.kind, event.comment), call.asked_in
    if any(job.asked_in == asked_in and job.purpose != "command" for job in facts.jobs):
        return None
    if same := next((j for j in facts.jobs if j.task == task and is_unattended(j)), None):
        attend(call, same)
    else:
        ask(warden, facts, task, once_for=key, purpose="command", about=about, asked_in=asked_in)
    return None


def is_unattended(job: Job) -> bool:
    return job.purpose == "suspect" and job.is_under_way and not job.asked_in


def attend(call: Call, job: Job) -> None:
    """Has a job that began unasked answer this command, and spares the runner a second one."""
    attended = partial(replace, asked_in=call.asked_in)
    if job_now := call.warden.jobs.change(job.dispatch.id, attended):
        after_change(call.warden, job_now)


def _with_fault(facts: Facts, verdict: Verdict, identity: Identity) -> tuple[str, Identity]:
    """The commit that still has the fault, and the test as it is called there.

    Never a fork's, since the command named none.
    """
    for state in verdict.claims:
        names = all_names(state.identity.test, state.plan.moves)
        if state.identity.suite == identity.suite and identity.test in names:
            commit = facts.subject.base if facts.fork else state.claim.parent
            there = (name for name in names if _spells_out(facts, commit, TestId.parse(name)))
            return commit, identity._replace(test=next(there, names[0]))
    return facts.subject.base if facts.fork else facts.subject.head, identity


def _spells_out(facts: Facts, commit: str, test: TestId) -> bool:
    source = read_file(facts.git, commit, test.container) or b""
    return bool(re.search(rb"%s(?!\w)" % re.escape(test.title.encode()), source))
