"""Go: `go test`, and gotestsum around it."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.frameworks.base import Framework, Launch, Project, Side
from flakewarden.bot.runner.frameworks.go.injected.arguments import (
    left_undone,
    read_goflags,
    read_invocation,
)
from flakewarden.bot.runner.frameworks.go.relaying import RELAY, start_of, write_stand_ins
from flakewarden.bot.runner.frameworks.go.toolchain import GoToolchain
from flakewarden.bot.runner.frameworks.toolchain import on_path, prepend
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import TestId, is_outside
from flakewarden.checks.reports import Report
from flakewarden.checks.reports.dialects.go_sources import TEST_NAME, Sources
from flakewarden.checks.runs.abilities import Ability

_STAND_INS = "go-stand-ins"
_LONGEST_COMMAND = 100_000  # Linux takes 128 KiB in one argument


class Go(Framework):
    name = "go"
    label = "Go"
    programs = ("go", "gotestsum")
    toolchain = GoToolchain()
    abilities = (
        Ability.SEE_RETRIES | Ability.SELECT | Ability.RUN_AFTER | Ability.TWICE | Ability.SHUFFLE
    )
    command = "go test ./..."

    def started_by(self, programs: Sequence[str]) -> bool:
        # These words have lost their case, and `go -C DIR test` needs it.
        words = [re.sub(r"^-c\b", "-C", word) for word in programs]
        return start_of(words) is not None

    def observe(self, env: dict[str, str], folder: Path, *, behind_script: bool) -> None:
        if behind_script and os.name != "nt" and on_path(env, "go") and _has_module():
            write_stand_ins(folder / _STAND_INS, [p for p in self.programs if on_path(env, p)])
            prepend(env, "PATH", os.pathsep, str(folder / _STAND_INS))

    def wrap(self, command: Sequence[str], folder: Path) -> Sequence[str]:
        at = start_of(command)
        return command if at is None else [*command[:at], *RELAY, str(folder), *command[at:]]

    def vouch(self, command: Sequence[str], reports: Sequence[Report]) -> None:
        if not (invocation := read_invocation(command[start_of(command) :])):
            return
        set_by_env = (w.removeprefix("GOFLAGS=") for w in command if w.startswith("GOFLAGS="))
        goflags = read_goflags(next(set_by_env, os.environ.get("GOFLAGS", "")))
        most = (invocation.gotestsum or {}).get("max-fails", "")
        for report in (report for report in reports if not report.recorded):
            failures = report.root.get("failures", most)
            failing = [case.name for case in report.failing]
            if undone := left_undone(invocation, goflags, failing):
                report.problems.append(undone)
            elif most.isdecimal() and failures.isdecimal() and 0 < int(most) <= int(failures):
                report.problems.append(f"--max-fails ended the run at failure {most}")
            else:
                # An older Go shows a package that it could not build only in this count.
                report.whole = report.root.get("errors") == "0"

    def locate(self, project: Project, test: TestId) -> list[str]:
        if not test.path and "/" in test.container and TEST_NAME.match(test.container):
            return _declaring(project, test.container.partition("/")[0])
        sources = Sources(lambda: project.files, project.text)
        if test.path:
            is_its_own = TEST_NAME.match(test.inner) or is_outside(str(test))
            folder = sources.folder(test.container) if is_its_own else None
        else:  # a package, for --after; any other word is a part of a name
            folder = sources.folder(test.container) if "/" in test.container else None
        if folder is None:
            return []
        return sources.files_of(folder, test.inner) or sources.test_files(folder)

    def certainty(self, project: Project, folder: str) -> int:
        return int(project.has(folder, "go.mod"))

    def install(self, hooks: Path, env: dict[str, str]) -> None:
        write_stand_ins(hooks / _STAND_INS, [p for p in self.programs if on_path(env, p)])

    def build(self, side: Side) -> str | None:
        from flakewarden.bot.runner.frameworks.go.steering import Steering

        return Steering(side, side.hooks / _STAND_INS).build()

    def command_line(self, launch: Launch) -> str:
        from flakewarden.bot.runner.frameworks.go.steering import Steering

        line = Steering(launch.side, launch.side.hooks / _STAND_INS).command_line(launch)
        if len(line) < _LONGEST_COMMAND:
            return line
        script = launch.output / f"go-{launch.junit.stem}.sh"
        script.write_text(line)
        return f". {shlex.quote(str(script))}"


def _git(folder: Path, *arguments: str) -> list[str]:
    try:
        said = Checkout.around(folder).run_git(*arguments, capture_output=True).stdout
    except BadInput:
        return []
    return os.fsdecode(said).split("\0")[:-1]


def _has_module() -> bool:
    """Whether the repository has Go code. No other should find our `go` on its PATH."""
    listing = ("ls-files", "-z", "--", "go.mod", "*/go.mod")
    return Path("go.mod").exists() or bool(_git(Path.cwd(), *listing))


def _declaring(project: Project, test: str) -> list[str]:
    """The files with a test of this name, in any package."""
    found = _git(project.root, "grep", "-zlF", "-e", f"func {test}(", "--", "*_test.go")
    return [file for file in found if file in project.files]
