"""A side's own Python environment, so that no set-up installs into the user's."""

import json
import re
import shlex
import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path

from flakewarden.bot.runner.frameworks.python import OWN_ENVIRONMENT
from flakewarden.bot.runner.frameworks.toolchain import on_path
from flakewarden.bot.runner.harness.worktree import Worktree

_MAKE = """\
import json, sys, venv
venv.create(sys.argv[1], symlinks=True)
print(json.dumps([path for path in sys.path if path.endswith("-packages")]))
"""
_IN_EVERY_ENVIRONMENT = re.compile(r"(?:pip|setuptools|wheel)-")


class PythonEnvironment:
    """An empty environment over the user's, which a set-up finds first on PATH.

    It sees the user's packages, and pip changes none that is outside it. Without `borrows`, pip
    installs even those that the user has.
    """

    def __init__(
        self, tree: Worktree, directory: str, env: Mapping[str, str], *, borrows: bool
    ) -> None:
        self._tree, self._directory, self._env = tree, Path(directory), env
        self._layer = tree.built / "python"
        self._users: list[str] = []
        if not (python := on_path(env, "python") or on_path(env, "python3")):
            return
        made = subprocess.run(
            [python, "-c", _MAKE, self._layer], cwd=tree.built, env=env, capture_output=True
        )
        if made.returncode:
            return
        self._users = json.loads(made.stdout.splitlines()[-1])
        self._see_the_users(self._layer)
        for program in list((self._layer / "bin").glob("python*")):
            self._add_program(self._layer, program.name.replace("python", "pip"), "-m", "pip")
        if not borrows:
            (self._layer / "pip.conf").write_text("[install]\nignore-installed = true\n")
        (tree.built / OWN_ENVIRONMENT).symlink_to(self._layer)

    def settle(self, programs: Collection[str]) -> Path | None:
        """Has the runs use the environment that the set-up installed into, if there is one.

        One that lacks the framework's `programs` takes them, and all else it lacks, from the user.
        """
        (link := self._tree.built / OWN_ENVIRONMENT).unlink(missing_ok=True)
        folders = (self._tree.root / at for at in (self._directory, *self._directory.parents))
        made = [one for at in folders for one in sorted(at.glob("*")) if _is_environment(one)]
        own = next(filter(_has_packages, [*made, self._layer]), made[0] if made else None)
        if own is None:
            return None
        link.symlink_to(own)
        if programs and not any((own / "bin" / name).exists() for name in programs):
            self._see_the_users(own)
            for name in programs:
                if _is_python_script(script := on_path(self._env, name)):
                    self._add_program(own, name, str(script))
        return own

    def _see_the_users(self, environment: Path) -> None:
        added = "".join(f"; site.addsitedir({folder!a})" for folder in self._users)
        # Only for the same version of Python.
        for site in self._layer.glob("lib/*/site-packages"):
            if (own := environment / site.relative_to(self._layer)).is_dir():
                (own / "zz_flakewarden.pth").write_text(f"import site{added}\n")

    def _add_program(self, environment: Path, name: str, *arguments: str) -> None:
        command = shlex.join([str(environment / "bin" / "python"), *arguments])
        (script := environment / "bin" / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        script.chmod(0o755)


def _is_environment(folder: Path) -> bool:
    """A link may lead to the user's own."""
    return (
        not folder.is_symlink()
        and (folder / "bin" / "python").exists()
        and any((folder / mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))
    )


def _has_packages(environment: Path) -> bool:
    records = environment.glob("lib/*/site-packages/*")
    return any(
        one.suffix in (".dist-info", ".egg-info", ".egg-link", ".egg")
        and not _IN_EVERY_ENVIRONMENT.match(one.name)
        for one in records
    )


def _is_python_script(path: str | None) -> bool:
    """As against a version manager's shell script of the same name."""
    if path is None:
        return False
    with Path(path).open("rb") as script:
        return b"import " in script.read(1024)
