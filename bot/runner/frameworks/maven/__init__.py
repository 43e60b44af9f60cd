"""Maven."""

import re
from pathlib import Path

from flakewarden.bot.runner.frameworks.base import Framework
from flakewarden.bot.runner.frameworks.toolchain import Toolchain
from flakewarden.checks.runs.abilities import Ability


class Jvm(Toolchain):
    language = "Java"
    source_file = re.compile(r".*\.java")
    test_file = re.compile(r"(?:^|/)src/test/")

    def runtime(self) -> str:
        return ""

    def pin(self, env: dict[str, str], root: Path, command: str) -> str:
        return command


class Maven(Framework):
    name = "maven"
    label = "Maven"
    programs = ("mvn", "mvnw")
    toolchain = Jvm()
    abilities = Ability(0)
    command = "mvn"
