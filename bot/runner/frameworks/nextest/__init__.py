"""cargo-nextest, which takes no hook: it is given a JUnit path, and asked for its list of tests."""

import json
import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from flakewarden.bot.runner.frameworks.base import Framework, Launch, Project, Side
from flakewarden.bot.runner.frameworks.nextest import evidence
from flakewarden.bot.runner.frameworks.nextest.arguments import Arguments
from flakewarden.bot.runner.frameworks.nextest.config import (
    Config,
    reporting_to,
    workspace_of,
    write_table,
)
from flakewarden.bot.runner.frameworks.nextest.rust import Rust
from flakewarden.bot.runner.report_files import ReportFiles, writing_of
from flakewarden.checks.identity.ids import Notation, TestId
from flakewarden.checks.reports import Fault, Report
from flakewarden.checks.reports.dialects.cargo import Crates, table_of
from flakewarden.checks.runs.abilities import Ability

_EXPECTED = "nextest.expected"  # where the report is to be, and what was there before
_BEFORE_TESTS = {
    101: Fault("BuildFailure", "the tests could not be built"),
    102: Fault("BuildFailure", "Cargo could not read the workspace or its dependencies"),
    104: Fault("ListFailure", "a test binary could not list its tests"),
}


class Nextest(Framework):
    name = "nextest"
    label = "cargo-nextest"
    programs = ("nextest", "cargo-nextest")
    toolchain = Rust()
    abilities = Ability.SELECT | Ability.SEE_RETRIES | Ability.RUN_AFTER | Ability.SHUFFLE
    command = "cargo nextest run --workspace"
    seen_behind_script = False

    def wrap(self, command: Sequence[str], folder: Path) -> Sequence[str]:
        if not (arguments := Arguments.parse(command)):
            return command
        own = Config(arguments, Path.cwd(), os.environ).report
        report = own or folder / "nextest.xml"
        (folder / _EXPECTED).write_text(json.dumps([str(report), writing_of(report)]))
        if own:
            return command
        write_table(config := folder / "nextest.toml", reporting_to({}, report))
        end = len(command) - len(arguments.rest)
        return [*command[:end], f"--tool-config-file=flakewarden:{config}", *command[end:]]

    def read(self, folder: Path, files: ReportFiles) -> list[Report]:
        if not (folder / _EXPECTED).exists():
            return []
        path, before = json.loads((folder / _EXPECTED).read_text())
        if writing_of(Path(path)) in (before, ""):
            return []
        return [files.read(Path(path))]

    def fault_before_tests(self, exit_code: int) -> Fault | None:
        return _BEFORE_TESTS.get(exit_code)

    def vouch(self, command: Sequence[str], reports: Sequence[Report]) -> None:
        arguments = Arguments.parse(command)
        # One command writes one report. After a failed setup script, no test was started.
        if arguments and len(reports) == 1 and not any(one.outside for one in reports[0].entries):
            evidence.weigh(arguments, reports[0])

    def locate(self, project: Project, test: TestId) -> list[str]:
        if not test.path:
            return []
        crates = Crates(project.paths())
        # The second part is the name of a binary, or else of a module in the library.
        parts, join = (test.container, *test.path), Notation.COLONS.join
        found = (crates.file(join(parts[:at]), join(parts[at:])) for at in (2, 1))
        return list(dict.fromkeys(filter(None, found)))

    def certainty(self, project: Project, folder: str) -> int:
        """It runs at the root of a workspace, as features depend on what is built together."""
        at = PurePosixPath(folder)
        return int(workspace_of(at, lambda path: table_of(project.text(str(path)))) == at)

    def build(self, side: Side) -> str | None:
        from flakewarden.bot.runner.frameworks.nextest import steering

        return steering.build(side)

    def command_line(self, launch: Launch) -> str:
        from flakewarden.bot.runner.frameworks.nextest import steering

        return steering.command_line(launch)
