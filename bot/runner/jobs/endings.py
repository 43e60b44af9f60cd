"""The ways in which a job's runs can end early, as its answer tells them."""

from typing import NamedTuple

from flakewarden.bot.runner.harness.errors import SetUpFailed, WrongCode
from flakewarden.bot.runner.harness.processes import Cancelled
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.checks.diagnosis import SeriesEnd
from flakewarden.checks.diagnosis.experiment import Stopped
from flakewarden.checks.errors import BadInput

EARLY_ENDS = (Cancelled, Stopped, SetUpFailed, WrongCode, BadInput, OSError)


class Ending(NamedTuple):
    ended: SeriesEnd = "finished"
    detail: str = ""  # not redacted yet
    output: str = ""  # of a set-up that failed


CANCELLED = Ending("cancelled", "It was cancelled.")


def ending_of(error: Exception, progress: Progress) -> Ending:
    """What one of `EARLY_ENDS` means."""
    match error:
        case Cancelled():
            return CANCELLED
        case Stopped():
            return Ending(error.ending, error.detail)
        case SetUpFailed():
            return Ending("set-up-failed", str(error), error.output)
        case WrongCode():
            return Ending("wrong-code", str(error))
    if progress.stop.is_set():  # Ctrl-C reaches the git commands too
        return Ending("cancelled", str(error))
    return Ending("bad-request" if isinstance(error, BadInput) else "set-up-failed", str(error))
