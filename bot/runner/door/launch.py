"""The command line and the environment that make a runner follow the conditions."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from bot.runner.adapters import Recording
from bot.runner.door.target import JUNIT, PYTHON_PROJECT, SEED, Target
from bot.runner.door.worktree import Worktree
from bot.runner.door.world import inherited
from checks.conditions import Conditions
from checks.errors import BadInput

_INJECTED = Path(__file__).parent / "injected"
_PLUGIN = "flakewarden_door"
_NODE_SHIMS = {".js": "--require", ".cjs": "--require", ".mjs": "--import"}
_WHERE_IT_IS = {
    "python": ("-c", "import site, sys; print(sys.executable); print(site.getuserbase())"),
    "node": ("-p", "process.execPath"),
}


class Launcher:
    """Keeps what it injects in a folder of its own, where it is compiled only once."""

    def __init__(
        self, folder: Path, root: Path, target: Target, conditions: Conditions, shim: bytes | None
    ) -> None:
        self._root, self._target, self._conditions = root, target, conditions
        self._command = target.command
        self._hooks = folder / "hooks"
        shutil.copytree(_INJECTED, self._hooks, ignore=shutil.ignore_patterns("__*"))
        # As an entry point, since `-p` would stop pytest wherever a script sets PYTHONPATH anew.
        metadata = self._hooks / f"{_PLUGIN}-1.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text(f"Name: {_PLUGIN}\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(f"[pytest11]\n{_PLUGIN} = {_PLUGIN}\n")

        self._base = {**inherited(os.environ), **conditions.env}
        self._look_past_version_managers()
        self._injected = {**self._base, "PYTHONPATH": self._path("PYTHONPATH", [self._hooks])}
        if self._base.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
            self._injected["PYTEST_PLUGINS"] = _PLUGIN
        self._shim = None if shim is None else self._install_shim(shim)
        self.records = folder / "records"
        self.recording = Recording(self.records)
        runners = [target.runner] if target.runner else ["pytest", "jest", "vitest"]
        self._injected = self.recording.environment(self._injected, runners)
        self.records.mkdir(exist_ok=True)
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

    def _install_shim(self, content: bytes) -> str | None:
        """Gives its path if one of our hooks is to load it."""
        suffix = PurePosixPath(self._conditions.preload or "").suffix.lower()
        runner = self._target.runner
        file = self._hooks / f"flakewarden_shim{suffix}"
        file.write_bytes(content)
        if suffix == ".py" and runner in ("pytest", ""):
            if runner or "pytest" in self._command:
                return str(file)
            file.rename(self._hooks / "sitecustomize.py")
        elif suffix in _NODE_SHIMS and runner == "jest":
            return str(file)
        elif suffix in _NODE_SHIMS and runner != "pytest":
            quoted = json.dumps(str(file), ensure_ascii=False)
            self._injected["NODE_OPTIONS"] = f"{_NODE_SHIMS[suffix]} {quoted}"
        elif suffix == ".so":
            self._injected["LD_PRELOAD"] = str(file)
        else:
            raise BadInput(
                f"cannot preload {self._conditions.preload} into {runner or 'the command'}: "
                "a shim is .py for Python, .js, .cjs or .mjs for Node, or .so"
            )
        return None

    def environment(self, tree: Worktree, *, hooked: bool) -> dict[str, str]:
        """Without the hooks it serves the set-up and the command alongside."""
        env = dict(self._injected if hooked else self._base)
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

    def plan(self, tree: Worktree, output: Path, seed: int | None, in_suite: bool) -> Path:
        """Writes what the hooks inside the runner are to do."""
        target, conditions = self._target, self._conditions
        if tree.root not in self._packages:
            self._packages[tree.root] = _python_packages(tree.files, target.directory)
        plan = {
            "worktree": str(tree.root),
            "checkout": str(self._root),
            "output": str(output),
            "select": bool(target.runner),
            "test": target.test,
            "files": self._files(tree, in_suite),
            "after": conditions.after,
            "twice": conditions.twice,
            "seed": seed,
            "in_suite": in_suite,
            "one_process": bool(target.runner) and self._one_process(seed),
            "shim": self._shim,
            "packages": self._packages[tree.root],
        }
        path = output / "plan.json"
        path.write_text(json.dumps(plan))
        return path

    def _one_process(self, seed: int | None) -> bool:
        return bool(self._conditions.after or self._conditions.twice or seed is not None)

    def _files(self, tree: Worktree, in_suite: bool) -> list[str]:
        own, *others = self._target.files or [""]
        # The fix may have deleted a file that is run first.
        present = [own, *(file for file in others if (tree.root / file).exists())]
        return present if own and not in_suite else []

    def command(self, tree: Worktree, junit: Path, seed: int | None, in_suite: bool) -> str:
        runner, command = self._target.runner, self._command
        if not runner:
            return command.replace(JUNIT, shlex.quote(str(junit))).replace(SEED, str(seed))
        folder = tree.root / self._target.directory
        files = [os.path.relpath(tree.root / file, folder) for file in self._files(tree, in_suite)]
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
            words = [*files, "--run", "--reporter=default", f"--reporter={reporter}"]
            words += ["--no-file-parallelism"] if self._one_process(seed) else []
        through_npm = words and re.match(r"npm (?!.* -- )", f"{command} ")
        return f"{command.strip()}{' --' if through_npm else ''} {shlex.join(words)}"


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
