"""The modules of a Maven build, and the reports that they hold."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from pathlib import Path, PurePosixPath

POM = "pom.xml"
_MODULE = re.compile(r"<!--.*?-->|<(?:module|subproject)>\s*([^<]*?)\s*</", re.DOTALL)
_HOLD_NO_MODULE = frozenset({"target", "node_modules", "src"})


def pom_in(folder: str) -> str:
    return posixpath.normpath(f"{folder}/{POM}")


def module_of(file: str, tracked: Collection[str]) -> str | None:
    """The nearest folder above a file that has a pom."""
    return next((str(at) for at in PurePosixPath(file).parents if pom_in(str(at)) in tracked), None)


def is_module(folder: str, read: Callable[[str], str]) -> bool:
    """Whether a pom above this folder builds it along with others."""
    own = {posixpath.normpath(folder), pom_in(folder)}
    return any(
        posixpath.normpath(f"{above}/{module}") in own
        for above in PurePosixPath(folder).parents
        for module in _MODULE.findall(read(pom_in(str(above))))
        if module
    )


def has_pom_nearby(folder: Path) -> bool:
    """Whether a script that starts here is likely to start Maven. Every script is asked about."""
    below = _folders_in(folder)
    near = chain([folder], folder.parents, below, chain.from_iterable(map(_folders_in, below)))
    return any(os.path.exists(at / POM) for at in near)  # noqa: PTH110 (Path's can raise)


def _folders_in(folder: Path) -> list[Path]:
    _, names, _ = next(os.walk(folder), ("", [], []))
    return [folder / name for name in filter(_may_hold_modules, names)]


def _may_hold_modules(name: str) -> bool:
    return name[0] != "." and name not in _HOLD_NO_MODULE


def reports_below(root: Path) -> Iterator[Path]:
    for folder, below, files in os.walk(root):
        below[:] = sorted(filter(_may_hold_modules, below))
        if POM in files:
            yield from sorted(Path(folder).glob("target/*-reports/TEST-*.xml"))
