"""The shell commands that build a side's tests once, and run them as the harness asks."""

import json
import os
import posixpath
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from flakewarden.bot.runner.frameworks.base import Launch, Side
from flakewarden.bot.runner.frameworks.go.injected.arguments import (
    BENCHMARK,
    FOR_BINARY,
    Flags,
    read_invocation,
    without,
)
from flakewarden.bot.runner.frameworks.go.injected.relay import NOT_STEERED, STEERING
from flakewarden.bot.runner.frameworks.go.relaying import RELAY_IN_SHELL, start_of
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import TestId, is_outside
from flakewarden.checks.identity.noise import as_pattern
from flakewarden.checks.reports.dialects.go_sources import Sources

_ORDER = Path(__file__).resolve().parent / "injected" / "order.go.txt"
_QUOTED = re.compile(r"'[^']*'|\"[^\"$`]*\"")
_NEEDS_A_SHELL = re.compile(r"[\n;&|<>$`(*?~#]")
_PACKAGE_CLAUSE = re.compile(r"^package\s+(\w+)", re.MULTILINE)


class Steering:
    """Of one side. A command that needs a shell is run whole, with the relay on its PATH."""

    def __init__(self, side: Side, stand_ins: Path) -> None:
        self._side, self._stand_ins = side, stand_ins
        self._sources = Sources(lambda: side.tracked, side.text)
        is_plain = not _NEEDS_A_SHELL.search(_QUOTED.sub("", side.command.strip()))
        try:
            words = shlex.split(side.command) if is_plain else []
        except ValueError:
            words = []
        at = start_of(words)
        self._invocation = None if at is None else read_invocation(words[at:])
        self._before, self._words = ["env", *words[:at]], words[at:]
        self._has_overlay = bool(self._invocation and "overlay" in dict(self._invocation.flags))
        self._overlay, self._converter = side.built / "overlay.json", side.built / "test2json"

    @cached_property
    def _folders(self) -> list[str]:
        """Those of the packages that may hold the test."""
        files = (file for file in self._side.test_files if (self._side.root / file).exists())
        return list(dict.fromkeys(map(posixpath.dirname, files)))

    def build(self) -> str | None:
        self._write_overlay()
        if not (invocation := self._invocation) or not self._folders:
            return None
        flags = without(invocation.flags, FOR_BINARY | NOT_STEERED)
        flags = [("overlay", str(self._overlay)), *flags, ("vet", "off"), ("c", "true")]
        steps = []
        for folder in self._folders:
            own = [*flags, ("o", str(self._binary(folder)))]
            words = invocation._replace(rest=[]).as_go_test(own, [str(self._side.root / folder)])
            steps.append(f"({self._enter(folder)}{shlex.join([*self._before, *words])})")
        # Since Go 1.25 it is built on demand, and `go tool` takes longer to start than most tests.
        go = shlex.join([*self._before, invocation.as_go_test([], [])[0]])
        converter = shlex.quote(str(self._converter))
        steps.append(f'{self._enter(self._folders[0])}cp "$({go} tool -n test2json)" {converter}')
        return " && ".join([*steps, f"{go} env GOVERSION >{converter}.version"])

    def command_line(self, launch: Launch) -> str:
        flags = [("count", "2" if launch.twice else "1"), ("failfast", "false")]
        if launch.order_seed is not None:
            flags.append(("shuffle", str(launch.order_seed)))
        elif launch.one_process:
            flags.append(("shuffle", "off"))
        test = TestId.parse(launch.test)
        if test.inner.startswith(BENCHMARK):
            flags.append(("bench", _pattern([test.inner])))
        folder = self._sources.folder(test.container) if test.path else None
        if launch.in_suite and not (launch.one_process and folder is not None):
            packages = self._suite(folder)
            return self._run({"flags": flags, "packages": packages})
        if not launch.test:
            return self._run_chosen(launch.after, flags)
        if folder is None:
            steps = [self._run_part_of_name(one, flags) for one in self._folders]
            return "\n".join(steps or [self._run({"flags": [*flags, ("run", "^$")]})])
        first: dict[str | None, list[str]] = {}
        for name in map(TestId.parse, launch.after):
            first.setdefault(self._folder_of(name), []).append(_inner(name))
        names = [*first.pop(folder, ()), _inner(test)]
        steps = [
            self._run_package(other, [("count", "1"), ("run", _pattern(tests))])
            for other, tests in first.items()
            if other is not None  # the fix may have deleted it
        ]
        if not launch.in_suite:
            flags.append(("run", _pattern(names)))
        is_ordered = launch.after or (launch.in_suite and launch.order_seed is None)
        order = self._order(names) if is_ordered else ""
        # What fails outside the tests may be vet, which only `go test` runs.
        run = self._run_go_test if is_outside(launch.test) else self._run_package
        return "\n".join([*steps, order + run(folder, flags)])

    def _run_chosen(self, tests: Sequence[str], flags: Flags) -> str:
        """These tests in their order, or with none, the packages of the side's files."""
        chosen: dict[str | None, list[str]] = {} if tests else {one: [""] for one in self._folders}
        for name in map(TestId.parse, tests):
            chosen.setdefault(self._folder_of(name), []).append(_inner(name))
        return "\n".join(
            self._order(names) + self._run_package(folder, [*flags, ("run", _pattern(names))])
            for folder, names in chosen.items()
            if folder is not None
        )

    def _folder_of(self, name: TestId) -> str | None:
        if name.container in self._side.tracked:
            raise BadInput(f"`after` takes Go's tests or packages, and {name} is a file")
        return self._sources.folder(name.container)

    def _order(self, names: Sequence[str]) -> str:
        if self._has_overlay:
            raise BadInput("Go's tests cannot be put in order by a command with its own -overlay")
        roots = " ".join(name.partition("/")[0] for name in names)
        return f"export FLAKEWARDEN_GO_ORDER={shlex.quote(roots)}\n"

    def _run_part_of_name(self, folder: str, flags: Flags) -> str:
        files = self._side.test_files
        tests = [name for name, own in self._sources.tests(folder).items() if {*own} & {*files}]
        return self._run_package(folder, [*flags, ("run", _pattern(tests))])

    def _run_go_test(self, folder: str, flags: Flags) -> str:
        if not self._invocation:
            return f"({self._run({'flags': flags})})"
        steering = {"flags": flags, "packages": [str(self._side.root / folder)]}
        return f"({self._enter(folder)}{self._run(steering)})"

    def _run_package(self, folder: str, flags: Flags) -> str:
        if not (binary := self._binary(folder)).exists():
            ordering = [] if self._has_overlay else [("overlay", str(self._overlay))]
            return self._run_go_test(folder, [*flags, *ordering, ("vet", "off")])
        built = {
            "binary": str(binary),
            "converter": str(self._converter),
            "version": self._converter.with_suffix(".version").read_text(),
        }
        path, package = str(self._side.root / folder), self._sources.package(folder)
        return self._run({"flags": flags, "folder": path, "package": package, **built})

    def _run(self, steering: Mapping[str, object]) -> str:
        export = f"export {STEERING}={shlex.quote(json.dumps(steering))}"
        if self._invocation:
            return (
                f"{export}; {shlex.join(self._before)} {RELAY_IN_SHELL} {shlex.join(self._words)}"
            )
        path = shlex.quote(f"{self._stand_ins}{os.pathsep}")
        return f'{export} PATH={path}"$PATH"; {self._side.command}\n'

    def _suite(self, folder: str | None) -> list[str]:
        """The command's packages, which may have left the test's own to be added."""
        if not self._invocation:
            return []
        own = [] if folder is None or self._enter(folder) else [str(self._side.root / folder)]
        return [*(self._invocation.packages or ["."]), *own]

    def _enter(self, folder: str) -> str:
        """Goes to the package's module, unless the command starts in it."""
        here = self._side.folder.relative_to(self._side.root).as_posix()
        module = self._sources.module_folder(folder)
        if module is None or module == self._sources.module_folder(here.removesuffix(".")):
            return ""
        return f"cd {shlex.quote(str(self._side.root / module))} && "

    def _binary(self, folder: str) -> Path:
        # Tests tell that they are tests by a name that ends in .test.
        own = self._side.built / sha256(folder.encode()).hexdigest()[:12]
        return own / f"{posixpath.basename(self._sources.package(folder))}.test"

    def _write_overlay(self) -> None:
        added = {}
        every = (file for file in self._side.tracked if file.endswith("_test.go"))
        for file in self._side.test_files or sorted(every):
            if clause := _PACKAGE_CLAUSE.search(self._side.text(file)):
                folder = posixpath.dirname(file)
                source = self._binary(folder).with_name("order.go")
                source.parent.mkdir(exist_ok=True)
                # An external test package, so that no name of ours meets one of the code's.
                name = clause[1].removesuffix("_test")
                source.write_text(_ORDER.read_text().replace("PACKAGE", f"{name}_test"))
                added[str(self._side.root / folder / "flakewarden_order_test.go")] = str(source)
        self._overlay.write_text(json.dumps({"Replace": added}))


def _inner(name: TestId) -> str:
    """The name within its package. Empty if all of the package is meant."""
    return "" if is_outside(str(name)) else name.inner


def _pattern(names: Iterable[str]) -> str:
    """For -run, which matches each part of a name between slashes by itself."""
    wanted = dict.fromkeys(names)
    if "" in wanted:
        return ""
    # Go goes by the first of these that fits, so a whole test comes in place of its subtests.
    kept = (name for name in wanted if "/" not in name or name.partition("/")[0] not in wanted)
    paths = ("/".join(f"^{as_pattern(part)}$" for part in name.split("/")) for name in kept)
    return "|".join(paths) or "^$"
