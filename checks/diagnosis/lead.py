"""A condition that makes a test fail."""

from dataclasses import dataclass

from flakewarden.checks.attempts import Count
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis.culprits import Culprit
from flakewarden.checks.diagnosis.probes import Probe
from flakewarden.checks.runs.upload import Failure


@dataclass(frozen=True, kw_only=True)
class Lead:
    """A condition under which the test fails. Those that a search gives were confirmed."""

    mechanism: str
    probe: Probe  # under which it fails
    control: Probe  # under which it passes
    conditions: Conditions  # under which to reproduce a fix
    count: Count  # under those conditions
    failure: Failure
    evidence: tuple[str, ...]
    others: tuple[str, ...] = ()  # the tests that pollute it, or that it leans on
    at_import: bool = False  # importing their files is enough
    other_polluters: tuple[str, ...] = ()  # unconfirmed, since this lead came first
    fails_twice: bool = False  # its own first execution does what the polluter does
    culprits: tuple[Culprit, ...] = ()

    @property
    def leans(self) -> bool:
        """Whether the other tests make it pass, and not fail."""
        return bool(self.control.conditions.after)
