"""vitest."""

from pathlib import Path

from flakewarden.bot.runner.frameworks import node
from flakewarden.bot.runner.frameworks.base import Framework, Launch, Project
from flakewarden.checks.runs.abilities import Ability


class Vitest(Framework):
    name = label = command = "vitest"
    programs = ("vitest",)
    toolchain = node.NODE
    abilities = node.PLANNED | Ability.SEE_RETRIES

    def observe(self, env: dict[str, str], folder: Path, *, behind_script: bool) -> None:
        node.preload_recorder(self.name, env)

    def certainty(self, project: Project, folder: str) -> int:
        return node.package_certainty(self.name, project, folder)

    def install(self, hooks: Path, env: dict[str, str]) -> None:
        node.install_hooks(self.name, hooks)

    def steer(self, launch: Launch) -> list[str]:
        reporter = node.installed(self.name, launch.hooks) / "reporter.mjs"
        words = [*launch.files, "--run", "--bail=0", "--reporter=default", f"--reporter={reporter}"]
        # For the versions that our recorder does not know, such as vitest 2.
        words += ["--reporter=junit", f"--outputFile.junit={launch.junit}"]
        return [*words, "--no-file-parallelism"] if launch.one_process else words
