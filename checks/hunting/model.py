"""What `hunt` and `screen` answer. It travels as JSON, so it is redacted and has no floats."""

from dataclasses import replace

from pydantic import BaseModel, ConfigDict

from flakewarden.checks.attempts.bar import MAX_RUNS
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis.model import Diagnosis, SeriesResult
from flakewarden.checks.diagnosis.rates import runs_to_see_a_failure

_SURE_RUNS = 3
_MISSED = 0.01  # the chance that the runs which are to show a flake all pass


class Flake(Diagnosis):
    """A test that was shown both to fail and to pass."""

    by_itself: bool = False  # under plain conditions. Else it is latent: only provoked so far
    # In a screening, the line of the patch that it is best told at.
    file: str | None = None
    line: int | None = None

    def showing(self, conditions: Conditions) -> list[str]:
        """The flags for `measure` that show it again, given its conditions or a part of them."""
        rate = max(self.failed - 1, 0.5) / max(self.runs, self.failed, 1)  # it was picked for one
        is_sure = self.failed == self.runs > 1
        runs = _SURE_RUNS if is_sure else runs_to_see_a_failure(1 - rate, _MISSED)
        runs = min(runs, MAX_RUNS)
        is_alone = self.mechanism and conditions.order_seed is None
        return [*["--alone"] * bool(is_alone), *replace(conditions, runs=runs).flags()]


class Failed(BaseModel):
    """A test that failed, and is not called a flake."""

    model_config = ConfigDict(frozen=True)

    test: str
    how: str = ""  # completes "it failed ..."
    said: str = ""


class Hunt(SeriesResult):
    """What a hunt or a screening found, and what it left."""

    tests: int = 0  # that it was about, and that ran
    screened: tuple[str, ...] = ()
    flakes: tuple[Flake, ...] = ()
    broken: tuple[Failed, ...] = ()  # they never passed
    unconfirmed: tuple[Failed, ...] = ()  # they failed, and no later run showed why
    need_services: tuple[Failed, ...] = ()  # they reach the network, or a service of this machine
    untried: tuple[str, ...] = ()
    out_of_time: bool = False  # a larger budget would try more
    unable: tuple[str, ...] = ()  # conditions that the framework or the command cannot follow
    executions: int = 0  # of tests, in all sweeps
    seconds: int = 0

    @property
    def is_whole(self) -> bool:
        return self.ended == "finished" and not self.untried
