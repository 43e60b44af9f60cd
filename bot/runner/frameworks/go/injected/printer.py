"""Prints the events of `go test -json` as the same command would have printed without -json."""

import re
import textwrap
from collections.abc import Callable

from .recorder import Event, parent_of

_UPDATE = re.compile(r"=== (?:RUN  |PAUSE|CONT |NAME |ATTR |ARTIFACTS) ")
_RESULT = re.compile(r"( *)--- (PASS|FAIL|SKIP): ")
_LOG = re.compile(r" {4}\S[^:]*\.go:\d+: ")
_BENCHMARK = re.compile(r"Benchmark\S*\n")  # -v names each before its figures
_INDENT = " " * 4


class _Package:
    def __init__(self, *, verbose: bool) -> None:
        self.text: list[str] = []  # ready to be printed
        self.action = ""  # how it ended
        self._verbose = verbose
        # By each running test, what Go keeps until it can print that below the test's result.
        self._kept: dict[str, list[str]] = {}
        self._named = ""  # the test that -v named last
        self._logged = ""  # the last piece of output, if it was part of a log entry

    def add(self, name: str, output: str) -> None:
        logged, self._logged = self._logged, ""
        if _UPDATE.match(output):
            self._kept.setdefault(name, [])
            self._named = name
            self.text += [output] if self._verbose else []
        elif name in self._kept and (result := _RESULT.match(output)):
            self._report(name, output, result[1], result[2])
        elif name in self._kept and (_LOG.match(output) or _goes_on(logged, output)):
            self._logged = output
            self._log(name, output)
        elif self._verbose or not _BENCHMARK.fullmatch(output):
            self.text.append(output)

    def _log(self, name: str, output: str) -> None:
        if not self._verbose:
            self._kept[name].append(output)
            return
        if self._named != name:
            self.text.append(f"=== NAME  {name}\n")
            self._named = name
        self.text.append(output)

    def _report(self, name: str, line: str, margin: str, result: str) -> None:
        block = line + textwrap.indent("".join(self._kept.pop(name)), margin, bool)
        if not self._verbose and result != "FAIL":
            return
        # Before Go 1.20 a subtest's result comes after its parent's, with its margin.
        if not margin and (parent := parent_of(name, self._kept)):
            self._kept[parent].append(textwrap.indent(block, _INDENT, bool))
        else:
            self.text.append(block)
            self._named = self._named if margin else name


def _goes_on(logged: str, output: str) -> bool:
    return bool(logged) and (not logged.endswith("\n") or output.startswith(2 * _INDENT))


class Printer:
    """Without `shows_passes`, a package that passes has one line."""

    def __init__(self, write: Callable[[str], None], *, verbose: bool, shows_passes: bool) -> None:
        self._write, self._verbose, self._shows_passes = write, verbose, verbose or shows_passes
        self._packages: dict[str, _Package] = {}  # in Go's order, which is that of their starts

    def add(self, event: Event) -> None:
        if not (path := event.get("Package")):
            return
        if path not in self._packages:
            self._packages[path] = _Package(verbose=self._verbose)
        package, action, name = self._packages[path], event["Action"], event.get("Test", "")
        if action == "output":
            package.add(name, event["Output"])
        elif action in ("pass", "fail", "skip") and not name:
            package.action = action
            if action != "fail" and not self._shows_passes:
                del package.text[:-1]
        self._print_ready()

    def close(self) -> None:
        for package in self._packages.values():
            if package.action or self._shows_passes:
                self._write("".join(package.text))

    def _print_ready(self) -> None:
        while self._packages:
            path, first = next(iter(self._packages.items()))
            if first.text and (first.action or self._shows_passes):
                self._write("".join(first.text))
                first.text.clear()
            if not first.action:
                return
            del self._packages[path]
