"""Python, as the toolchain of its frameworks."""

import os
import re
from pathlib import Path

from flakewarden.bot.runner.frameworks.toolchain import (
    USUAL_TEST_FILE,
    Toolchain,
    look_past_version_manager,
    on_path,
    prepend,
    version_of,
)

# In a side's `built` folder, a link to the environment that it has to itself.
OWN_ENVIRONMENT = "environment"
_WHERE_IT_IS = "import site, sys; print(sys.executable); print(site.getuserbase())"


class Python(Toolchain):
    language = "Python"
    source_file = re.compile(r".*\.py")
    test_file = re.compile(rf"(?:^|/)(?:test_[^/]*|[^/]*_test|tests?)\.py$|{USUAL_TEST_FILE}")
    is_compiled = False
    shim_suffixes = (".py",)
    builtin_shims = "py"

    def runtime(self) -> str:
        version = version_of("python", r"\d+\.\d+")
        return version and f"py{version}"

    def pin(self, env: dict[str, str], root: Path, command: str) -> str:
        if not (found := on_path(env, "python") or on_path(env, "python3")):
            return command
        if user_base := look_past_version_manager(env, root, [found, "-c", _WHERE_IT_IS]):
            env.setdefault("PYTHONUSERBASE", user_base[0])  # what `pip install --user` installed
        return re.sub(r"^python ", "python3 ", command) if found.endswith("python3") else command

    def enter(self, env: dict[str, str], built: Path) -> None:
        env.pop("UV_PROJECT_ENVIRONMENT", None)  # uv would install into the user's
        if (link := built / OWN_ENVIRONMENT).is_symlink():
            env["VIRTUAL_ENV"] = str(link.readlink())
            prepend(env, "PATH", os.pathsep, str(link.readlink() / "bin"))

    def preload(self, shim: Path, env: dict[str, str]) -> None:
        site = shim.with_suffix(".site")
        if not site.exists():
            site.mkdir()
            (site / "sitecustomize.py").write_bytes(shim.read_bytes())
        prepend(env, "PYTHONPATH", os.pathsep, str(site))


PYTHON = Python()
