"""Where in the test's code a failure happened."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.signatures import messages
from flakewarden.checks.teeth.languages import instrumenter_for
from flakewarden.checks.teeth.outline import Outline
from flakewarden.checks.teeth.sites import Site

_POSITION = re.compile(r"""(?<![^\s"'(])([^\s"'()]++)(?:", line (\d++))?""")
_LINE = re.compile(r"(.+?\.\w++):(\d++)")
_CHAINED = re.compile(r"During handling of the above exception|The above exception was the direct")

Link = tuple[Site, ...]  # one statement: a step, or the alternatives of a check


@dataclass(frozen=True)
class Trail:
    """The statement of the test that failed, and the one in a helper where that was decided."""

    outer: Link
    inner: Link = ()
    error: str = ""  # the type of what was raised


def positions(text: str, paths: Collection[str]) -> Iterator[tuple[str, int]]:
    """The lines of these files that a text names, in its order."""
    for found in _POSITION.finditer(text):
        with_line = _LINE.match(found[1])
        if not (found[2] or with_line):
            continue
        file, line = with_line.groups() if with_line else found.groups()
        file = "/" + re.sub(r"^(?:\.\.?/)++", "", file.replace("\\", "/")).lstrip("/")
        # From the root of the file system, or from a folder of the repository.
        whole = [path for path in paths if file.endswith(f"/{path}")]
        fits = [max(whole, key=len)] if whole else [p for p in paths if p.endswith(file)]
        if fits and not re.search("-packages/|node_modules/", file):
            yield fits[0], int(line)


def trail_of(failure: Failure, parent: Outline, own: Collection[Site] | None) -> Trail | None:
    """None if the failure names no statement of the test, nor a check in what supports it.

    `own` are the test's sites, if it is known which they are.
    """
    # Of exceptions that caused one another, the last that the test's code had a part in.
    for text in reversed(_CHAINED.split(f"{failure.message}\n{failure.text}")):
        if links := _links(text, parent, own):
            outer, *rest = links
            error = messages.read(failure).type
            if outer[0].kind == "check" and not outer[0].callee:
                return Trail(outer, error=error)
            checks = [link for link in rest if link[0].kind == "check" or link[0].fallback]
            beside = [link for link in rest if link[0].path == outer[0].path]
            return Trail(outer, (checks or beside or [()])[-1], error)
    return None


def _links(text: str, parent: Outline, own: Collection[Site] | None) -> list[Link]:
    """The statements that a stack goes through, from the test inwards."""
    named = list(dict.fromkeys(positions(text, parent.sources)))
    language = instrumenter_for(named[0][0]) if named else None
    named = named if language and language.outermost_first else named[::-1]
    links = [link for path, line in named if (link := _at(parent, path, line))]
    # What comes before is a decorator or a fixture, whose errors a fix is free to handle.
    starts = [at for at, link in enumerate(links) if own is None or link[0] in own]
    starts = starts or [at for at, link in enumerate(links) if link[0].kind == "check"]
    return list(dict.fromkeys(links[starts[0] :])) if starts else []


def _at(parent: Outline, path: str, line: int) -> Link:
    there = [s for s in parent.sources[path].sites if line in s.lines and s.kind != "condition"]
    if not there:
        return ()
    best = min(there, key=lambda site: (len(site.lines), site.kind != "check"))
    return tuple(site for site in there if (site.text, site.lines) == (best.text, best.lines))
