"""Rust, as the toolchain of nextest."""

import os
import re
from pathlib import Path

from flakewarden.bot.runner.frameworks.nextest.config import read_table
from flakewarden.bot.runner.frameworks.toolchain import Toolchain, version_of
from flakewarden.checks.reports.dialects.cargo import value_at

_HOMES = {"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup"}
# Cargo takes one side's binaries for the other's, if they share one of these folders.
_BUILT_IN = ("CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")


class Rust(Toolchain):
    language = "Rust"
    source_file = re.compile(r".*\.rs")
    test_file = re.compile(r"\.rs$")  # any may hold tests

    def runtime(self) -> str:
        version = version_of("rustc", r"\d+\.\d+")
        return version and f"rust{version}"

    def pin(self, env: dict[str, str], root: Path, command: str) -> str:
        for name, folder in _HOMES.items():
            if (home := Path(os.environ.get("HOME", "/"), folder)).is_dir():
                env.setdefault(name, str(home))
        if "RUSTUP_HOME" in env:  # `rustup override` goes by folder
            chosen = read_table(Path(env["RUSTUP_HOME"], "settings.toml")).get("overrides", {})
            if nearest := next((at for at in (root, *root.parents) if str(at) in chosen), None):
                env.setdefault("RUSTUP_TOOLCHAIN", chosen[str(nearest)])
        # Another language's tests may look in `target` for what their set-up built.
        if re.search(r"\bcargo\b", command) or _builds_elsewhere(env, root):
            env.setdefault(_BUILT_IN[0], "")  # which `enter` fills in
        return command

    def enter(self, env: dict[str, str], built: Path) -> None:
        if _BUILT_IN[0] in env:
            env |= dict.fromkeys(_BUILT_IN, str(built / "cargo"))


def _builds_elsewhere(env: dict[str, str], root: Path) -> bool:
    folders = (root / ".cargo", Path(env.get("CARGO_HOME", root)))
    configs = (read_table(at / name) for at in folders for name in ("config.toml", "config"))
    return any(name in env for name in (*_BUILT_IN, "CARGO_BUILD_TARGET_DIR")) or any(
        value_at(config, "build", key) for config in configs for key in ("target-dir", "build-dir")
    )
