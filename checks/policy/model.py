"""The keys of `.github/flakewarden.toml`, with their defaults."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

POLICY_PATH = ".github/flakewarden.toml"


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Suite(Table):
    hermetic: bool = True
    runner: Literal["pytest", "jest", "vitest"] | None = None
    command: str | None = None
    setup: str | None = None
    directory: str = "."


class Reproduce(Table):
    min_runs: int = Field(default=50, ge=5)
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
    history_kept: int = Field(default=1000, ge=1)

    second_person: bool = True
    lease_days: int = Field(default=14, ge=1)
    lease_days_incident: str | None = None
    max_renewals: int = Field(default=1, ge=0)
    ticket_pattern: str = r"\b[A-Z][A-Z0-9]+-\d+\b"
    waiver_phrases: tuple[str, ...] = ("agent skip", "auto-quarantine", "generated waiver")

    older_failures: Literal["decide", "explain"] = "decide"
    trust_committed_attempts: bool = False
    reproduce: Reproduce = Reproduce()
    suites: dict[str, Suite] = {}
    shims: tuple[Shim, ...] = ()
    artifacts: tuple[Artifact, ...] = ()
