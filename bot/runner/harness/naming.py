"""From a test's name as it was typed to its identity."""

import os
from collections.abc import Collection
from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.target import choose_suite, file_part
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.identity.names import (
    candidates,
    final_part,
    find_test,
    suggestion,
    without_parameters,
)
from flakewarden.checks.repository.git import read_file
from flakewarden.checks.text.documents import shown


def suite_and_test(checkout: Checkout, test: str, suite: str, policy: Policy) -> tuple[str, str]:
    """The suite may be named by itself, stand before the test, or follow from the test's file."""
    if not (test := test.strip()) or not test.isprintable():
        raise BadInput("--test takes one line of text")
    _check_suite(suite, policy)
    prefix, _, rest = test.partition(":")
    if prefix in ([suite] if suite else policy.suites) and rest[:1] not in ("", ":"):
        suite, test = prefix, rest
    test = from_root(checkout, test)
    return suite or choose_suite(test, policy), test


def only_suite(suite: str, policy: Policy) -> str:
    """The one that is meant when no test is named."""
    _check_suite(suite, policy)
    if not suite and len(policy.suites) > 1:
        raise BadInput(f"the policy has the suites {', '.join(policy.suites)}: pass --suite")
    return suite or next(iter(policy.suites), "")


def _check_suite(suite: str, policy: Policy) -> None:
    if suite and policy.suites and suite not in policy.suites:
        raise BadInput(f"the policy has no suite {shown(suite)}, only {', '.join(policy.suites)}")


def from_root(checkout: Checkout, name: str) -> str:
    """A path may be typed from the present folder, from the root, or in full."""
    typed = file_part(name)
    root = checkout.root.resolve()
    for folder in (Path.cwd(), root):
        path = Path(os.path.normpath(folder / typed.replace("\\", "/")))
        if os.path.lexists(path) and path.is_relative_to(root):
            return path.relative_to(root).as_posix() + name.removeprefix(typed)
    return name.removeprefix("./")


def whole_name(query: str, reported: Collection[str]) -> str | None:
    """The reported test that a part of a name means. Raises BadInput if there are several."""
    file = file_part(query)
    tests = [test for test in reported if test != file_part(test)]
    if any(file_part(test) == file for test in reported):
        # In the right file, `test_a` must not turn into `test_a_too`.
        ending = query.removeprefix(file)
        tests = [test for test in tests if without_parameters(test).endswith(ending)]
        named = ending.lstrip(": >") or file
        return find_test(named, map(without_parameters, tests)) if tests else None
    for names in (set(map(without_parameters, tests)), tests):
        if candidates(query, names):
            return find_test(query, names)
    # JUnit's own tools join a class and a name with a dot.
    dotted = "::".join(query.rsplit(".", 1))
    return find_test(dotted, tests) if candidates(dotted, tests) else None


def refuse_misspelt(checkout: Checkout, test: str, fix: str, reported: Collection[str]) -> None:
    """For a test that the parent lacks, though its file ran. The fix may have added it."""
    file, title = file_part(test), final_part(test)
    beside = [one for one in reported if file_part(one) == file != one]
    source = read_file(checkout, fix, file) if beside else None
    if source and title.encode() not in source:
        raise BadInput(f"{file} has no test {shown(title)}{suggestion(test, beside)}")
