"""mocha, when it is started from its own command line."""

import posixpath
import re
from dataclasses import replace
from pathlib import PurePosixPath

from flakewarden.bot.runner.frameworks import node
from flakewarden.bot.runner.frameworks.base import Launch, Project, Side
from flakewarden.bot.runner.frameworks.node.scripts import require_installed, scripts_in, steps_of
from flakewarden.checks.identity.ids import SCRIPT_FILE, Notation, TestId, is_outside

_CONFIGS = tuple(
    f".mocharc.{kind}" for kind in ("cjs", "mjs", "js", "yaml", "yml", "jsonc", "json")
)
_ONLY_INSTALLED, _SUREST = 1, 5
_XUNIT_ROOT = "Mocha Tests"
# Its variables, any launcher such as nyc, which one test has no use for, and mocha's own words.
_STARTS_MOCHA = re.compile(
    r"(?:cross-env )?((?:\w+=\S*\s+)*)(?:.*?[\s/])??_?(ts-mocha|mocha)(?:\.js)?(\s.*)?", re.DOTALL
)
_WATCHES = re.compile(r"\s(?:-w|--watch|--inspect-brk)\b")


class Mocha(node.Planned):
    name = label = command = "mocha"
    programs = ("mocha", "_mocha", "ts-mocha")

    def certainty(self, project: Project, folder: str) -> int:
        return _SUREST if project.has(folder, *_CONFIGS) else super().certainty(project, folder)

    def locate(self, project: Project, test: TestId) -> list[str]:
        """Finds the names that its JUnit reporters give, which are made of titles alone."""
        if test.notation is not Notation.COLONS or test.file:
            return []
        files = sorted(
            path
            for path in project.files
            if SCRIPT_FILE.fullmatch(path) and self.toolchain.test_file.search(path)
        )
        folders = {str(folder) for path in files for folder in PurePosixPath(path).parents}
        manifests = (at for at in folders if project.has(at, "package.json"))
        using = [at for at in {".", *manifests} if self.certainty(project, at) > _ONLY_INSTALLED]
        own = (path for path in files if any(map(PurePosixPath(path).is_relative_to, using)))
        likeness = {path: _likeness(test, project.text(path)) for path in own}
        best = max(likeness.values(), default=0)
        return [path for path, found in likeness.items() if found == best > 0]

    def build(self, side: Side) -> None:
        require_installed(side, self.command, self.name)

    def steer(self, launch: Launch) -> list[str]:
        words = [] if launch.in_suite and not launch.one_process else ["--no-parallel"]
        if not is_outside(launch.test):
            words.append("--exit")  # CI may pass it, for a suite that leaves something open
        # A file that is named takes the place of the default folder, whose other files may be
        # needed. The hook picks among them all.
        default = (file.name for file in launch.side.folder.glob("test/*"))
        return words if any(map(SCRIPT_FILE.fullmatch, default)) else [*words, *launch.files]

    def command_line(self, launch: Launch) -> str:
        if launch.side.command == self.command and (scripted := _as_scripted(launch.side)):
            launch = replace(launch, side=replace(launch.side, command=scripted))
        return super().command_line(launch)


def _likeness(test: TestId, source: str) -> int:
    """How well a file fits a name. 0 unless a block in it starts as the name does."""
    quoted = [f"{mark}{{}}" for mark in "'\"`"]

    def has(text: str) -> bool:
        return any(form.format(text) in source for form in quoted)

    first, second = test.container, test.inner
    if is_outside(second):
        return int(has(first.split()[0]))
    # mocha-junit-reporter puts the title first, and then the blocks with the title again.
    title, blocks = (first, second) if second.endswith(first) else (second, first)
    if blocks == _XUNIT_ROOT:
        return int(has(title))
    if not (has(blocks.partition(" ")[0]) or (has(blocks.partition(".")[0]) and " " in title)):
        return 0
    # A title may be made while the file loads. Names of other languages have no spaces.
    return 2 if has(title) else int(" " in title + blocks)


def _as_scripted(side: Side) -> str | None:
    """mocha as the package's scripts start it, since many a project keeps its flags there."""
    scripts = scripts_in(side.folder)
    steps = (
        step for name in sorted(scripts, key="test".__ne__) for step in steps_of(scripts[name])
    )
    starts = (_STARTS_MOCHA.fullmatch(step) for step in steps if not _WATCHES.search(step))
    commands = [
        f"{found[1]}{found[2]}{found[3] or ''}"
        for found in starts
        if found and not re.match(r"(?:npm|pnpm|yarn) (?!exec)", found[0])
    ]
    files = [posixpath.relpath(side.root / file, side.folder) for file in side.test_files[:1]]

    def closeness(command: str) -> int:
        """The length of the longest start of the test's path that it names."""
        paths = (re.split(r"[*{]", word.strip("'\""))[0] for word in command.split())
        named = (path.removeprefix("./") for path in paths)
        return max(
            (len(path) for path in named for file in files if file.startswith(path)), default=0
        )

    plain = commands[0] if commands else ""
    # The first script stands unless it keeps to other folders, and another names this one.
    return plain if closeness(plain) else max(commands, key=closeness, default=None)
