"""What passes between the App and `flakewarden work` on a runner."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.jobs.kinds import AnyCommitTask
from flakewarden.checks.jobs.reproduce import LookPlan


@dataclass(frozen=True, kw_only=True)
class LookOrder:
    """What a runner is told when it takes a look."""

    schema: Literal[1] = 1
    kind: Literal["reproduce"] = "reproduce"
    gate: str  # the commit that the policy and the shim are read from
    suite: str
    test: str
    parent: str
    fix: str
    causes: tuple[str, ...]
    mechanism: str
    conditions: Conditions
    look: int
    plan: LookPlan = field(default_factory=LookPlan)


@dataclass(frozen=True, kw_only=True)
class TaskOrder:
    """The order for any job but a look."""

    schema: Literal[1] = 1
    kind: Literal["survey"] = "survey"  # as every runner knows it
    task: AnyCommitTask


Order = Annotated[LookOrder | TaskOrder, Field(discriminator="kind")]


@dataclass(frozen=True, kw_only=True)
class LookReport:
    """What a runner reports for a look: the attempt, which the App judges for itself."""

    schema: Literal[1] = 1
    digest: str
    files: dict[str, str]  # the attempt, its record and its evidence, by path
