"""`/flake screen` and `/flake hunt`. Their one reply comes when the runner has finished."""

from dataclasses import replace

from flakewarden.checks.commands.forms import HuntCommand, ScreenCommand
from flakewarden.checks.jobs.model import Job
from flakewarden.checks.screening.touched import touched_tests
from flakewarden.handlers.commands.call import Call
from flakewarden.handlers.commands.jobs import attend, start
from flakewarden.handlers.jobs import hunt as hunts
from flakewarden.handlers.jobs import screen as screenings
from flakewarden.handlers.views.markdown import say


def screen(call: Call, command: ScreenCommand) -> str | None:
    call.open_pull()
    facts, verdict = call.judged()
    subject = facts.subject
    facts = replace(facts, touched=touched_tests(facts.git, subject.start, subject.head))
    if not facts.touched:
        return say("hunts", "nothing_to_screen")
    if facts.has_runner:
        call.require_named(command.commit)
    task, job = screenings.task_for(facts), verdict.screening.job
    waiting = screenings.redirect_waiting(call.warden, facts, task)
    if job := waiting or (job if job and job.dispatch.is_open else None):
        return _join(call, job)
    return start(call, facts, task, ["screen", subject.start[:12], subject.head[:12]])


def hunt(call: Call, command: HuntCommand) -> str | None:
    facts, _ = call.judged()
    if job := hunts.under_way(call.warden):
        return _join(call, job)
    return start(call, facts, hunts.task_for(facts), ["hunt"])


def _join(call: Call, job: Job) -> str | None:
    """Has a job that is under way answer this command, unless it has another's to answer."""
    if job.asked_in not in (None, call.asked_in):
        return say("hunts", "under_way", job=job)
    attend(call, job)
    return None
