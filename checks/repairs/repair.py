"""What the search for a patch answers. It travels as JSON, so it is redacted and has no floats."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from flakewarden.checks.diagnosis import Diagnosis

Objection = Literal[
    "out-of-bounds",  # it touches what no repair may
    "no-change",
    "review-blocks",
    "still-fails",
    "no-teeth",
    "breaks-others",
    "cannot-run",
    "agent-failed",
]
Outcome = Literal[
    "chosen",
    "no-mechanism",  # the diagnosis says why, and how it ended
    "no-candidate",
    "all-refused",
    "suite-unknown",  # it does not run to its end without the patch, so no patch can be judged
    "out-of-time",
    "cancelled",
    "cannot-run",
]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True)


class SuiteShown(_Model):
    """What a whole suite did with the patch. No test did worse than without it."""

    suite: str = ""
    passed: int
    failing: int = 0  # these fail or flake without the patch too
    left_out: tuple[str, ...] = ()  # tests and files that hang or end the run without the patch


class Patch(_Model):
    """A candidate that has passed the trials. Only a look proves it."""

    subject: str
    message: str  # of its commit: the subject, the cause and the trailers
    diff: str  # to be read; where it shows a secret that is masked, it will not apply
    files: dict[str, str]  # each one's whole text; no line that the patch adds has a secret
    causes: tuple[str, ...]  # those of its files that the trailer names
    suites: tuple[SuiteShown, ...] = ()
    by_agent: bool = False


class Refusal(_Model):
    """Why one candidate was not chosen."""

    subject: str
    objection: Objection
    message: str  # plain sentences, which may hold the names of tests
    output: str = ""  # the failure, or the end of the log
    by_agent: bool = False


class Repair(_Model):
    """The patch that was chosen for a flake, or why there is none.

    The diagnosis has the test, the commit, the mechanism, and the conditions for the look.
    """

    diagnosis: Diagnosis
    outcome: Outcome
    detail: str = ""  # why there is no patch, in a sentence or two
    output: str = ""  # of the set-up or the suite that ended it
    patch: Patch | None = None
    refusals: tuple[Refusal, ...] = ()  # in the order in which they were tried
