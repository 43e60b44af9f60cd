"""Runs mypy for Windows and macOS over the base install's code: `python -m tests.portable`.

Each module is named, since mypy takes one that it only follows for a library's, and is silent.
"""

import subprocess
import sys

import grimp

from flakewarden.bot.cli.catalog import COMMANDS

# Only `diagnose` and `hunt` load these hooks.
POSIX_ONLY = {"flakewarden_chains", "flakewarden_forks", "flakewarden_state"}


def base_modules():
    graph = grimp.build_graph("flakewarden", cache_dir=None)
    commands = [name for name, command in COMMANDS.items() if not command.extra]
    found = {"flakewarden.bot.cli.main", *(f"flakewarden.bot.cli.commands.{c}" for c in commands)}
    # Nothing imports the hooks.
    hooks = graph.find_descendants("flakewarden.bot.runner.frameworks")
    found |= {hook for hook in hooks if POSIX_ONLY.isdisjoint(hook.split("."))}
    while more := set().union(*(_needs(graph, module) for module in found)) - found:
        found |= more
    return sorted(found)


def _needs(graph, module):
    return graph.find_modules_directly_imported_by(module) | {module.rpartition(".")[0] or module}


if __name__ == "__main__":
    named = [f"--module={module}" for module in base_modules()]
    for platform in ("win32", "darwin"):
        flags = f"--platform={platform}", f"--cache-dir=.mypy_cache/{platform}"
        if code := subprocess.call([sys.executable, "-m", "mypy", *flags, *named]):
            sys.exit(code)
