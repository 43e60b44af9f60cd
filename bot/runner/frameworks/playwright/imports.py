"""Whether a file's `test` is Playwright's, perhaps by way of the project's own fixtures."""

import posixpath
import re
from collections.abc import Iterator

from flakewarden.bot.runner.frameworks.base import Project

_PACKAGE = re.compile(r"@playwright/(?:test|experimental-ct-\w+)|playwright/test")
_FROM = r"""["']([^"'\n]+)["']"""
_IMPORTS = (
    re.compile(rf"\b(?:import|export)\s+(?!type\b)([\w$\s,{{}}*]{{1,500}}?)\s*\bfrom\s*{_FROM}"),
    re.compile(rf"\b(?:const|let|var)\s+([\w$\s,{{}}:]{{1,500}}?)\s*=\s*require\(\s*{_FROM}"),
)
# A test of another framework may take `expect` or a browser from Playwright, but none of these.
_TEST = re.compile(r"\b(?:test|it|base)\b|[a-z]Test\b|\bmergeTests\b")
_ENDINGS = [f"{index}.{kind}" for index in ("", "/index") for kind in ("ts", "js", "tsx", "jsx")]
_ENDINGS += [".mts", ".mjs", ".cts", ".cjs"]
_MOST_FILES = 50


def takes_test_from_playwright(project: Project, file: str) -> bool:
    files = [file]
    for path in files:
        for names, module in _imports(project.text(path)):
            # Fixtures often take the whole module, or pass all of it on.
            is_whole = path != file and "{" not in names
            if not (_TEST.search(names) or is_whole):
                continue
            if _PACKAGE.fullmatch(module):
                return True
            found = (one for one in _resolved(project, path, module) if one not in files)
            files += list(found)[: _MOST_FILES - len(files)]
    return False


def _imports(source: str) -> Iterator[tuple[str, str]]:
    for shape in _IMPORTS:
        yield from shape.findall(source)


def _resolved(project: Project, importer: str, module: str) -> list[str]:
    """The files that an import may mean. An alias such as @e2e/fixtures is told by its end."""
    stem = re.sub(r"\.[cm]?[jt]sx?$", "", module)
    if module.startswith("."):
        stem = posixpath.normpath(posixpath.join(posixpath.dirname(importer), stem))
        return [stem + ending for ending in _ENDINGS if stem + ending in project.files]
    if not module.startswith(("@", "~", "#")) and "/" not in module:
        return []
    tail = stem.partition("/")[2] or stem[1:]
    endings = tuple(f"/{tail}{ending}" for ending in _ENDINGS)
    return sorted(path for path in project.files if f"/{path}".endswith(endings))
