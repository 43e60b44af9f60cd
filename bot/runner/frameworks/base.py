"""What Flakewarden asks of a test framework."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from flakewarden.bot.runner.frameworks.toolchain import Toolchain
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.runs.abilities import Ability

# The variables that name the folders into which hooks write their records and properties.
RECORDS_FOLDER = "FLAKEWARDEN_RECORDS"
PROPERTIES_FOLDER = "FLAKEWARDEN_PROPERTIES"


@dataclass(frozen=True, kw_only=True)
class Project:
    """A repository, as a framework looks for itself in it."""

    root: Path  # the checkout, which has what is installed
    files: Collection[str]
    read: Callable[[str], bytes]  # a file of the commit; empty if there is none


@dataclass(frozen=True, kw_only=True)
class Launch:
    """One start of a framework in the harness. Its hooks read more in $FLAKEWARDEN_PLAN."""

    command: str
    files: list[str]  # those to load, from the command's folder; none for the whole suite
    one_process: bool
    hooks: Path  # the folder that `install` was given
    junit: Path  # a report written here is read, beside our own record


class Framework(Protocol):
    """A test framework. Each subclasses this, and keeps the defaults that suit it."""

    name: str  # in the policy and in records; its dialect has the same
    label: str  # in messages
    programs: tuple[str, ...]  # the names by which a command starts it
    stop_flag: str = ""  # its short flag for stopping at the first failure
    toolchain: Toolchain
    abilities: Ability
    # What the harness runs where the policy names no command. Without SELECT, the --command that
    # a user is told to pass.
    command: str
    runs_other_files: bool = False  # than its toolchain's sources, as for doctests
    # Whether `install` also reaches it behind a command that is run as it stands.
    steers_any_command: bool = False

    def observe(self, env: dict[str, str], folder: Path, *, behind_script: bool) -> None:
        """Adds to `env` what makes it record its results, even behind npm or make.

        `folder` is for any files that this takes. With `behind_script`, the command names no
        framework. Every framework has its own: it is the least that one does.
        """

    def recognises(self, test: TestId, source: bytes) -> bool:
        """Whether the test is this framework's, whatever else its folder is set up for."""
        return False

    def certainty(self, project: Project, folder: str) -> int:
        """How surely it is set up to run in this folder. 0 if nothing shows that it is."""
        return 0

    def install(self, hooks: Path, env: dict[str, str]) -> None:
        """Puts what steers it into the folder, and into `env`, once for a series of runs."""
        return

    def plan(self, files: Collection[str], directory: str) -> dict[str, Any]:
        """What its hooks need to know about a worktree with these files, as keys of the plan."""
        return {}

    def steer(self, launch: Launch) -> list[str]:
        """The words that follow its command."""
        return []
