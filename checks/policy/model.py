"""The keys of `.github/flakewarden.toml`, with their defaults."""

import re
from fnmatch import fnmatchcase
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt, field_validator

POLICY_PATH = ".github/flakewarden.toml"
USUAL_LEASE_DAYS = 14


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Suite(Table):
    hermetic: StrictBool = True
    runner: Literal["pytest", "jest", "vitest"] | None = None
    command: str | None = None
    setup: str | None = None
    directory: str = "."


class Reproduce(Table):
    min_runs: StrictInt = Field(default=50, ge=5)
    workflow: str = "flakewarden.yml"
    # Slash commands carry no shell text, so they choose from these by name.
    alongside: dict[str, str] = {}


class Shim(Table):
    """A deterministic preload that forces these tests to fail for as long as the fault is there."""

    path: str
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    tests: tuple[str, ...]


class Artifact(Table):
    """A generated JSON report, and the tests that judge it."""

    path: str
    tests: tuple[str, ...]


class Policy(Table):
    mode: Literal["enforce", "observe"] = "enforce"
    blocking: Literal["repo", "affected"] = "repo"
    branches: tuple[str, ...] = ()
    workflows: tuple[str, ...] | None = None  # None: those that usually report
    history_kept: StrictInt = Field(default=1000, ge=1)

    second_person: StrictBool = True
    lease_days: StrictInt = Field(default=USUAL_LEASE_DAYS, ge=1, le=365)
    lease_days_incident: str | None = None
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
    suites: dict[str, Suite] = {}
    shims: tuple[Shim, ...] = ()
    artifacts: tuple[Artifact, ...] = ()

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
