"""A patch that is yet to be tried, and what its writer is given."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from flakewarden.checks.diagnosis import Diagnosis


@dataclass(frozen=True)
class Sources:
    """The files of the commit that was diagnosed."""

    paths: Collection[str]
    read: Callable[[str], bytes | None]


@dataclass(frozen=True)
class Candidate:
    """A patch that is yet to be tried."""

    summary: str  # a commit's subject, such as "Restore geom.eps after test_tolerance"
    files: Mapping[str, bytes]  # the whole new content of each file that it changes or adds


def in_one_sentence(first: str, *rest: str) -> str:
    """The summaries of several changes, as that of one patch."""
    return ", and ".join([first, *(one[:1].lower() + one[1:] for one in rest)])


class WouldHide(Exception):
    """Raised by a writer whose patches would all hide a fault. Its message says which fault."""

    def __init__(self, summary: str, message: str) -> None:
        super().__init__(message)
        self.summary = summary  # of the patch that is not written


# Yields nothing for a diagnosis or a language that is not its own.
Writer = Callable[[Diagnosis, Sources], Iterable[Candidate]]
