"""Which files are only for people to read, and which tests read them all the same."""

import re
from pathlib import PurePosixPath

_PROSE = {".md", ".markdown", ".rst", ".adoc", ".asciidoc"}
_IN_MANUALS = {".txt", ".mdx", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".pdf"}
_MANUALS = {"doc", "docs", "documentation"}
_NOTICES = {"authors", "changelog", "changes", "contributors", "license", "notice", "readme"}
# Prose in these folders is a program's input, or a test's expected output.
_INPUTS = re.compile(
    r"_*(?:src|lib|tests?|specs?|testdata|data|fixtures|snapshots|templates|prompts|resources)_*"
)
_ABOUT = re.compile(r"(?<![a-z])(?:docs|documentation|doctests?|readme|changelog)(?![a-z])", re.I)
_QUOTED = re.compile(r"""["'`]([\w./*\\-]{1,200})(?=["'`])""")


def is_document(path: str) -> bool:
    file = PurePosixPath(path.lower())
    folders = file.parts[:-1]
    if file.stem in _NOTICES and file.suffix in {"", ".txt", *_PROSE}:
        return True
    if not _MANUALS.isdisjoint(folders):
        return file.suffix in _PROSE | _IN_MANUALS
    return file.suffix in _PROSE and not any(map(_INPUTS.fullmatch, folders))


def is_about_documents(test: str) -> bool:
    return bool(_ABOUT.search(test))


def opens(source: str, path: str) -> bool:
    """Whether a string in the source names this file, its folder or its kind."""
    file = PurePosixPath(path)
    names = {*file.parts, *([file.suffix, f"*{file.suffix}"] if file.suffix else ())}
    return any(names.intersection(re.split(r"[/\\]", text)) for text in _QUOTED.findall(source))
