"""A runner took a job, or reported on it."""

from flakewarden.handlers.jobs.dispatching import after_change
from flakewarden.handlers.ports.events import JobChanged
from flakewarden.handlers.warden import Warden


def on_job(warden: Warden, event: JobChanged) -> None:
    after_change(warden, event.job)
