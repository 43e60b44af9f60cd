"""`/flake fix`. Its one reply comes when the repair is a pull request, or never will be."""

from flakewarden.checks.commands.forms import FixCommand
from flakewarden.checks.jobs.fix import FixJob, FixTask
from flakewarden.checks.runs.history import Identity
from flakewarden.checks.verdict import Facts, Verdict, judge
from flakewarden.handlers.commands.call import Call
from flakewarden.handlers.commands.jobs import attend, is_unattended, start
from flakewarden.handlers.facts.gathering import gather, of_branch
from flakewarden.handlers.views.markdown import say
from flakewarden.handlers.views.repairs import fix_words


def fix(call: Call, command: FixCommand) -> str | None:
    facts, verdict = call.judged()
    name, identity = call.identify(command.test, facts, verdict)
    if on_base := call.pull and _on_base(call, facts, verdict, name):
        facts, verdict, name, identity = on_base
    if verdict.explains(name):
        return say("repairs", "explained", test=name)
    if pull := _open_repair(call, facts, identity):
        return say("repairs", "open_already", test=name, pull=pull)
    subject = facts.subject
    lane = subject.pull, None if subject.pull else subject.branch
    for job in facts.jobs_of(FixJob):
        if job.is_under_way and job.task.tests == (identity,) and (job.pull, job.branch) == lane:
            if is_unattended(job):
                attend(call, job)
            elif job.asked_in != call.asked_in:
                return say("repairs", "under_way", test=name, job=job)
            return None
    if call.pull and subject.pull and facts.has_runner:
        call.require_named(command.commit)
    task = FixTask(
        commit=subject.head,
        gate=subject.base,
        tests=(identity,),
        name=name,
        locations=verdict.locations_of(name),
        fork=facts.fork,
        requester=call.event.login,
    )
    return start(call, facts, task, fix_words(task))


def _on_base(
    call: Call, facts: Facts, verdict: Verdict, name: str
) -> tuple[Facts, Verdict, str, Identity] | None:
    """The judged branch under the pull request, and the test there, if its failures stand there."""
    warden, target = call.warden, facts.subject.branch
    if (judged := of_branch(warden, target if warden.judged([target]) else None)) is None:
        return None
    base = judge(theirs := gather(warden, *judged), with_review=False)
    # The pull request may have renamed it.
    olds = (old for one in verdict.suspects_named(name) for old in one.history.earlier)
    for typed in (name, *(old.test for old in olds)):
        if standing := [one for one in base.suspects_named(typed) if one.standing]:
            suite = standing[0].history.identity.suite
            return theirs, base, typed, Identity(suite, typed.removeprefix(f"{suite}:"))
    return None


def _open_repair(call: Call, facts: Facts, identity: Identity) -> int | None:
    """The App's own open pull request that has a proven fix for the test here."""
    here = call.open_pull().pull.branch if facts.subject.pull else facts.subject.branch
    proven = (p.pull for p in facts.proofs if p.pull and (p.suite, p.test) == identity)
    pulls = (state.pull for state in call.warden.pulls.some(proven))
    return next((p.number for p in pulls if p.ours and (p.state, p.target) == ("open", here)), None)
