"""Throwaway git repositories, and an environment in which to run commands on them."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

FLAKEWARDEN = str(Path(sys.executable).with_name("flakewarden"))
_OUTSIDE = ("FLAKEWARDEN_", "GITHUB_", "ACTIONS_", "RUNNER_", "PYTHONDONTWRITEBYTECODE")


def environment() -> dict[str, str]:
    """No App and no CI. pytest loads no plugin, as ours would slow the baseline and flatter us."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_OUTSIDE)}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return kept | {"PATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "no_proxy": "127.0.0.1"}


def git(folder: Path, *arguments: str) -> None:
    settings = ("user.name=Benchmark", "user.email=benchmark@example.com", "gc.auto=0")
    options = [word for setting in settings for word in ("-c", setting)]
    subprocess.run(["git", *options, *arguments], cwd=folder, check=True, capture_output=True)


def commit(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "--quiet", "--no-gpg-sign", "-m", "Change the project")


def timed(command: list[str], folder: Path, environ: dict[str, str]) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environ, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - started, done.stdout
