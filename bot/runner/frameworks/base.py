"""What Flakewarden asks of a test framework."""

import posixpath
import re
import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from flakewarden.bot.runner.checkout import text_of
from flakewarden.bot.runner.frameworks.toolchain import Toolchain
from flakewarden.bot.runner.report_files import ReportFiles
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.reports import Fault, Paths, Report
from flakewarden.checks.runs.abilities import Ability

# The variables that name the folders into which hooks write their records and properties.
RECORDS_FOLDER = "FLAKEWARDEN_RECORDS"
PROPERTIES_FOLDER = "FLAKEWARDEN_PROPERTIES"
# Set where --report is passed, for a hook whose tests must then have the names in that report.
READS_REPORTS = "FLAKEWARDEN_READS_REPORTS"


@dataclass(frozen=True, kw_only=True)
class Project:
    """A repository, as a framework looks for itself in it."""

    root: Path  # the checkout, which has what is installed
    files: Collection[str]
    read: Callable[[str], bytes]  # a file of the commit; empty if there is none

    def text(self, path: str) -> str:
        return self.read(path).decode(errors="replace")

    def has(self, folder: str, *names: str) -> bool:
        """Whether the folder holds a file of one of these names."""
        return any(posixpath.normpath(f"{folder}/{name}") in self.files for name in names)

    def paths(self) -> Paths:
        return Paths(files=lambda: self.files, read=self.text)


@dataclass(frozen=True, kw_only=True)
class Side:
    """One commit's worktree in the harness."""

    command: str  # the policy's, or the framework's own
    root: Path
    folder: Path  # where the command runs
    tracked: Collection[str]
    # Those that may hold the test, from the root. Empty if the whole suite is meant.
    test_files: Sequence[str]
    built: Path  # a folder of its own outside the worktree, which no run's end puts back
    hooks: Path  # the folder that `install` was given

    def text(self, path: str) -> str:
        return text_of(self.root / path)


@dataclass(frozen=True, kw_only=True)
class Launch:
    """One start of a framework in the harness. Its hooks read the same in $FLAKEWARDEN_PLAN."""

    side: Side
    # An identity, perhaps without its parameters, with masked noise, or made by `outside`. On a
    # first run it may be only a part of one: then the tests of `files` run, to show their names.
    # If it is empty and not `in_suite`, what `after` names runs, or else all of the side's files.
    test: str
    files: list[str]  # those to load, from the command's folder; none for the whole suite
    after: Sequence[str]
    twice: bool
    in_suite: bool
    order_seed: int | None
    one_process: bool
    output: Path  # records written here are read, and `read` is given it
    junit: Path  # a report, or a folder of reports, written here is read too


class Framework(Protocol):
    """A test framework. Each subclasses this, and keeps the defaults that suit it."""

    name: str  # in the policy and in records; its dialect has the same
    label: str  # in messages
    programs: tuple[str, ...]  # the names by which a command starts it
    toolchain: Toolchain
    abilities: Ability
    command: str  # what the harness runs where the policy names no command
    runs_other_files: bool = False  # than its toolchain's sources, as for doctests
    # Whether `install` also reaches it behind a command that is run as it stands.
    steers_any_command: bool = False

    # For `run`.

    seen_behind_script: bool = True  # False where it takes `wrap` to record it

    def started_by(self, programs: Sequence[str]) -> bool:
        """Whether a command, or a launcher such as npx, starts it. Words come without folders."""
        return not set(self.programs).isdisjoint(programs)

    def observe(self, env: dict[str, str], folder: Path, *, behind_script: bool) -> None:
        """Adds to `env` what makes it record its results, even behind npm or make.

        `folder` takes the records, and any other files. With `behind_script`, the command names no
        framework. The harness calls this too, and sets RECORDS_FOLDER anew for each run.
        """
        return

    def lost_hook(self, env: Mapping[str, str], folder: Path) -> str | None:
        """The variable in which a process of its own lacks what `observe` added."""
        return None

    def wrap(self, command: Sequence[str], folder: Path) -> Sequence[str]:
        """A command that starts it, with whatever else makes it leave its results in the folder."""
        return command

    def read(self, folder: Path, files: ReportFiles) -> list[Report]:
        """What it left in the folder besides records, identified."""
        return []

    def fault_before_tests(self, exit_code: int) -> Fault | None:
        """What this exit code says went wrong, where it left no report. The suite is blamed."""
        return None

    def vouch(self, command: Sequence[str], reports: Sequence[Report]) -> None:
        """Weighs its reports of a failing command that started it, where no hook was inside.

        Makes each whole if nothing can have stopped it early, or adds the problem that did.
        """
        return

    # For the harness.

    def recognises(self, test: TestId) -> bool:
        """Whether the name is this framework's, whatever else its folder is set up for."""
        return False

    def owns(self, project: Project, file: str) -> bool | None:
        """Whether a file of tests is its own. None where only the folder's set-up can tell."""
        return None

    def locate(self, project: Project, test: TestId) -> list[str]:
        """The files that may hold a test of its own whose name starts with no file."""
        return []

    def certainty(self, project: Project, folder: str) -> int:
        """How surely it is set up to run in this folder. 0 if nothing shows that it is."""
        return 0

    def pin(self, env: dict[str, str]) -> None:
        """Fixes in `env` what it finds by HOME, for the set-up too, and behind any command."""
        return

    def install(self, hooks: Path, env: dict[str, str]) -> None:
        """Puts what steers it into the folder, and into `env`, once for a series of runs."""
        return

    def build(self, side: Side) -> str | None:
        """The shell command that compiles a side, once, after its set-up."""
        return None

    def plan(self, files: Collection[str], directory: str) -> dict[str, Any]:
        """What its hooks need to know about a worktree with these files, as keys of the plan."""
        return {}

    def steer(self, launch: Launch) -> list[str]:
        """The words that follow its command."""
        return []

    def command_line(self, launch: Launch) -> str:
        """The shell command for one run."""
        command, words = launch.side.command.strip(), self.steer(launch)
        through_npm = words and re.match(r"npm (?!.* -- )", f"{command} ")
        return f"{command}{' --' if through_npm else ''} {shlex.join(words)}"
