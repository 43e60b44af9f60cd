"""The command line and the environment that make a framework follow the conditions."""

import json
import os
import shlex
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Any

from flakewarden.bot.runner.frameworks import FRAMEWORKS, TOOLCHAINS
from flakewarden.bot.runner.frameworks.base import Launch, Side
from flakewarden.bot.runner.frameworks.recording import Recording
from flakewarden.bot.runner.harness import leftovers
from flakewarden.bot.runner.harness.effects import SHIM_LOADED, SHIM_MARKS
from flakewarden.bot.runner.harness.run_dirs import RunDirs, inherited
from flakewarden.bot.runner.harness.target import JUNIT, SEED, Target
from flakewarden.bot.runner.harness.trial import Trial
from flakewarden.bot.runner.harness.worktree import Worktree
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import TestId, group_of, is_outside
from flakewarden.checks.identity.noise import as_pattern, is_masked
from flakewarden.checks.runs.abilities import Ability


class Launcher:
    """Starts one target's runs. What it injects has one folder, so it is compiled only once."""

    def __init__(self, folder: Path, root: Path, target: Target, env: Mapping[str, str]) -> None:
        self._root, self._target, self._asked = root, target, env
        self._command = target.command
        self._hooks = folder / "hooks"
        self._hooks.mkdir()
        # A command that is run as it stands may start any framework.
        possible = [target.framework] if target.framework else [*FRAMEWORKS.values()]
        self._hooked = [one for one in possible if target.framework or one.steers_any_command]
        self._toolchains = [target.framework.toolchain] if target.framework else TOOLCHAINS

        self._base = {**inherited(os.environ), **env}
        for toolchain in self._toolchains:
            self._command = toolchain.pin(self._base, root, self._command)
        for framework in possible:
            framework.pin(self._base)
        injected = dict(self._base)
        for framework in self._hooked:
            framework.install(self._hooks, injected)
        self._injected = Recording(folder / "recorders").environment(injected, possible)
        self._own_plans: dict[Path, dict[str, Any]] = {}

    def _path(self, variable: str, first: Iterable[Path]) -> str:
        return os.pathsep.join(filter(None, (*map(str, first), self._base.get(variable))))

    def environment(self, tree: Worktree, dirs: RunDirs) -> dict[str, str]:
        """The environment of the set-up and the command alongside, which get no hooks."""
        return self._pointed_at(tree, self._base | dirs.variables)

    def hooked_environment(
        self, tree: Worktree, trial: Trial, dirs: RunDirs, pipes: Mapping[str, str] | None = None
    ) -> dict[str, str]:
        """Also writes the plan. With pipes, the hooks are to wait there for orders to fork."""
        added, output = trial.conditions.env.items() - self._asked.items(), dirs.output
        env = self._injected | dict(added) | Recording(output).destination
        shim = None if trial.shim is None else self._install_shim(trial, trial.shim, env)
        env["FLAKEWARDEN_PLAN"] = str(self._write_plan(tree, trial, output, shim, pipes))
        return self._pointed_at(tree, env | dirs.variables)

    def _install_shim(self, trial: Trial, content: bytes, env: dict[str, str]) -> Path | None:
        """Adds it to the environment, or gives its path if one of our hooks is to load it."""
        preload, framework = trial.conditions.preload or "", self._target.framework
        suffix = _shim_suffix(trial)
        file = self._hooks / f"flakewarden_shim_{sha256(content).hexdigest()[:12]}{suffix}"
        if not file.exists():
            file.write_bytes(content + SHIM_MARKS.get(suffix, "").encode())
        if suffix == ".so":
            env["LD_PRELOAD"] = str(file)
            return None
        started = [framework] if framework else [f for f in self._hooked if f.name in self._command]
        for one in started:
            if Ability.PRELOAD in one.abilities and suffix in one.toolchain.shim_suffixes:
                return file
        for toolchain in self._toolchains:
            if suffix in toolchain.shim_suffixes:
                toolchain.preload(file, env)
                return None
        loading = (one for one in TOOLCHAINS if one.shim_suffixes)
        kinds = (f"{'/'.join(one.shim_suffixes)} for {one.language}" for one in loading)
        raise BadInput(
            f"cannot preload {preload} into {framework.label if framework else 'the command'}: "
            f"it has to be {', '.join(kinds)}, or .so"
        )

    def shim_is_missing(self, trial: Trial, dirs: RunDirs) -> bool:
        """Whether a run that has ended was to load a shim, and is known not to have."""
        is_marked = trial.shim is not None and _shim_suffix(trial) in SHIM_MARKS
        return is_marked and not (dirs.output / SHIM_LOADED).exists()

    def _pointed_at(self, tree: Worktree, env: dict[str, str]) -> dict[str, str]:
        folder = tree.root / self._target.directory
        above = (at for at in (folder, *folder.parents) if at.is_relative_to(tree.root.parent))
        env["PATH"] = self._path("PATH", (at / "node_modules" / ".bin" for at in above))
        for name in {"PYTHONPATH", "NODE_PATH"} & env.keys():
            entries = env[name].split(os.pathsep)
            env[name] = os.pathsep.join(self._in_worktree(entry, tree) for entry in entries)
        for toolchain in self._toolchains:
            toolchain.enter(env, tree.built)
        return env

    def _in_worktree(self, entry: str, tree: Worktree) -> str:
        if Path(entry).is_relative_to(self._root):
            own = tree.root / Path(entry).relative_to(self._root)
            return str(own) if own.exists() else entry
        return entry

    def _write_plan(
        self,
        tree: Worktree,
        trial: Trial,
        output: Path,
        shim: Path | None,
        pipes: Mapping[str, str] | None,
    ) -> Path:
        """What the hooks inside the framework are to do."""
        target, conditions = self._target, trial.conditions
        if tree.root not in self._own_plans:
            plans = (framework.plan(tree.files, target.directory) for framework in self._hooked)
            self._own_plans[tree.root] = {key: plan[key] for plan in plans for key in plan}
        named = (*conditions.after, *trial.without)
        plan = self._own_plans[tree.root] | {
            "worktree": str(tree.root),
            "checkout": str(self._root),
            "output": str(output),
            "hooks": str(self._hooks),
            "leftovers": {
                "folders": leftovers.SHARED_FOLDERS,
                "notes": str(output / leftovers.NOTES),
            },
            "select": bool(target.framework),
            "test": trial.test,
            # What the test's whole name matches, where noise is masked in it.
            "pattern": as_pattern(trial.test),
            # If the test is what fails outside a group's tests, that group: all of them are run.
            "group": group_of(trial.test) if is_outside(trial.test) else None,
            "files": files_to_load(tree, trial),
            "after": conditions.after,
            "masked": {name: as_pattern(name) for name in named if is_masked(name)},
            "without": trial.without,
            "twice": conditions.twice,
            "repeats": trial.repeats,
            "copies": conditions.copies,
            "seed": trial.order_seed,
            "in_suite": trial.in_suite,
            "last": trial.scope == "last",
            "one_process": bool(target.framework) and trial.needs_one_process,
            "shim": shim and str(shim),
            "trace": trial.trace,
            "forks": pipes,
            "forks_early": trial.forks_early,
        }
        path = output / "plan.json"
        path.write_text(json.dumps(plan))
        return path

    def _side(self, tree: Worktree, files: Iterable[str] = ()) -> Side:
        """Where the target is a whole suite, each trial has `files` of its own."""
        own = self._target.files if self._target.test else [f for f in files if f in tree.files]
        return Side(
            command=self._command,
            root=tree.root,
            folder=tree.root / self._target.directory,
            tracked=tree.files,
            test_files=own,
            built=tree.built,
            hooks=self._hooks,
        )

    def build(self, tree: Worktree) -> str | None:
        """The command that compiles this worktree, if its framework needs one."""
        framework = self._target.framework
        return framework.build(self._side(tree)) if framework else None

    def command(self, tree: Worktree, trial: Trial, junit: Path) -> str:
        if not (framework := self._target.framework):
            command = self._command.replace(SEED, str(trial.order_seed))
            return command.replace(JUNIT, shlex.quote(str(junit)))
        side = self._side(tree, trial.files)
        files = [
            os.path.relpath(tree.root / file, side.folder) for file in files_to_load(tree, trial)
        ]
        return framework.command_line(
            Launch(
                side=side,
                test=trial.test,
                files=[f"./{file}" if file.startswith("-") else file for file in files],
                after=trial.conditions.after,
                twice=trial.conditions.twice,
                in_suite=trial.in_suite,
                order_seed=trial.order_seed,
                one_process=trial.needs_one_process,
                output=junit.parent,
                junit=junit,
            )
        )


def _shim_suffix(trial: Trial) -> str:
    return PurePosixPath(trial.conditions.preload or "").suffix.lower()


def files_to_load(tree: Worktree, trial: Trial) -> list[str]:
    """The files that the framework is to load. With none, it loads its whole suite."""
    if trial.in_suite or trial.loads_suite or not trial.files:
        return []
    first = (TestId.parse(name).container for name in trial.conditions.after)
    own, *others = dict.fromkeys([*trial.files, *first])
    # The fix may have deleted a file that is run first.
    return [own, *(file for file in others if (tree.root / file).exists())]
