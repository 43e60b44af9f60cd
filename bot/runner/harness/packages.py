"""The packages that a worktree runs on: the checkout's, lent, or those that its set-up installs."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from flakewarden.bot.runner.frameworks.node import NODE
from flakewarden.bot.runner.frameworks.python import PYTHON
from flakewarden.bot.runner.harness.environments import PythonEnvironment
from flakewarden.bot.runner.harness.manifests import installs_own
from flakewarden.bot.runner.harness.target import Target
from flakewarden.bot.runner.harness.worktree import Worktree


@contextmanager
def provided(
    tree: Worktree, target: Target, set_ups: Sequence[str], env: Mapping[str, str]
) -> Iterator[None]:
    """Gives the worktree its packages. The set-up commands are run inside this block.

    Raises BadInput if the fix changes packages, and they leave the side without its own.
    """
    changed = {one.toolchain: one for one in target.changed_packages}
    installs = any(installs_own(NODE, command) for command in (*set_ups, target.command))
    if not (installs or NODE in changed):
        _lend_node_modules(tree, guarded=bool(set_ups))
    python = None
    if set_ups and (not target.framework or target.framework.toolchain is PYTHON):
        python = PythonEnvironment(tree, target.directory, env, borrows=PYTHON not in changed)

    yield

    own = python and python.settle(target.framework.programs if target.framework else ())
    # Such as `.venv/bin/pytest`, which runs in that environment whatever PATH says.
    named = re.match(r"([^\s=]+)/bin/(?:py|coverage)", target.command.strip())
    if PYTHON in changed and not installs_own(PYTHON, target.command):
        if named and (Path(named[1]).is_absolute() or not _has(tree, target, named[1])):
            raise changed[PYTHON].refusal(
                f"the set-up does not make {named[1]}, which tests run in"
            )
        if not own:
            raise changed[PYTHON].refusal("the set-up installs none")
    if NODE in changed and not (installs or _has(tree, target, "node_modules", ".pnp.cjs")):
        raise changed[NODE].refusal("the set-up installs none")
    _lend_environment(tree, Path(target.directory, target.command.strip().partition("/bin/")[0]))


def _has(tree: Worktree, target: Target, *names: str) -> bool:
    folders = Path(target.directory), *Path(target.directory).parents
    return any((tree.root / folder / name).exists() for folder in folders for name in names)


def _lend_environment(tree: Worktree, name: Path) -> None:
    own, lent = tree.root / name, tree.checkout.root / name
    if os.path.lexists(lent / "pyvenv.cfg") and not os.path.lexists(own):
        own.symlink_to(lent)


def _lend_node_modules(tree: Worktree, *, guarded: bool) -> None:
    """Links the checkout's installed packages, which git does not bring along.

    Where a set-up may install behind a script, every folder that an installer writes to is ours.
    """
    source = tree.checkout.root
    packages = {Path(path).parent for path in tree.files if path.endswith("/package.json")}
    for folder in {Path(), *packages}:
        own = tree.root / folder / "node_modules"
        if (source / folder / "node_modules").is_dir() and not os.path.lexists(own):
            _link_packages(tree, source / folder / "node_modules", own, guarded)
    above = (folder / "node_modules" for folder in source.parents)
    if nearest := next(filter(Path.is_dir, above), None):
        if guarded:
            _link_packages(tree, nearest, tree.root.parent / "node_modules", guarded)
        else:
            (tree.root.parent / "node_modules").symlink_to(nearest)


def _link_packages(tree: Worktree, installed: Path, own: Path, guarded: bool) -> None:
    own.mkdir()
    for package in installed.iterdir():
        if package.name.startswith("@") and package.is_dir():
            _link_packages(tree, package, own / package.name, guarded)
        elif package.name == ".bin" and guarded:
            _stand_in_for_programs(package, own / package.name)
        elif package.name == ".bin" or not package.name.startswith("."):
            target = package.resolve()
            # A workspace's own package is code under test.
            if target.is_relative_to(tree.checkout.root):
                inside = target.relative_to(tree.checkout.root)
                target = target if "node_modules" in inside.parts else tree.root / inside
            (own / package.name).symlink_to(target)


def _stand_in_for_programs(installed: Path, own: Path) -> None:
    own.mkdir()
    for program in installed.iterdir():
        if program.is_symlink():
            (own / program.name).symlink_to(program.resolve())
        else:  # pnpm's scripts find their packages from where they are called
            (own / program.name).write_text(f'#!/bin/sh\nexec {shlex.quote(str(program))} "$@"\n')
            (own / program.name).chmod(0o755)
