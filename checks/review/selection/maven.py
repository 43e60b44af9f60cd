"""How Surefire and Failsafe are told which tests to run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from flakewarden.checks.review.pom import Element
from flakewarden.checks.review.selection.arguments import Arguments
from flakewarden.checks.review.selection.model import (
    Family,
    Filter,
    Reach,
    Selection,
    Target,
    signed,
    without,
)
from flakewarden.checks.review.selection.patterns import glob, holds, search

_FAMILIES = (Family.JVM,)
_PLUGINS = ("maven-surefire-plugin", "maven-failsafe-plugin")
_PROPERTIES = {
    **{"test": "test", "it.test": "test", "excludedGroups": "excludedGroups"},
    **{"surefire.excludes": "exclude", "surefire.includes": "include"},
}


def of_command(arguments: Arguments) -> Selection:
    filters = [
        replace(each, option=f"-D{name}")
        for name, key in _PROPERTIES.items()
        for each in _filters(key, arguments.values(f"-D{name}")[-1:])
    ]
    return Selection(_FAMILIES, filters)


def of_pom(pom: Element) -> Iterator[Selection]:
    for plugin in (each for each in pom.walk() if each.name == "plugin"):
        if any(each.name == "artifactId" and each.text in _PLUGINS for each in plugin.children):
            for owner in (each for each in plugin.walk() if each.name == "configuration"):
                filters = [
                    each
                    for key in dict.fromkeys(_PROPERTIES.values())
                    for each in _filters(key, [e.text for e in owner.walk() if e.name == key])
                ]
                reach = Reach.COMMAND if "profile" in plugin.within else Reach.SETTING
                yield Selection(_FAMILIES, filters, reach, owner.line)


def _filters(key: str, values: Sequence[str]) -> list[Filter]:
    patterns = [each.strip() for value in values for each in value.split(",")]
    if key == "excludedGroups":
        return without(key, patterns, lambda tags, t: holds(tags, (t.labels or ()).__contains__))
    return (without if key == "exclude" else signed)(key, patterns, _fits)


def _fits(pattern: str, target: Target) -> bool | None:
    path = target.id.container.replace(".", "/")
    if regex := re.fullmatch(r"%regex\[([^#]*)\]", pattern):
        return search(f"^(?:{regex[1]})$", f"{path}.class")
    classes, _, methods = pattern.partition("#")
    method = re.split(r"[(\[]", target.id.title)[0]
    if methods and not any(glob(each, method) for each in methods.split("+")):
        return False
    classes = re.sub(r"\.(?:java|class|\*)$", "", classes)
    return glob(classes.replace(".", "/") or "*", path)
