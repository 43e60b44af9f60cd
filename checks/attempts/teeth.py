"""What the door saw of whether the test, on the fix, can still fail."""

from dataclasses import dataclass
from typing import Literal

TeethFault = Literal["assertion-gone", "assertion-not-run", "failure-not-reported", "fix-failed"]


@dataclass(frozen=True, kw_only=True)
class Teeth:
    """The result of the probes that follow a look's runs."""

    fault: TeethFault | None = None
    detail: str = ""  # of the fault: where it is and what to do, in plain sentences
    unshown: tuple[str, ...] = ()  # what could not be shown, each as a clause
    probes: tuple[str, ...] = ()  # the digests of their evidence

    def refuses(self, *, accepted: bool) -> bool:
        """Whether the fix is refused. A second person can accept only that an assertion went."""
        return self.fault is not None and not (accepted and self.fault == "assertion-gone")
