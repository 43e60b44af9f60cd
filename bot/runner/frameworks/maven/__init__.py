"""Maven, with Surefire and Failsafe. An extension of ours records and steers them."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from flakewarden.bot.runner.frameworks.base import Framework, Launch, Project, Side
from flakewarden.bot.runner.frameworks.maven import extension, invocation, modules, selection
from flakewarden.bot.runner.frameworks.maven.jvm import JVM
from flakewarden.bot.runner.frameworks.toolchain import prepend
from flakewarden.bot.runner.report_files import ReportFiles, writing_of
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.reports import Report
from flakewarden.checks.runs.abilities import Ability

_INSTALLED = "FLAKEWARDEN_MAVEN"
_OLD_REPORTS = "maven.before"


class Maven(Framework):
    name = "maven"
    label = "Maven"
    programs = ("mvn", "mvnw")
    toolchain = JVM
    abilities = Ability.SEE_RETRIES | Ability.SELECT
    command = "mvn"

    def observe(self, env: dict[str, str], folder: Path, *, behind_script: bool) -> None:
        # Compiling takes a second, which a project without Maven must not pay.
        if _INSTALLED in env or not modules.has_pom_nearby(Path.cwd()):
            return
        folder.mkdir(exist_ok=True)
        if classes := _compiled(folder, env):
            extension.add_to_options(env, classes, Path.cwd())

    def wrap(self, command: Sequence[str], folder: Path) -> Sequence[str]:
        """Names the extension where no setting can overrule it."""
        (folder / _OLD_REPORTS).write_text(json.dumps(_reports_now()))
        classes = _compiled(folder, os.environ)
        return extension.add_to_command(command, classes) if classes else command

    def read(self, folder: Path, files: ReportFiles) -> list[Report]:
        """Surefire's new reports, if our extension did not get to record them."""
        before = folder / _OLD_REPORTS
        if not before.exists() or any(folder.glob("*.jsonl")):
            return []
        old = json.loads(before.read_text())
        return [
            files.read(Path(file)) for file, now in _reports_now().items() if now != old.get(file)
        ]

    def locate(self, project: Project, test: TestId) -> list[str]:
        files = selection.files_of(test, project.paths())
        return [file for file in files if modules.module_of(file, project.files)]

    def certainty(self, project: Project, folder: str) -> int:
        """Not in a module: its siblings are in no repository, so it is built from the top."""
        return int(project.has(folder, modules.POM) and not modules.is_module(folder, project.text))

    def pin(self, env: dict[str, str]) -> None:
        """Keeps even the set-up from putting a side where the user's next build would find it."""
        prepend(env, "MAVEN_OPTS", " ", "-Dmaven.install.skip=true -Dmaven.deploy.skip=true")

    def install(self, hooks: Path, env: dict[str, str]) -> None:
        env[_INSTALLED] = str(extension.compile_into(hooks, env))
        # Maven's own JVM ends too soon to gain from the second compiler. The tests' has both.
        prepend(env, "MAVEN_OPTS", " ", "-XX:+IgnoreUnrecognizedVMOptions -XX:TieredStopAtLevel=1")

    def build(self, side: Side) -> str:
        return invocation.to_build(side)

    def command_line(self, launch: Launch) -> str:
        return invocation.to_run(launch)


def _compiled(folder: Path, env: Mapping[str, str]) -> Path | None:
    note = folder / "maven.unhooked"
    try:
        return None if note.exists() else extension.compile_into(folder, env)
    except BadInput as error:
        note.write_text(str(error), "utf-8")
        return None


def _reports_now() -> dict[str, str]:
    return {str(file): writing_of(file) for file in modules.reports_below(Path())}
