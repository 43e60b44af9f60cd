"""How cargo-nextest and `cargo test` are told which tests to run."""

from collections.abc import Sequence
from functools import partial

from flakewarden.checks.review.selection.arguments import Arguments
from flakewarden.checks.review.selection.model import (
    Family,
    Reach,
    Selection,
    Target,
    only,
    without,
)
from flakewarden.checks.review.selection.patterns import glob, holds, search

_FAMILIES = (Family.RUST,)


def of_command(arguments: Arguments) -> Selection:
    def fits(name: str, target: Target) -> bool:
        return name == target.id.inner if arguments.has("--exact") else name in target.id.inner

    filters = without("--skip", arguments.values("--skip"), fits)
    for flag in ("-E", "--filterset", "--filter-expr"):
        filters += only(flag, arguments.values(flag), _is_in)
    return Selection(_FAMILIES, filters)


def of_profile(name: str, default_filter: Sequence[str]) -> Selection:
    reach = Reach.SETTING if name in ("default", "ci") else Reach.COMMAND
    return Selection(_FAMILIES, only("default-filter", default_filter, _is_in), reach)


def _is_in(filterset: str, target: Target) -> bool | None:
    return holds(filterset, partial(_predicate, target))


def _predicate(target: Target, word: str) -> bool | None:
    name, _, matcher = word.removesuffix(")").partition("(")
    if name == "package":
        return _matches(matcher, target.id.container, "#")
    if name != "test":
        return {"all": True, "none": False}.get(name)
    # A name starts with its binary's id, which has one part or two.
    whole, inner = (target.id._replace(path=target.id.path[n:]).inner for n in (0, 1))
    return _matches(matcher, whole, "~") or _matches(matcher, inner, "~")


def _matches(matcher: str, text: str, default: str) -> bool | None:
    kind, pattern = (
        (matcher[0], matcher[1:]) if matcher[:1] in tuple("=~#/") else (default, matcher)
    )
    if kind == "/":
        return search(pattern.removesuffix("/"), text)
    return (
        glob(pattern, text) if kind == "#" else pattern == text if kind == "=" else pattern in text
    )
