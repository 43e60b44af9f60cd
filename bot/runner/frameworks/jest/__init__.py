"""jest, with its default test runner, jest-circus."""

from pathlib import Path

from flakewarden.bot.runner.frameworks import node
from flakewarden.bot.runner.frameworks.base import Framework, Launch, Project
from flakewarden.checks.runs.abilities import Ability


class Jest(Framework):
    name = label = command = "jest"
    programs = ("jest",)
    stop_flag = "-b"
    toolchain = node.NODE
    abilities = node.PLANNED | Ability.SEE_RETRIES

    def observe(self, env: dict[str, str], folder: Path, *, behind_script: bool) -> None:
        node.preload_recorder(self.name, env)

    def certainty(self, project: Project, folder: str) -> int:
        return node.package_certainty(self.name, project, folder)

    def install(self, hooks: Path, env: dict[str, str]) -> None:
        node.install_hooks(self.name, hooks)

    def steer(self, launch: Launch) -> list[str]:
        hooks = node.installed(self.name, launch.hooks)
        return [
            "--runInBand",
            "--bail=0",
            f"--testRunner={hooks / 'runner.cjs'}",
            f"--testSequencer={hooks / 'sequencer.cjs'}",  # which also picks the files
        ]
