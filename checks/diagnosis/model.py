"""What `measure` and `diagnose` answer. It travels as JSON, so it is redacted and has no floats."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from flakewarden.checks.attempts import Count
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis.culprits import Culprit
from flakewarden.checks.identity.trailers import MECHANISMS
from flakewarden.checks.runs.upload import Failure

SeriesEnd = Literal[
    "finished", "out-of-time", "cancelled", "set-up-failed", "wrong-code", "bad-request"
]

OF_STATE = ("order-dependence", "shared-state")  # the mechanisms in which state is left behind
NO_RUNS = Count(runs=0, failed=0)


def counted(count: Count, failed: bool) -> Count:
    return Count(runs=count.runs + 1, failed=count.failed + failed)


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, serialize_by_alias=True)


class SeriesResult(_Model):
    """What every series of runs on one commit answers."""

    # BaseModel has a method named `schema`.
    version: Literal[1] = Field(default=1, alias="schema")
    test: str = ""  # its whole name, once a run has shown it
    suite: str = ""
    commit: str
    conditions: Conditions = Field(default_factory=Conditions)
    ended: SeriesEnd = "finished"
    detail: str = ""  # why it ended so, in a sentence
    output: str = ""  # of the set-up or the run that ended it


class Measurement(SeriesResult):
    """How often a test failed, alone and in its suite.

    Only runs in which the test passed or failed are counted.
    """

    alone: Count = NO_RUNS
    in_suite: Count = NO_RUNS
    uncounted: int = 0  # runs in which it was skipped, absent or timed out
    failures: tuple[Failure, ...] = ()  # the first at each location


class SuiteCheck(SeriesResult):
    """Which tests of a suite fail in its own order, shuffled, and alone."""

    tests: int = 0
    failed_in_order: tuple[str, ...] = ()
    shuffled: Count = NO_RUNS  # runs of the whole suite
    failed_shuffled: dict[str, int] = {}  # in how many of those runs
    alone: Count = NO_RUNS  # one run for each test
    failed_alone: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        failed = self.failed_in_order or self.shuffled.failed or self.alone.failed
        return self.ended == "finished" and not failed


class Tried(_Model):
    name: str
    runs: int
    failed: int


class Unconfirmed(_Model):
    """A lead that the search was still confirming when it ended."""

    mechanism: str
    name: str  # completes "it failed ..."
    conditions: Conditions  # under which to measure it, or to reproduce a fix
    runs: int
    failed: int


class Diagnosis(SeriesResult):
    """What makes a test fail, and the evidence.

    With a mechanism, `conditions` are those under which to reproduce a fix.
    """

    mechanism: str | None = None
    # Under those conditions. With no mechanism, alone and under none.
    runs: int = 0
    failed: int = 0
    evidence: tuple[str, ...] = ()  # plain sentences, which may hold the names of tests
    failure: Failure | None = None
    causes: tuple[str, ...] = ()  # the files to look at first
    culprits: tuple[Culprit, ...] = ()
    polluters: tuple[str, ...] = ()  # the tests after which it fails
    leans_on: tuple[str, ...] = ()  # the tests without which it fails
    other_polluters: tuple[str, ...] = ()  # unconfirmed, since another mechanism came first
    fails_twice: bool = False  # also on its second execution, as it does after the polluter
    unconfirmed: Unconfirmed | None = None  # only where there is no mechanism
    tried: tuple[Tried, ...] = ()
    untried: tuple[str, ...] = ()  # conditions that its framework or command cannot follow

    @field_validator("mechanism")
    @classmethod
    def _is_known(cls, mechanism: str | None) -> str | None:
        if mechanism not in (None, *MECHANISMS):
            raise ValueError("is not a mechanism")
        return mechanism
