"""Go."""

import re
from pathlib import Path

from flakewarden.bot.runner.frameworks.base import Framework
from flakewarden.bot.runner.frameworks.toolchain import Toolchain
from flakewarden.checks.runs.abilities import Ability


class GoToolchain(Toolchain):
    language = "Go"
    source_file = re.compile(r".*\.go")
    test_file = re.compile(r"_test\.go$")

    def runtime(self) -> str:
        return ""

    def pin(self, env: dict[str, str], root: Path, command: str) -> str:
        return command


class Go(Framework):
    name = "go"
    label = "Go"
    programs = ("gotestsum",)
    toolchain = GoToolchain()
    abilities = Ability(0)
    command = "go test"
