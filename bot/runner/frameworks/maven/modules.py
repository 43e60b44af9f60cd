"""The modules of a Maven build, and the reports that they hold."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path, PurePosixPath

POM = "pom.xml"
_MODULE = re.compile(r"<!--.*?-->|<(?:module|subproject)>\s*([^<]*?)\s*</", re.DOTALL)
_HOLD_NO_MODULE = frozenset({"target", "node_modules", "src"})


def pom_in(folder: str) -> str:
    return posixpath.normpath(f"{folder}/{POM}")


def module_of(file: str, tracked: Collection[str]) -> str | None:
    """The nearest folder above a file that has a pom."""
    return next((str(at) for at in PurePosixPath(file).parents if pom_in(str(at)) in tracked), None)


def is_module(folder: str, read: Callable[[str], bytes]) -> bool:
    """Whether a pom above this folder builds it along with others."""
    own = {posixpath.normpath(folder), pom_in(folder)}
    return any(
        posixpath.normpath(f"{above}/{module}") in own
        for above in PurePosixPath(folder).parents
        for module in _MODULE.findall(read(pom_in(str(above))).decode(errors="replace"))
        if module
    )


def has_pom_nearby(folder: Path) -> bool:
    """Whether a script that starts here is likely to start Maven. Every script is asked about."""
    above = (at / POM for at in (folder, *folder.parents))
    below = (Path(entry, POM) for entry in os.scandir(folder) if entry.is_dir())
    return any(map(os.path.exists, (*above, *below)))


def reports_below(root: Path) -> Iterator[Path]:
    for folder, below, files in os.walk(root):
        below[:] = sorted(one for one in below if one[0] != "." and one not in _HOLD_NO_MODULE)
        if POM in files:
            yield from sorted(Path(folder).glob("target/*-reports/TEST-*.xml"))
