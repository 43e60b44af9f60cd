"""From files of tests to the suites that run them. A repository may hold several."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.frameworks import FRAMEWORKS, in_words
from flakewarden.bot.runner.frameworks.base import Project
from flakewarden.bot.runner.harness.advice import own_command
from flakewarden.bot.runner.harness.finding import NotDriven, toolchain_of
from flakewarden.bot.runner.harness.target import (
    JUNIT,
    Target,
    find_target,
    may_hold,
    place_of,
    project_at,
)
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.gate.policy.model import Suite
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.review.paths import is_ours


@dataclass(frozen=True)
class FoundSuite:
    """One framework in one folder, with those of the files that it runs."""

    name: str  # the policy's, or empty
    target: Target
    files: tuple[str, ...]


def is_test_file(path: str) -> bool:
    toolchain = toolchain_of(path)
    return bool(toolchain and toolchain.test_file.search(path) and is_ours(path))


def suites_of(
    checkout: Checkout,
    commit: str,
    files: Collection[str] | None,
    names: Iterable[str],
    policy: Policy,
    conditions: Conditions,
) -> list[FoundSuite]:
    """The suites that run these files, or with None every suite. The largest comes first.

    `names` are the policy's suites to choose from; the empty one is whatever can be detected.
    """
    project = project_at(checkout, [commit])
    paths = sorted(filter(is_test_file, project.files) if files is None else files)
    suites = {name: policy.suites.get(name, Suite()) for name in names}
    places: dict[tuple[str, str, str], list[str]] = {}
    for name, suite in suites.items():
        as_it_stands = conditions.command or JUNIT in (suite.command or "")
        if as_it_stands and files is None:
            places[name, "", ""] = []
        for path in paths:
            if not _is_nearest(suite, suites.values(), path):
                continue
            if place := ("", "") if as_it_stands else _place(project, path, suite):
                places.setdefault((name, *place), []).append(path)
    if not places and files is None:
        known = in_words(FRAMEWORKS.values(), "or")
        advice = own_command(next(iter(suites), ""), project.files)
        raise BadInput(f"found no tests that {known} runs. {advice}")
    return [
        FoundSuite(place[0], _target(checkout, commit, place, own, policy, conditions), tuple(own))
        for place, own in sorted(places.items(), key=lambda entry: -len(entry[1]))
        if files is not None or not any(_is_within(place, other) for other in places)
    ]


def _is_nearest(suite: Suite, suites: Iterable[Suite], path: str) -> bool:
    depths = [len(PurePosixPath(one.directory).parts) for one in suites if may_hold(one, path)]
    return may_hold(suite, path) and len(PurePosixPath(suite.directory).parts) == max(depths)


def _place(project: Project, path: str, suite: Suite) -> tuple[str, str] | None:
    try:
        framework, folder = place_of(project, path, suite)
    except NotDriven:
        return None
    is_set = suite.command or "directory" in suite.model_fields_set
    return framework.name, suite.directory if is_set else folder


def _is_within(place: tuple[str, str, str], other: tuple[str, str, str]) -> bool:
    """As an example is, whose project's own suite may well leave it out."""
    is_below = place[2] != other[2] and PurePosixPath(place[2]).is_relative_to(other[2])
    return place[:2] == other[:2] and is_below


def _target(
    checkout: Checkout,
    commit: str,
    place: tuple[str, str, str],
    files: list[str],
    policy: Policy,
    conditions: Conditions,
) -> Target:
    name = place[0]
    if place[1]:
        suite = policy.suites.get(name, Suite())
        found = suite.model_copy(update={"runner": place[1]})
        policy = policy.model_copy(update={"suites": {name: found}})
    target = find_target(checkout, [commit], files[0] if place[1] else "", name, policy, conditions)
    return replace(target, test="", file=None, files=())


def files_of(checkout: Checkout, commit: str, test: str, suite: Target) -> tuple[str, ...]:
    """The files that may hold a test which this suite has run."""
    name = TestId.parse(test)
    if name.file or not suite.framework:
        return (name.file,) if name.file else ()
    return tuple(suite.framework.locate(project_at(checkout, [commit]), name))
