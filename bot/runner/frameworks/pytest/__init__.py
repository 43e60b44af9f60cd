"""pytest."""

import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from flakewarden.bot.runner.frameworks.base import (
    PROPERTIES_FOLDER,
    RECORDS_FOLDER,
    Framework,
    Launch,
    Project,
)
from flakewarden.bot.runner.frameworks.python import PYTHON
from flakewarden.bot.runner.frameworks.toolchain import append, prepend
from flakewarden.checks.runs.abilities import Ability

_INJECTED = Path(__file__).resolve().parent / "injected"
_STATE = "flakewarden_state"  # imported only by a run that is to trace it
_STEERING_PARTS = ("between", "chains", "copies", "forks", "leftovers", "temporary")
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini")
# What tox calls its environments' defaults in an INI file, in tox.toml and in pyproject.toml.
_TOX_TABLES = ("testenv", "env_run_base", "tool.tox.env_run_base")


class Pytest(Framework):
    name = label = "pytest"
    programs = ("pytest", "py.test")
    toolchain = PYTHON
    abilities = (
        Ability.SEE_RETRIES
        | Ability.SELECT
        | Ability.RUN_AFTER
        | Ability.TWICE
        | Ability.SHUFFLE
        | Ability.PRELOAD
        | Ability.START_TOGETHER
        | Ability.SEED_HASHES
        | Ability.FORK
        | Ability.TRACE_STATE
    )
    command = "python -m pytest"
    runs_other_files = True
    steers_any_command = True

    def observe(self, env: dict[str, str], folder: Path, *, behind_script: bool) -> None:
        site = folder / "python"
        _add_plugin(site, env, "flakewarden_pytest", "flakewarden_record", "flakewarden_hypothesis")
        append(env, "PYTHONPATH", os.pathsep, str(site))
        if behind_script:
            for name in ("PYTHONPATH", RECORDS_FOLDER, *env.keys() & {PROPERTIES_FOLDER}):
                for table in _TOX_TABLES:
                    append(env, "TOX_OVERRIDE", ";", f"{table}.pass_env+={name}")

    def lost_hook(self, env: Mapping[str, str], folder: Path) -> str | None:
        return None if folder.name in env.get("PYTHONPATH", "") else "PYTHONPATH"

    def certainty(self, project: Project, folder: str) -> int:
        return int(folder == "." or project.has(folder, *_PROJECT_FILES))

    def install(self, hooks: Path, env: dict[str, str]) -> None:
        parts = (f"flakewarden_{one}" for one in _STEERING_PARTS)
        _add_plugin(hooks, env, "flakewarden_steering", *parts)
        shutil.copytree(_INJECTED / _STATE, hooks / _STATE, ignore=shutil.ignore_patterns("*.pyc"))
        prepend(env, "PYTHONPATH", os.pathsep, str(hooks))

    def plan(self, files: Collection[str], directory: str) -> dict[str, Any]:
        return {"packages": _packages(files, directory)}

    def steer(self, launch: Launch) -> list[str]:
        # The hook picks the files too; named here, they also find their own configuration.
        return launch.files if launch.side.command.endswith("pytest") else []


def _add_plugin(site: Path, env: dict[str, str], plugin: str, *its_imports: str) -> None:
    """Installs a plugin in the folder.

    As an entry point: `-p` would stop pytest wherever a script sets PYTHONPATH anew.
    """
    metadata = site / f"{plugin}-1.dist-info"
    metadata.mkdir(parents=True, exist_ok=True)
    (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {plugin}\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[pytest11]\n{plugin} = {plugin}\n")
    for module in (plugin, *its_imports):
        shutil.copyfile(_INJECTED / f"{module}.py", site / f"{module}.source")
        shutil.copyfile(_INJECTED / "loader.py", site / f"{module}.py")
    if env.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
        append(env, "PYTEST_PLUGINS", ",", plugin)


def _packages(files: Collection[str], directory: str) -> dict[str, bool]:
    """What the repository's projects install, and whether each is of the project under test."""
    paths = [path.rpartition("/") for path in files]
    projects = {folder for folder, _, name in paths if name in _PROJECT_FILES} | {""}
    roots = {
        f"{project}/{below}".strip("/"): project == directory.removesuffix(".")
        for project in projects
        for below in ("", "src", "lib", "python")
    }
    found = {}
    for folder, slash, name in paths:
        above = folder.rpartition("/")[0]
        if name == "__init__.py" and folder and above in roots:
            found[folder] = roots[above]
        elif name.endswith(".py") and folder in roots and name not in ("setup.py", "conftest.py"):
            found[folder + slash + name] = roots[folder]
    # `src/__init__.py` makes `src` a package, and what is in it no top-level name.
    return {path: near for path, near in found.items() if path.rpartition("/")[0] not in found}
