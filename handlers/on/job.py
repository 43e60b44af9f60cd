"""A runner took a job, or reported on it."""

from flakewarden.handlers.jobs import repairing
from flakewarden.handlers.jobs.dispatching import after_change
from flakewarden.handlers.jobs.kinds import handler_of
from flakewarden.handlers.ports.events import JobChanged
from flakewarden.handlers.warden import Warden


def on_job(warden: Warden, event: JobChanged) -> None:
    if job := warden.jobs.get(event.job):
        handler_of(job).follow_up(warden, job)
        after_change(warden, warden.jobs.get(event.job) or job)
        repairing.move_on(warden)
