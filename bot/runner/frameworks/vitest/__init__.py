"""vitest."""

from flakewarden.bot.runner.frameworks import node
from flakewarden.bot.runner.frameworks.base import Launch


class Vitest(node.Planned):
    name = label = command = "vitest"
    programs = ("vitest",)

    def steer(self, launch: Launch) -> list[str]:
        reporter = node.installed(self.name, launch.side.hooks) / "reporter.mjs"
        words = [*launch.files, "--run", "--bail=0", "--reporter=default", f"--reporter={reporter}"]
        # For the versions that our recorder does not know, such as vitest 2.
        words += ["--reporter=junit", f"--outputFile.junit={launch.junit}"]
        return [*words, "--no-file-parallelism"] if launch.one_process else words
