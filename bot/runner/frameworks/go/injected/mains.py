"""Finds a TestMain that fails beside a failing test, for which Go hides its exit code."""

import re
import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path

from .arguments import Invocation, without

_TEST_MAIN = re.compile(rb"^func TestMain\(", re.MULTILINE)
_OF_FILES = "command-line-arguments"  # the package of a command that names files
_HAS_SKIP = 20  # the first Go 1.N with -skip


def failing_main(
    invocation: Invocation, failing: Mapping[str, set[str]], dropped: Collection[str], minor: int
) -> bytes | None:
    """The output of a package that has a TestMain, and fails again without its failing tests."""
    *go, _ = invocation.program if invocation.gotestsum is None else ["go", "test"]
    flags = [*without(invocation.flags, dropped), ("count", "1")]
    for package, tests in failing.items():
        named = invocation.packages if package == _OF_FILES else [package]
        listed = _run([*go, "list", "-e", "-f", "{{.Dir}}", *named])
        folder = Path(listed.stdout.decode(errors="replace").strip())
        sources = (file.read_bytes() for file in folder.glob("*_test.go"))
        if folder.is_absolute() and folder.is_dir() and not any(map(_TEST_MAIN.search, sources)):
            continue
        skipped = filter(None, [*(f"^{test}$" for test in sorted(tests)), dict(flags).get("skip")])
        choice = ("skip", "|".join(skipped)) if minor >= _HAS_SKIP else ("run", "^$")
        if (again := _run(invocation.as_go_test([*flags, choice], named))).returncode:
            return again.stdout
    return None


def _run(words: list[str]) -> "subprocess.CompletedProcess[bytes]":
    return subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
