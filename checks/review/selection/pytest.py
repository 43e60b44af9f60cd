"""How pytest is told which tests to run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from posixpath import basename, dirname

from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.review.code import Code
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
from flakewarden.checks.review.selection.patterns import glob, holds, under

_FAMILIES = (Family.PYTHON,)
_DROPS = re.compile(r"skip\w*|xfail|remove|pop|pytest_deselected")


def of_command(arguments: Arguments) -> Selection:
    places = arguments.places("-q", "-v", "-vv", "-x", "-s", "-ra")
    return Selection(_FAMILIES, [*_flags(arguments), *only("", places, _is_in, by_place=True)])


def of_settings(settings: Mapping[str, Sequence[str]]) -> Selection:
    filters = [
        *_flags(Arguments(settings.get("addopts", ()))),
        *without("norecursedirs", settings.get("norecursedirs", ()), _has_folder),
        *only("testpaths", settings.get("testpaths", ()), _fits_glob, by_place=True),
        *only("python_files", settings.get("python_files", ()), _fits_glob),
    ]
    return Selection(_FAMILIES, filters, Reach.SETTING)


def of_code(outline: Outline) -> Iterator[Selection]:
    for code in outline.code:
        if code.kind == "assign" and code.text.rpartition(".")[2] == "__test__":
            yield from _not_a_test(outline, code)
        elif basename(outline.path) == "conftest.py" and (filters := _conftest(outline, code)):
            yield Selection(_FAMILIES, filters, Reach.ALWAYS, code.line)


def _flags(arguments: Arguments) -> list[Filter]:
    return [
        *without("--deselect", arguments.values("--deselect"), _starts),
        *without("--ignore", arguments.values("--ignore"), _is_in),
        *without("--ignore-glob", arguments.values("--ignore-glob"), _fits_glob),
        *only("-k", arguments.values("-k")[-1:], _has_keywords),
        *only("-m", arguments.values("-m")[-1:], _has_markers),
    ]


def _starts(prefix: str, target: Target) -> bool:
    whole = f"/{target.id._replace(container=target.path)}"
    return f"/{prefix.removeprefix('./')}" in whole


def _is_in(place: str, target: Target) -> bool:
    return _starts(place, target) if TestId.parse(place).path else under(place, target.path)


def _fits_glob(pattern: str, target: Target) -> bool | None:
    return pattern == "." or glob(
        pattern, f"/{target.path}", deep="/" in pattern or pattern[0] == "*"
    )


def _has_folder(pattern: str, target: Target) -> bool | None:
    return glob(pattern, dirname(target.path)) if "/" in target.path else False


def _has_keywords(expression: str, target: Target) -> bool | None:
    names = f"{target.path}/{target.id.inner}".lower()

    def has(word: str) -> bool:
        return word.lower() in names or any(word.lower() in x.lower() for x in target.labels or ())

    return holds(expression, has)


def _has_markers(expression: str, target: Target) -> bool | None:
    # A hook or a plugin may add a marker, so only one that is written down is sure.
    return holds(expression, lambda word: word in (target.labels or ()) or None)


def _not_a_test(outline: Outline, code: Code) -> Iterator[Selection]:
    scope = (*outline.scope_of(code), *code.text.split(".")[:-1])

    def hides(target: Target) -> bool:
        found = outline.find(target.test) if may_define(outline.path, target.test) else None
        return found is not None and found.scope[: len(scope)] == scope

    if code.parts[0].text in ("False", "None", "0.0") and not outline.in_case(code):
        yield Selection(_FAMILIES, [Filter("__test__ = False", hides)], Reach.ALWAYS, code.line)


def _conftest(outline: Outline, code: Code) -> list[Filter]:
    name = code.name.partition(".")[0] if code.kind == "call" else code.text
    folder = dirname(outline.path)
    if code.kind == "function" and name in (
        "pytest_ignore_collect",
        "pytest_collection_modifyitems",
    ):
        return _hook(outline, code)
    if code.kind not in ("assign", "update", "call") or code.last_name == "remove":
        return []
    if name not in ("collect_ignore", "collect_ignore_glob"):
        return []
    places = [f"{folder}/{text}".lstrip("/") for text in _strings(outline, code)]
    return without(name, places, _fits_glob if name.endswith("glob") else _is_in)


def _hook(outline: Outline, hook: Code) -> list[Filter]:
    """A hook that drops tests, and names the test or its file."""
    drops = hook.text == "pytest_ignore_collect" or any(
        _DROPS.fullmatch(each.last_name)
        or (each.kind == "list_comprehension" and _is_only_one(each))
        for each in hook.walk()
    )
    filters = without(hook.text, _strings(outline, hook) if drops else [], _names)
    return [replace(each, line=hook.line) for each in filters]


def _is_only_one(comprehension: Code) -> bool:
    """Whether it is all that is left of the items. Two that are joined only change their order."""
    parent = comprehension.parent
    return parent is not None and (parent.kind, parent.text) == ("update", "")


def _names(text: str, target: Target) -> bool:
    if TestId.parse(text).path:
        return _starts(text, target)
    is_file = text.endswith(".py") and under(text, target.path)
    return is_file or text in (*target.id.path, target.id.title + target.id.case)


def _strings(outline: Outline, code: Code) -> list[str]:
    inside = (
        each for part in code.walk() for each in outline.resolved(part).walk() if not part.parts
    )
    return [each.text for each in inside if each.kind == "string"]
