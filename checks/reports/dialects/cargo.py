"""From a Rust test's binary and module path to its file, by Cargo's and Rust's conventions."""

import posixpath
import re
from functools import cache, cached_property
from typing import Any

from flakewarden.checks.identity.ids import Notation
from flakewarden.checks.reports.paths import Paths

MANIFEST = "Cargo.toml"
_FOLDERS = {"bin": "src/bin", "test": "tests", "bench": "benches", "example": "examples"}
_MODULE = re.compile(
    r'^[ \t]*+(?>#\[path *= *"(?P<path>[^"\n]++)"\]\s*+|#\[[^\]\n]*+\]\s*+){0,20}+'
    r"(?:pub(?:\([^)\n]*+\))? ++)?mod ++(?:r#)?(?P<name>\w++)\s*+(?P<end>[;{])",
    re.MULTILINE,
)


def table_of(text: str) -> dict[str, Any]:
    """A TOML file's values. Cargo or nextest has the say about one that does not parse."""
    import tomli

    try:
        return tomli.loads(text)
    except (ValueError, RecursionError):
        return {}


def value_at(table: object, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


class Crates:
    """The Cargo packages of a repository."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._modules, self._root = cache(self._modules_in), cache(self._root_of)

    def file(self, binary: str, test: str) -> str | None:
        """`binary` is nextest's id: `package`, `package::test` or `package::bin/name`."""
        if not (file := self._root(binary)):
            return None
        # Where the files of the present module's children are, and what a #[path] starts from.
        children = beside = posixpath.dirname(file)
        for name in test.replace("r#", "").split(Notation.COLONS)[:-1]:
            declared = self._modules(file).get(name)
            children = posixpath.join(children, name)
            if declared and declared["path"] and declared["end"] == ";":
                found = self._first(posixpath.join(beside, declared["path"]))
                children = posixpath.dirname(found or children)
            elif declared and declared["end"] == "{":
                found = None
            else:  # a macro may declare it
                found = self._first(f"{children}.rs", f"{children}/mod.rs")
            file, beside = (found, posixpath.dirname(found)) if found else (file, children)
        return file

    def _root_of(self, binary: str) -> str | None:
        package, _, target = binary.partition(Notation.COLONS)
        kind, _, name = target.rpartition("/")
        for folder, manifest in self._packages.get(package, ()):
            usual = _roots(manifest, kind or "test", name) if target else _library(manifest)
            if found := self._first(*(posixpath.join(folder, path) for path in usual)):
                return found
        return None

    def _first(self, *candidates: str) -> str | None:
        paths = map(posixpath.normpath, candidates)
        return next((at for at in paths if at in self._paths.named(posixpath.basename(at))), None)

    def _modules_in(self, file: str) -> dict[str, re.Match[str]]:
        return {found["name"]: found for found in _MODULE.finditer(self._paths.read(file))}

    @cached_property
    def _packages(self) -> dict[str, list[tuple[str, dict[str, Any]]]]:
        """The folders and manifests of each name. Those nearer the root come first."""
        found: dict[str, list[tuple[str, dict[str, Any]]]] = {}
        for path in sorted(self._paths.named(MANIFEST), key=lambda path: (path.count("/"), path)):
            manifest = table_of(self._paths.read(path))
            if isinstance(name := value_at(manifest, "package", "name"), str):
                found.setdefault(name, []).append((posixpath.dirname(path), manifest))
        return found


def _library(manifest: dict[str, Any]) -> list[str]:
    return [str(value_at(manifest, "lib", "path") or "src/lib.rs")]


def _roots(manifest: dict[str, Any], kind: str, name: str) -> list[str]:
    """Where the first file of a target may be."""
    targets = manifest[kind] if isinstance(manifest.get(kind), list) else []
    stated = (value_at(one, "path") for one in targets if value_at(one, "name") == name)
    stem = f"{_FOLDERS.get(kind, kind)}/{name}"
    main = ["src/main.rs"] if kind == "bin" else []
    return [*map(str, filter(None, stated)), f"{stem}.rs", f"{stem}/main.rs", *main]
