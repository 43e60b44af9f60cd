"""Playwright Test. Its runs are recorded, but the harness cannot steer it."""

import re
from pathlib import Path

from flakewarden.bot.runner.frameworks import node
from flakewarden.bot.runner.frameworks.base import Framework, Project
from flakewarden.checks.identity.ids import Notation, TestId
from flakewarden.checks.runs.abilities import Ability

# A test of another framework may take `expect` or a browser from this package, but not `test`.
_IMPORTS_TEST = re.compile(
    rb"""[{,]\s*test\s*[,}][\w\s,}]{0,200}(?:from|=\s*require\()\s*["']@playwright/test["']"""
)


class Playwright(Framework):
    name = "playwright"
    label = "Playwright"
    programs = ("playwright",)
    toolchain = node.NODE
    abilities = Ability.SEE_RETRIES
    command = "PLAYWRIGHT_JUNIT_OUTPUT_FILE={junit} playwright test --reporter=junit"

    def observe(self, env: dict[str, str], folder: Path, *, behind_script: bool) -> None:
        env.setdefault("PW_TEST_REPORTER", str(node.recorder_of(self.name)))

    def recognises(self, test: TestId) -> bool:
        # jest prints a test's titles in this notation too, but never after its file.
        return test.notation is Notation.CHEVRON and test.file is not None

    def owns(self, project: Project, file: str) -> bool:
        return _IMPORTS_TEST.search(project.read(file)) is not None
