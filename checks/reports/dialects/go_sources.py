"""From the name of a Go package or test to its folder and its file."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

TEST_NAME = re.compile(r"(?:Test|Example|Fuzz|Benchmark)\w*(?:/|$)")

_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
_FUNCTION = re.compile(r"^func (\([^)]*\) )?((?:Test|Example|Fuzz|Benchmark)\w*)\(", re.MULTILINE)
_EXTERNAL = re.compile(r"^package \w+_test\b", re.MULTILINE)
_WRITES_TO_LOG = re.compile(r"\s*\w+(?:\.T\(\))?\.Logf?\(")


class Sources:
    """A repository's Go files. Folders are from its root, which is the empty one."""

    def __init__(self, files: Callable[[], Iterable[str]], read: Callable[[str], str]) -> None:
        self._files, self._read = files, read
        self._functions: dict[str, dict[tuple[bool, str], list[str]]] = {}

    @cached_property
    def _listing(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(p for p in self._files() if p.endswith(("_test.go", "go.mod"))):
            found[posixpath.dirname(path)].append(path)
        return dict(found)

    @cached_property
    def _packages(self) -> dict[str, str]:
        """The folder of each package that has tests. Of two with one path, the outer counts."""
        folders = sorted(filter(self.test_files, self._listing), key=len, reverse=True)
        return {self.package(folder): folder for folder in folders}

    @cached_property
    def _modules(self) -> dict[str, str]:
        paths = (path for paths in self._listing.values() for path in paths)
        declared = (path for path in paths if posixpath.basename(path) == "go.mod")
        found = ((path, _MODULE.search(self._read(path))) for path in declared)
        return {posixpath.dirname(path): module[1] for path, module in found if module}

    def module_folder(self, folder: str) -> str | None:
        while folder and folder not in self._modules:
            folder = posixpath.dirname(folder)
        return folder if folder in self._modules else None

    def package(self, folder: str) -> str:
        if (root := self.module_folder(folder)) is None:
            return folder
        return posixpath.join(self._modules[root], folder.removeprefix(root).lstrip("/")).strip("/")

    def folder(self, package: str) -> str | None:
        """That of an import path, or of the one package whose path ends so."""
        if package in self._packages:
            return self._packages[package]
        found = [at for path, at in self._packages.items() if path.endswith(f"/{package}")]
        if not found and package == "." and self.test_files(""):  # gotestsum's name for the root
            return ""
        return found[0] if len(found) == 1 else None

    def test_files(self, folder: str) -> list[str]:
        return [path for path in self._listing.get(folder, ()) if path.endswith("_test.go")]

    def tests(self, folder: str) -> dict[str, list[str]]:
        """The files that declare each top-level test. Build constraints allow several."""
        declared = self._declared(folder).items()
        return {name: files for (is_method, name), files in declared if not is_method}

    def files_of(self, folder: str, test: str) -> list[str]:
        """Those that declare a test. A testify suite runs each of its methods as a subtest."""
        (root, *below), declared = test.split("/"), self._declared(folder)
        own, methods = declared.get((False, root), []), declared.get((True, "".join(below[:1])), [])
        return methods if own and len(methods) == 1 else own

    def line_of(self, file: str, test: str) -> int | None:
        text, parts = self._read(file), test.split("/")[:2]
        starts = {found[2]: found.start() for found in _FUNCTION.finditer(text)}
        start = next((starts[part] for part in reversed(parts) if part in starts), None)
        return None if start is None else text.count("\n", 0, start) + 1

    def is_shared(self, folder: str, test: str) -> bool:
        """Whether the package and its external tests both have a test of this name."""
        files = self._declared(folder).get((False, test.partition("/")[0]), [])
        return len(files) > 1 and len({not _EXTERNAL.search(self._read(f)) for f in files}) > 1

    def only_logs(self, folder: str, file: str, line: int) -> bool:
        """Whether this line calls `t.Log`, whose output reads just like that of `t.Error`."""
        lines = self._read(posixpath.join(folder, posixpath.basename(file))).split("\n")
        return bool(_WRITES_TO_LOG.match("".join(lines[line - 1 : line])))

    def _declared(self, folder: str) -> dict[tuple[bool, str], list[str]]:
        if folder not in self._functions:
            found = self._functions[folder] = {}
            for file in self.test_files(folder):
                for receiver, name in _FUNCTION.findall(self._read(file)):
                    found.setdefault((bool(receiver), name), []).append(file)
        return self._functions[folder]
