"""vitest."""

from pathlib import Path

from flakewarden.bot.runner.frameworks import node
from flakewarden.bot.runner.frameworks.base import Launch
from flakewarden.checks.runs.abilities import Ability

# vitest leaves what is in node_modules to Node. Vite may refuse a file outside the project.
_REPORTER = Path("node_modules", "flakewarden", "reporter.mjs")


class Vitest(node.Planned):
    name = label = command = "vitest"
    programs = ("vitest",)
    abilities = node.Planned.abilities | Ability.TRACE_STATE

    def install(self, hooks: Path, env: dict[str, str]) -> None:
        super().install(hooks, env)
        own = (node.installed(self.name, hooks) / "reporter.mjs").as_uri()
        (hooks / _REPORTER).parent.mkdir(parents=True)
        (hooks / _REPORTER).write_text(f'export {{ default }} from "{own}";\n')

    def steer(self, launch: Launch) -> list[str]:
        reporter = launch.side.hooks / _REPORTER
        words = [*launch.files, "--run", "--bail=0", "--reporter=default", f"--reporter={reporter}"]
        # For the versions that our recorder does not know.
        words += ["--reporter=junit", f"--outputFile.junit={launch.junit}"]
        return [*words, "--no-file-parallelism"] if launch.one_process else words
