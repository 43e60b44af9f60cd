"""How a judgement asks the ledger for less than whole histories."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from flakewarden.checks.runs.history import Identity


@dataclass(frozen=True, kw_only=True)
class HistoryFilter:
    """Keeps a history to what the verdict on one commit can turn on.

    That is the failures that can indict, those of this commit and of its pull request, and one
    that says where the test is. With leases it is also what fails on the base. The rest were plain
    breakage on other code.
    """

    commit: str
    pull: int | None
    branch: str = ""  # that the commit is on, or is to merge into
    also: Collection[str]  # names of tests that need a history, though not a whole one
    is_moved: Callable[[Identity], bool]  # then its history is whole, as it may join another
