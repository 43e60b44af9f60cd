"""How Go is told which tests to run."""

import re
from collections.abc import Iterator
from functools import partial

from flakewarden.checks.review.outline import Outline, may_define
from flakewarden.checks.review.selection.arguments import Arguments
from flakewarden.checks.review.selection.model import (
    Family,
    Filter,
    Reach,
    Selection,
    Target,
    only,
    without,
)
from flakewarden.checks.review.selection.patterns import holds, search, under

_FAMILIES = (Family.GO,)
_CONSTRAINT = re.compile(r"^//go:build (.+)|^package\b", re.MULTILINE)
# The tags that are set with no `-tags`, on the machines that CI has.
_BUILDS = [
    {*platform.split(), "gc", "cgo", race}
    for platform in ("linux unix amd64", "darwin unix arm64", "windows amd64")
    for race in ("", "race")
]


def of_command(arguments: Arguments) -> Selection:
    plain = Arguments([re.sub(r"^--?(?:test\.)?", "-", word) for word in arguments.words])
    packages = [word for word in plain.words if word.startswith("./")]
    filters = [
        *without("-skip", plain.values("-skip")[-1:], partial(_fits, whole=True)),
        *only("-run", plain.values("-run")[-1:], partial(_fits, whole=False)),
        *only("", packages, _is_in, by_place=True),
        *only("-tags", plain.values("-tags"), lambda tags, target: True),
    ]
    # A run of benchmarks names no test on purpose.
    return Selection(_FAMILIES, filters, applies=lambda target: not plain.values("-bench"))


def of_code(outline: Outline, text: str) -> Iterator[Selection]:
    found = _CONSTRAINT.search(text)
    if not found or not found[1]:
        return
    line = text.count("\n", 0, found.start()) + 1

    def hides(target: Target) -> bool:
        return may_define(outline.path, target.test) and outline.find(target.test) is not None

    for tags in _BUILDS:
        if holds(found[1], partial(_is_set, tags)) is False:
            yield Selection(_FAMILIES, [Filter("//go:build", hides, line=line)], Reach.SETTING)


def _is_set(tags: set[str], tag: str) -> bool | None:
    return None if tag.startswith(("go1.", "goexperiment.")) else tag in tags


def _is_in(package: str, target: Target) -> bool:
    return under(package.removesuffix("..."), target.id.container)


def _fits(pattern: str, target: Target, *, whole: bool) -> bool | None:
    """A pattern has a part for each level of subtests. To skip, all of its parts have to fit."""
    names = target.id.inner.split("/")
    answers = []
    for levels in (_split(choice, "/") for choice in _split(pattern, "|")):
        found = [search(level, name) for level, name in zip(levels, names, strict=False)]
        is_deeper = whole and len(levels) > len(names)
        answers.append(False if is_deeper or False in found else all(found) or None)
    return True if True in answers else None if None in answers else False


def _split(pattern: str, mark: str) -> list[str]:
    parts, depth = [""], 0
    for token in re.findall(r"\\.|.", pattern):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if token == mark and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return parts
