"""cargo-nextest."""

import re
from pathlib import Path

from flakewarden.bot.runner.frameworks.base import Framework
from flakewarden.bot.runner.frameworks.toolchain import Toolchain
from flakewarden.checks.runs.abilities import Ability


class Rust(Toolchain):
    language = "Rust"
    source_file = re.compile(r".*\.rs")
    test_file = re.compile(r"\.rs$")

    def runtime(self) -> str:
        return ""

    def pin(self, env: dict[str, str], root: Path, command: str) -> str:
        return command


class Nextest(Framework):
    name = "nextest"
    label = "cargo-nextest"
    programs = ("nextest", "cargo-nextest")
    toolchain = Rust()
    abilities = Ability(0)
    command = "cargo nextest run"
