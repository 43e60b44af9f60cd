"""What a hunt asks of whoever makes its runs."""

from collections.abc import Callable, Iterator
from typing import Protocol

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.experiment import Experiment
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.probes import Probes
from flakewarden.checks.hunting.model import Flake
from flakewarden.checks.hunting.sweeps import Sweep, Swept

# Gives each better lead as it has it, since its runs may end at any time.
Find = Callable[[Experiment], Iterator[Lead | None]]


class Ground(Protocol):
    """One suite on one commit, for so many seconds."""

    probes: Probes
    budget: float

    @property
    def left(self) -> float:
        """Seconds. None are left once it has been cancelled."""

    def sweep(self, sweep: Sweep, seconds: float) -> Swept: ...

    def diagnose(self, test: str, find: Find, seconds: float) -> Diagnosis: ...

    def announce(self, flake: Flake) -> None: ...
