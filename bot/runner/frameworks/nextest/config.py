"""nextest's configuration: what a run takes from it, and the copy that the harness runs with."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any, TypeVar

from flakewarden.bot.runner.checkout import text_of
from flakewarden.bot.runner.frameworks.nextest.arguments import Arguments
from flakewarden.checks.reports.dialects.cargo import MANIFEST, table_of, value_at

_Folder = TypeVar("_Folder", bound=PurePath)


def read_table(file: Path) -> dict[str, Any]:
    return table_of(text_of(file))


def workspace_of(folder: _Folder, read: Callable[[_Folder], dict[str, Any]]) -> _Folder | None:
    """The root of the workspace that Cargo works on in this folder."""
    manifests = [(at, table) for at in (folder, *folder.parents) if (table := read(at / MANIFEST))]
    if not manifests:
        return None
    package, manifest = manifests[0]
    if isinstance(stated := value_at(manifest, "package", "workspace"), str):
        return type(folder)(os.path.normpath(package / stated))
    for at, table in manifests:
        excluded = value_at(table, "workspace", "exclude") or ()
        if "workspace" in table and not any(package.is_relative_to(at / one) for one in excluded):
            return at
    return package


class Config:
    """The files that configure one command, as nextest lays them over each other."""

    def __init__(self, arguments: Arguments, folder: Path, env: Mapping[str, str]) -> None:
        start = (folder / (arguments.last("--manifest-path") or MANIFEST)).resolve().parent
        if remapped := arguments.last("--workspace-remap"):
            start = folder / remapped
        self._workspace = workspace_of(start, read_table) or start
        named = arguments.last("--config-file")
        self.own = read_table(folder / named if named else self._workspace / ".config/nextest.toml")
        tools = (Path(one.partition(":")[2]) for one in arguments.values("--tool-config-file"))
        self._layers = [self.own, *map(read_table, tools)]
        env = {**env, **dict(word.partition("=")[::2] for word in arguments.start)}  # after `env`
        usual = "default-miri" if "miri" in arguments.start else "default"
        self._profile = arguments.last("--profile") or env.get("NEXTEST_PROFILE") or usual

    def _first(self, *keys: str) -> Any:
        values = (value_at(layer, *keys) for layer in self._layers)
        return next((value for value in values if value is not None), None)

    def _profiles(self) -> Iterator[str]:
        seen, name = set(), self._profile
        while isinstance(name, str) and name not in seen:
            yield name
            seen.add(name)
            name = self._first("profile", name, "inherits")
        yield "default"

    def setting(self, *keys: str) -> Any:
        values = (self._first("profile", name, *keys) for name in self._profiles())
        return next((value for value in values if value is not None), None)

    @property
    def report(self) -> Path | None:
        """Where the project has its JUnit file written."""
        store = self._workspace / str(self._first("store", "dir") or "target/nextest")
        path = self.setting("junit", "path")
        return store / self._profile / str(path) if path else None


def reporting_to(config: Mapping[str, Any], junit: Path) -> dict[str, Any]:
    """The same configuration, but that every profile writes this JUnit file."""
    profiles = {"default": {}} | config.get("profile", {})
    return {
        **config,
        "profile": {
            name: profile | {"junit": profile.get("junit", {}) | {"path": str(junit)}}
            for name, profile in profiles.items()
        },
    }


def write_table(file: Path, table: Mapping[str, Any]) -> None:
    lines = (f"{_toml(key)} = {_toml(value)}\n" for key, value in table.items())
    file.write_text("".join(lines), encoding="utf-8")


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_toml(key)} = {_toml(one)}' for key, one in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)
