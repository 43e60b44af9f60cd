"""Node.js, as the toolchain of its frameworks, and what their hooks share."""

import json
import posixpath
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from flakewarden.bot.runner.frameworks.base import Framework, Project
from flakewarden.bot.runner.frameworks.toolchain import (
    USUAL_TEST_FILE,
    Toolchain,
    append,
    look_past_version_manager,
    on_path,
    prepend,
    version_of,
)
from flakewarden.checks.identity.ids import SCRIPT_FILE
from flakewarden.checks.runs.abilities import Ability

_FRAMEWORKS = Path(__file__).resolve().parent.parent
_LOADED_BY = {".js": "--require", ".cjs": "--require", ".mjs": "--import"}


class Node(Toolchain):
    language = "JavaScript"
    source_file = SCRIPT_FILE
    test_file = re.compile(rf"{USUAL_TEST_FILE}|(?:^|/)(?:test|spec|__tests__)/")
    is_compiled = False
    shim_suffixes = tuple(_LOADED_BY)
    builtin_shims = "cjs"

    def runtime(self) -> str:
        version = version_of("node", r"\d+")
        return version and f"node{version}"

    def pin(self, env: dict[str, str], root: Path, command: str) -> str:
        if found := on_path(env, "node"):
            look_past_version_manager(env, root, [found, "-p", "process.execPath"])
        return command

    def preload(self, shim: Path, env: dict[str, str]) -> None:
        prepend(env, "NODE_OPTIONS", " ", _option(shim))


NODE = Node()


def _option(script: Path) -> str:
    # In quotes a backslash is an escape, and tools that rewrite the variable differ over that.
    return f"{_LOADED_BY[script.suffix]} {json.dumps(script.as_posix(), ensure_ascii=False)}"


def recorder_of(name: str) -> Path:
    return _FRAMEWORKS / name / "injected" / "recorder.cjs"


def recorder_apart(name: str, folder: Path) -> Path:
    """The recorder, in a place where no coverage tool takes it for the project's own code.

    It is copied only if it has to be, since a daemon may outlive the folder and still load it.
    """
    if not any(at == Path.cwd() or (at / "package.json").exists() for at in _FRAMEWORKS.parents):
        return recorder_of(name)
    _copy_hooks(name, folder / "node_modules")
    return installed(name, folder / "node_modules") / "recorder.cjs"


def _copy_hooks(name: str, hooks: Path) -> None:
    """Copies a framework's hooks, and beside them the shared ones that they require."""
    for one in (name, "node"):
        shutil.copytree(_FRAMEWORKS / one / "injected", installed(one, hooks), dirs_exist_ok=True)


def installed(name: str, hooks: Path) -> Path:
    return hooks / name / "injected"


class Planned(Framework):
    """A framework in an npm package of its name, whose hooks follow plan.cjs."""

    toolchain = NODE
    abilities = (
        Ability.SELECT
        | Ability.RUN_AFTER
        | Ability.TWICE
        | Ability.SHUFFLE
        | Ability.PRELOAD
        | Ability.START_TOGETHER
        | Ability.SEE_RETRIES
    )

    def observe(self, env: dict[str, str], folder: Path, *, behind_script: bool) -> None:
        """Has Node load the framework's recorder into every process."""
        append(env, "NODE_OPTIONS", " ", _option(recorder_apart(self.name, folder)))

    def lost_hook(self, env: Mapping[str, str], folder: Path) -> str | None:
        hook = f"{self.name}/injected/recorder.cjs"
        return None if hook in env.get("NODE_OPTIONS", "") else "NODE_OPTIONS"

    def certainty(self, project: Project, folder: str) -> int:
        return _package_certainty(self.name, project, folder)

    def install(self, hooks: Path, env: dict[str, str]) -> None:
        _copy_hooks(self.name, hooks)


def _package_certainty(name: str, project: Project, folder: str) -> int:
    """How surely the folder's package uses the npm package of this name."""
    config = posixpath.normpath(f"{folder}/{name}.config.")
    manifest = project.text(posixpath.normpath(f"{folder}/package.json"))
    surest_last = (
        folder == "." and (project.root / "node_modules" / name).is_dir(),
        re.search(rf"\b{name}\b", manifest),
        re.search(rf'"{name}"\s*:', manifest),
        re.search(rf'"test"\s*:\s*"[^"]*\b{name}\b', manifest),
        any(path.startswith(config) for path in project.files),
    )
    return max((rank for rank, sign in enumerate(surest_last, 1) if sign), default=0)
