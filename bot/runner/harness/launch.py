"""The command line and the environment that make a runner follow the conditions."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path, PurePosixPath

from flakewarden.bot.runner.frameworks import Recording
from flakewarden.bot.runner.harness.run_dirs import inherited
from flakewarden.bot.runner.harness.target import JUNIT, PYTHON_PROJECT, SEED, Target
from flakewarden.bot.runner.harness.trial import Trial
from flakewarden.bot.runner.harness.worktree import Worktree
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import TestId

_INJECTED = Path(__file__).parent / "injected"
_PLUGIN = "flakewarden_door"
_NODE_SHIMS = {".js": "--require", ".cjs": "--require", ".mjs": "--import"}
_WHERE_IT_IS = {
    "python": ("-c", "import site, sys; print(sys.executable); print(site.getuserbase())"),
    "node": ("-p", "process.execPath"),
}


class Launcher:
    """Keeps what it injects in a folder of its own, where it is compiled only once."""

    def __init__(self, folder: Path, root: Path, target: Target, env: Mapping[str, str]) -> None:
        self._root, self._target, self._asked = root, target, env
        self._command = target.command
        self._hooks = folder / "hooks"
        shutil.copytree(_INJECTED, self._hooks, ignore=shutil.ignore_patterns("__*"))
        # As an entry point, since `-p` would stop pytest wherever a script sets PYTHONPATH anew.
        metadata = self._hooks / f"{_PLUGIN}-1.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text(f"Name: {_PLUGIN}\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(f"[pytest11]\n{_PLUGIN} = {_PLUGIN}\n")

        self._base = {**inherited(os.environ), **env}
        self._look_past_version_managers()
        self._injected = {**self._base, "PYTHONPATH": self._path("PYTHONPATH", [self._hooks])}
        if self._base.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
            self._injected["PYTEST_PLUGINS"] = _PLUGIN
        runners = [target.runner] if target.runner else ["pytest", "jest", "vitest"]
        self._injected = Recording(folder / "recorders").environment(self._injected, runners)
        self._packages: dict[Path, dict[str, bool]] = {}

    def _path(self, variable: str, first: Iterable[Path]) -> str:
        return os.pathsep.join(filter(None, (*map(str, first), self._base.get(variable))))

    def _look_past_version_managers(self) -> None:
        """pyenv, asdf and the like choose by HOME and by folder, and a run has its own of both."""
        wanted = {"pytest": ["python"], "": ["python", "node"]}.get(self._target.runner, ["node"])
        for program in wanted:
            path = self._base.get("PATH")
            found = shutil.which(program, path=path) or shutil.which(f"{program}3", path=path)
            if not found:
                continue
            asked = subprocess.run(
                [found, *_WHERE_IT_IS[program]],
                cwd=self._root,
                env={**self._base, "HOME": os.environ.get("HOME", "")},
                capture_output=True,
                text=True,
            )
            real, *user_base = asked.stdout.splitlines() or [found]
            if Path(real).resolve() != Path(found).resolve():
                self._base["PATH"] = self._path("PATH", [Path(real).parent])
            if found.endswith("python3"):
                self._command = re.sub(r"^python ", "python3 ", self._command)
            if user_base:  # what `pip install --user` installed
                self._base.setdefault("PYTHONUSERBASE", user_base[0])

    def environment(self, tree: Worktree) -> dict[str, str]:
        """For the set-up and the command alongside, which get no hooks."""
        return self._pointed_at(tree, dict(self._base))

    def hooked_environment(self, tree: Worktree, trial: Trial, output: Path) -> dict[str, str]:
        added = trial.conditions.env.items() - self._asked.items()
        env = self._injected | dict(added) | Recording(output).destination
        shim = None if trial.shim is None else self._install_shim(trial, trial.shim, env)
        env["FLAKEWARDEN_PLAN"] = str(self._write_plan(tree, trial, output, shim))
        return self._pointed_at(tree, env)

    def _install_shim(self, trial: Trial, content: bytes, env: dict[str, str]) -> Path | None:
        """Adds it to the environment, or gives its path if one of our hooks is to load it."""
        preload, runner = trial.conditions.preload or "", self._target.runner
        suffix = PurePosixPath(preload).suffix.lower()
        file = self._hooks / f"flakewarden_shim_{sha256(content).hexdigest()[:12]}{suffix}"
        if not file.exists():
            file.write_bytes(content)
        if suffix == ".py" and (runner == "pytest" or (not runner and "pytest" in self._command)):
            return file
        if suffix in _NODE_SHIMS and runner in ("jest", "vitest"):
            return file
        if suffix == ".py" and not runner:
            site = file.with_suffix(".site")
            if not site.exists():
                site.mkdir()
                (site / "sitecustomize.py").write_bytes(content)
            env["PYTHONPATH"] = os.pathsep.join([str(site), env["PYTHONPATH"]])
        elif suffix in _NODE_SHIMS and not runner:
            quoted = json.dumps(str(file), ensure_ascii=False)
            env["NODE_OPTIONS"] = f"{_NODE_SHIMS[suffix]} {quoted} {env['NODE_OPTIONS']}"
        elif suffix == ".so":
            env["LD_PRELOAD"] = str(file)
        else:
            raise BadInput(
                f"cannot preload {preload} into {runner or 'the command'}: "
                "a shim is .py for Python, .js, .cjs or .mjs for Node, or .so"
            )
        return None

    def _pointed_at(self, tree: Worktree, env: dict[str, str]) -> dict[str, str]:
        folder = tree.root / self._target.directory
        above = (at for at in (folder, *folder.parents) if at.is_relative_to(tree.root.parent))
        env["PATH"] = self._path("PATH", (at / "node_modules" / ".bin" for at in above))
        for name in {"PYTHONPATH", "NODE_PATH"} & env.keys():
            entries = env[name].split(os.pathsep)
            env[name] = os.pathsep.join(self._in_worktree(entry, tree) for entry in entries)
        return env

    def _in_worktree(self, entry: str, tree: Worktree) -> str:
        if Path(entry).is_relative_to(self._root):
            own = tree.root / Path(entry).relative_to(self._root)
            return str(own) if own.exists() else entry
        return entry

    def _write_plan(self, tree: Worktree, trial: Trial, output: Path, shim: Path | None) -> Path:
        """What the hooks inside the runner are to do."""
        target, conditions = self._target, trial.conditions
        if tree.root not in self._packages:
            self._packages[tree.root] = _python_packages(tree.files, target.directory)
        plan = {
            "worktree": str(tree.root),
            "checkout": str(self._root),
            "output": str(output),
            "select": bool(target.runner),
            "test": trial.test,
            "files": _files(tree, trial),
            "after": conditions.after,
            "twice": conditions.twice,
            "copies": conditions.copies,
            "seed": trial.order_seed,
            "in_suite": trial.in_suite,
            "last": trial.scope == "last",
            "one_process": bool(target.runner) and trial.needs_one_process,
            "shim": shim and str(shim),
            "packages": self._packages[tree.root],
        }
        path = output / "plan.json"
        path.write_text(json.dumps(plan))
        return path

    def command(self, tree: Worktree, trial: Trial, junit: Path) -> str:
        runner, command = self._target.runner, self._command
        if not runner:
            command = command.replace(SEED, str(trial.order_seed))
            return command.replace(JUNIT, shlex.quote(str(junit)))
        folder = tree.root / self._target.directory
        files = [os.path.relpath(tree.root / file, folder) for file in _files(tree, trial)]
        files = [f"./{file}" if file.startswith("-") else file for file in files]
        if runner == "pytest":
            # The hook picks the files too; named here, they also find their own configuration.
            words = files if command.endswith("pytest") else []
        elif runner == "jest":
            words = [
                "--runInBand",
                "--bail=0",
                f"--testRunner={self._hooks / 'jest-runner.cjs'}",
                f"--testSequencer={self._hooks / 'jest-sequencer.cjs'}",
            ]
        else:
            reporter = self._hooks / "vitest-reporter.mjs"
            words = [*files, "--run", "--bail=0", "--reporter=default", f"--reporter={reporter}"]
            # For the versions that our recorder does not know, such as vitest 2.
            words += ["--reporter=junit", f"--outputFile.junit={junit}"]
            words += ["--no-file-parallelism"] if trial.needs_one_process else []
        through_npm = words and re.match(r"npm (?!.* -- )", f"{command} ")
        return f"{command.strip()}{' --' if through_npm else ''} {shlex.join(words)}"


def _files(tree: Worktree, trial: Trial) -> list[str]:
    """Those that the runner is to load. None means its whole suite."""
    if trial.in_suite or not trial.files:
        return []
    first = (TestId.parse(name).container for name in trial.conditions.after)
    own, *others = dict.fromkeys([*trial.files, *first])
    # The fix may have deleted a file that is run first.
    return [own, *(file for file in others if (tree.root / file).exists())]


def _python_packages(files: Iterable[str], directory: str) -> dict[str, bool]:
    """What the repository's projects install, and whether each is of the project under test."""
    paths = [path.rpartition("/") for path in files]
    projects = {folder for folder, _, name in paths if name in PYTHON_PROJECT} | {""}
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
