"""jest, with its default test runner, jest-circus."""

from flakewarden.bot.runner.frameworks import node
from flakewarden.bot.runner.frameworks.base import Launch
from flakewarden.checks.runs.abilities import Ability


class Jest(node.Planned):
    name = label = command = "jest"
    programs = ("jest",)
    abilities = node.Planned.abilities | Ability.TRACE_STATE

    def steer(self, launch: Launch) -> list[str]:
        hooks = node.installed(self.name, launch.side.hooks)
        return [
            "--runInBand",
            "--bail=0",
            f"--testRunner={hooks / 'runner.cjs'}",
            f"--testSequencer={hooks / 'sequencer.cjs'}",  # which also picks the files
        ]
