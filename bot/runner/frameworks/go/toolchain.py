"""Go, as a toolchain."""

import json
import os
import re
import subprocess
from pathlib import Path

from flakewarden.bot.runner.frameworks.toolchain import Toolchain, on_path, prepend, version_of

_FOUND_BY_HOME = ("GOCACHE", "GOENV", "GOMODCACHE", "GOPATH")
_HOMES = ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")


class GoToolchain(Toolchain):
    language = "Go"
    source_file = re.compile(r".*\.go")
    test_file = re.compile(r"_test\.go$")

    def runtime(self) -> str:
        return version_of("go", r"go1\.\d+", "version")

    def pin(self, env: dict[str, str], root: Path, command: str) -> str:
        if not (found := on_path(env, "go")):
            return command
        homes = {name: os.environ[name] for name in _HOMES if name in os.environ}
        asked = subprocess.run(
            [found, "env", "-json", "GOFLAGS", "GOROOT", *_FOUND_BY_HOME],
            cwd=root,
            env=env | homes | {"GOTOOLCHAIN": "local"},  # each side's go.mod chooses for itself
            capture_output=True,
        )
        said = {} if asked.returncode else json.loads(asked.stdout)
        env |= {name: said[name] for name in _FOUND_BY_HOME if said.get(name)}
        # With any -count, Go runs the tests and replays no result.
        env["GOFLAGS"] = f"-count=1 {said.get('GOFLAGS', env.get('GOFLAGS', ''))}".strip()
        real = Path(said.get("GOROOT", ""), "bin", "go")
        if real.is_absolute() and real.exists() and not real.samefile(found):
            prepend(env, "PATH", os.pathsep, str(real.parent))  # a version manager goes by HOME
        return command
