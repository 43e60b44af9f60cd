"""The commands by which the harness has Maven build a side, and then run its tests."""

import os
import re
import shlex
from pathlib import Path, PurePosixPath

from flakewarden.bot.runner.frameworks.base import Launch, Side
from flakewarden.bot.runner.frameworks.maven import extension, modules, selection
from flakewarden.checks.identity.ids import OUTSIDE
from flakewarden.checks.reports import Paths

_PROGRAM = re.compile(r"""(?:^|(?<=[\s/]))mvnw?(?=\s|$)""")
_WORD = re.compile(r"""(?:[^\s'"]|'[^']*'|"[^"]*")+""")
_TAKES_A_VALUE = re.compile(
    r"-(?:[bDflPstT]|pl|rf|g[st])|--(?:activate-profiles|builder|color|define|file|log-file"
    r"|projects|resume-from|threads|(?:global-)?(?:settings|toolchains))"
)
_CHOOSES_MODULES = re.compile(r"\s(?:-pl|--projects|-f|--file)[\s=]")
_PACKAGES = {"package", "integration-test", "verify", "install", "deploy"}
_INTEGRATION_TEST = re.compile(r"/(?:IT[A-Z]\w*|\w+IT|\w+ITCase)\.\w+$")
_UNIT_TEST = re.compile(r"/(?:Test\w*|\w+Test|\w+Tests|\w+TestCase)\.\w+$")
_PHASES = {"clean", "compile", "test-compile", "test", "site", *_PACKAGES}


def to_build(side: Side) -> str:
    phase = "process-test-classes" if _phase(side) == "test" else "package"
    # A pom can overrule -DskipTests.
    words = ["-DskipTests", "-Dmaven.test.failure.ignore", *_choice_of_modules(side), phase]
    return _command(side, words)


def to_run(launch: Launch) -> str:
    """The whole lifecycle runs. Plan.java reads these options, and leaves out the compilers."""
    side = launch.side
    plan = {"reports": str(launch.output / f"surefire-{launch.junit.stem}")}
    if launch.test not in ("", OUTSIDE) or not launch.in_suite:
        plan["modules"] = os.pathsep.join(str(folder.resolve()) for folder in _modules(side))
        plan["goal"] = "integration-test" if _is_for_failsafe(side) else "test"
        if not launch.in_suite:
            paths = Paths(files=lambda: side.tracked, read=side.text)
            plan["tests"] = selection.pattern_for(launch.test, side.test_files, paths)
    words = [
        extension.option(extension.classes_in(side.hooks), side.folder, os.environ),
        *(f"-Dflakewarden.{key}={value}" for key, value in plan.items()),
        *_choice_of_modules(side),
        _phase(side),
    ]
    return _command(side, words)


def _command(side: Side, words: list[str]) -> str:
    """The suite's command with these words for its phases, so that it installs nothing."""
    command, _ = _without_phases(side.command)
    if side.command == "mvn" and (side.folder / "mvnw").is_file():
        command = "./mvnw" if os.access(side.folder / "mvnw", os.X_OK) else "sh mvnw"
    # A build cache would replay the tests.
    return f"{command} {shlex.join(['-B', '-Dmaven.build.cache.enabled=false', *words])}"


def _without_phases(command: str) -> tuple[str, set[str]]:
    start = found.end() if (found := _PROGRAM.search(command)) else len(command)
    kept, phases, previous = [command[:start]], set(), ""
    for word in _WORD.findall(command, start):
        if word in _PHASES and not _TAKES_A_VALUE.fullmatch(previous):
            phases.add(word)
        else:
            kept.append(word)
        previous = word
    return " ".join(kept), phases


def _phase(side: Side) -> str:
    """The last to run. A suite that packages its modules may have tests that need them so."""
    packages = _without_phases(side.command)[1] & _PACKAGES
    if _is_for_failsafe(side) or (packages - {"package"} and not side.test_files):
        return "verify"
    return "package" if packages else "test"


def _modules(side: Side) -> list[Path]:
    found = (modules.module_of(file, side.tracked) for file in side.test_files)
    return [side.root / module for module in dict.fromkeys(found) if module]


def _choice_of_modules(side: Side) -> list[str]:
    """The test's, with those that it depends on."""
    chosen = [os.path.relpath(folder, side.folder) for folder in _modules(side)]
    if not chosen or _CHOOSES_MODULES.search(side.command):
        return []
    return ["-pl", ",".join(f"{folder}/{modules.POM}" for folder in chosen), "-am"]


def _is_for_failsafe(side: Side) -> bool:
    """Whether a pom above the test names Failsafe, and Surefire's usual names do not fit."""
    return any(
        "maven-failsafe-plugin" in side.text(modules.pom_in(str(folder)))
        for file in side.test_files[:1]
        if _INTEGRATION_TEST.search(file) or not _UNIT_TEST.search(file)
        for folder in PurePosixPath(file).parents
    )
