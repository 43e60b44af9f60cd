"""The keys of `.github/flakewarden.toml`, with their defaults."""

import re
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    StrictBool,
    StrictInt,
    field_validator,
)
from pydantic_core.core_schema import literal_schema

from flakewarden.checks.reports.dialects import DIALECTS
from flakewarden.checks.text.quoting import repository_path

POLICY_PATH = ".github/flakewarden.toml"
USUAL_LEASE_DAYS = 14

_FRAMEWORKS = [name for name, dialect in DIALECTS.items() if dialect.in_policy]
_Framework = Annotated[str, GetPydanticSchema(lambda *_: literal_schema(_FRAMEWORKS))]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Suite(Table):
    """How to run one suite's tests."""

    hermetic: StrictBool = True
    runner: _Framework | None = None
    command: str | None = None
    setup: str | None = None
    directory: str = "."


class Reproduce(Table):
    min_runs: StrictInt = Field(default=50, ge=5)
    max_pairs: StrictInt = Field(default=5, ge=0, le=20)  # re-recorded in one look
    workflow: str = "flakewarden.yml"
    # Slash commands carry no shell text, so they choose from these by name.
    alongside: dict[str, str] = {}


class Diagnose(Table):
    daily: StrictInt = Field(default=3, ge=0, le=100)  # new suspects that are diagnosed unasked


class Fix(Table):
    unasked: StrictBool = False  # an unasked diagnosis goes on to a repair
    agent: str | None = None  # the runner's `fix --with`


class Screen(Table):
    unasked: StrictBool = True
    budget: StrictInt = Field(default=300, ge=10, le=21_600)  # seconds
    wait: StrictInt = Field(default=15, ge=0, le=360)  # minutes, of the check for a runner
    block: StrictBool = False  # a latent flake fails the check too


class Hunt(Table):
    days: StrictInt = Field(default=0, ge=0, le=365)  # between two that nobody asked for
    budget: StrictInt = Field(default=1800, ge=10, le=72_000)


class Shim(Table):
    """A deterministic preload that forces these tests to fail for as long as the fault is there."""

    path: str
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    tests: tuple[str, ...]


class GeneratedReport(Table):
    """A generated JSON report, and the tests that judge it."""

    path: str
    tests: tuple[str, ...]


def _inside(path: str) -> str:
    if (inside := repository_path(path.strip().replace("\\", "/"))) is None:
        raise ValueError(f"should be a path below the repository's root; it is {path!r}")
    return inside


def _one_path(path: str) -> str:
    if "*" in path:
        raise ValueError(f"takes one path, and no pattern; it is {path!r}")
    return _inside(path)


_Pattern = Annotated[str, AfterValidator(_inside)]
_Path = Annotated[str, AfterValidator(_one_path)]


class Properties(Table):
    """Turns property checks on. Every path named here is sealed."""

    paths: tuple[_Pattern, ...] = ("tests/properties",)
    corpus: _Path = "tests/corpus"
    seeds: _Path | None = None
    sealed: tuple[_Pattern, ...] = ()

    @property
    def seed_list(self) -> str:
        return self.seeds or f"{self.corpus}/seeds.txt"


class Policy(Table):
    mode: Literal["enforce", "observe"] = "enforce"
    blocking: Literal["repo", "affected"] = "repo"
    branches: tuple[str, ...] = ()
    workflows: tuple[str, ...] | None = None  # None: those that usually report
    notify: StrictBool = True  # by issues and comments
    history_kept: StrictInt = Field(default=1000, ge=1)

    second_person: StrictBool = True
    lease_days: StrictInt = Field(default=USUAL_LEASE_DAYS, ge=1, le=365)
    lease_days_incident: str | None = None
    leased_runs: StrictInt = Field(default=10, ge=0, le=1000)
    max_renewals: StrictInt = Field(default=1, ge=0)
    # PROJ-123, but not the name of a standard such as UTF-8.
    ticket_pattern: str = r"\b(?!(?:UTF|SHA|ISO|RFC)-)[A-Z][A-Z0-9]+-\d+\b"
    waiver_phrases: tuple[str, ...] = (
        "agent skip",
        "auto-quarantine",
        "generated waiver",
        "agent diff",
    )

    older_failures: Literal["decide", "explain"] = "decide"
    trust_committed_attempts: StrictBool = False
    reproduce: Reproduce = Reproduce()
    diagnose: Diagnose = Diagnose()
    fix: Fix = Fix()
    screen: Screen = Screen()
    hunt: Hunt = Hunt()
    suites: dict[str, Suite] = {}
    shims: tuple[Shim, ...] = ()
    artifacts: tuple[GeneratedReport, ...] = ()
    properties: Properties | None = None

    @field_validator("ticket_pattern")
    @classmethod
    def _finds_tickets(cls, pattern: str) -> str:
        try:
            matches_anything = re.search(pattern, "")
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"is not a regular expression: {error}") from error
        if matches_anything:
            raise ValueError("matches empty text, so any reason would count as a ticket")
        return pattern

    def judges(self, branch: str, default_branch: str) -> bool:
        return branch == default_branch or any(fnmatchcase(branch, p) for p in self.branches)
