"""Playwright Test."""

import os
import posixpath
import re
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from flakewarden.bot.runner.frameworks import node
from flakewarden.bot.runner.frameworks.base import Launch, Project, Side
from flakewarden.bot.runner.frameworks.node.scripts import require_installed, spelt_out, steps_of
from flakewarden.bot.runner.frameworks.playwright.imports import takes_test_from_playwright
from flakewarden.checks.identity.ids import SCRIPT_FILE, Notation, TestId


class Playwright(node.Planned):
    name = "playwright"
    label = "Playwright"
    programs = ("playwright",)
    command = "playwright test"

    def observe(self, env: dict[str, str], folder: Path, *, behind_script: bool) -> None:
        super().observe(env, folder, behind_script=behind_script)
        # The recorder would set this too, but a script may replace NODE_OPTIONS.
        reporter = node.recorder_apart(self.name, folder).with_name("reporter.cjs")
        env.setdefault("PW_TEST_REPORTER", str(reporter))

    def lost_hook(self, env: Mapping[str, str], folder: Path) -> str | None:
        has_reporter = Path(env.get("PW_TEST_REPORTER", "")).match("injected/reporter.cjs")
        return None if has_reporter else super().lost_hook(env, folder)

    def recognises(self, test: TestId) -> bool:
        # jest prints a test's titles in this notation too, but never after its file.
        return test.notation is Notation.CHEVRON and test.file is not None

    def owns(self, project: Project, file: str) -> bool:
        return bool(SCRIPT_FILE.fullmatch(file)) and takes_test_from_playwright(project, file)

    def pin(self, env: dict[str, str]) -> None:
        env.setdefault("PLAYWRIGHT_BROWSERS_PATH", str(_cache_folder() / "ms-playwright"))

    def install(self, hooks: Path, env: dict[str, str]) -> None:
        # What it compiles is kept by path and content, and would else go with each run's TMPDIR.
        env.setdefault("PWTEST_CACHE_DIR", str(hooks / "playwright-cache"))

    def build(self, side: Side) -> None:
        if self._command_for(side) == self.command:
            require_installed(replace(side, command=self.command), self.name, "@playwright/test")

    def steer(self, launch: Launch) -> list[str]:
        words = ["--retries=0", "--repeat-each=1", "--max-failures=0", "--pass-with-no-tests"]
        # Each copy of a run empties this folder when it starts.
        words.append(f"--output={launch.output / f'results-{launch.junit.stem}'}")
        if launch.one_process:
            words.append("--workers=1")
        # A file is asked for by a regular expression, which is searched for in its whole path.
        paths = (posixpath.normpath(file).rpartition("../")[2] for file in launch.files)
        words += (re.sub(r"[^\w/]", r"\\\g<0>", path) for path in paths)
        if TestId.parse(launch.test).project:
            projects = (TestId.parse(name).project for name in (launch.test, *launch.after))
            words += (f"--project={project}" for project in dict.fromkeys(projects) if project)
        return words

    def command_line(self, launch: Launch) -> str:
        side = replace(launch.side, command=self._command_for(launch.side))
        return super().command_line(replace(launch, side=side))

    def _command_for(self, side: Side) -> str:
        """The suite's command, unless that is for the project's other framework."""
        from flakewarden.bot.runner.frameworks.commands import frameworks_in

        started = []
        for step in steps_of(spelt_out(side.command, side.folder)):
            with suppress(ValueError):
                started += frameworks_in(shlex.split(re.sub(r"^(?:\w+=\S*\s+)+", "", step)))
        return self.command if started and started[-1] is not self else side.command


def _cache_folder() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Caches"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
