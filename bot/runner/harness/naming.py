"""From a test's name as it was typed to its identity."""

import os
import shlex
from collections.abc import Collection
from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.target import choose_suite
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.identity.ids import Notation, TestId, without_parameters
from flakewarden.checks.identity.names import (
    candidates,
    find_test,
    suggestion,
)
from flakewarden.checks.repository.git import read_file
from flakewarden.checks.text.documents import shown
from flakewarden.checks.text.quoting import unquote


def suite_and_test(checkout: Checkout, test: str, suite: str, policy: Policy) -> tuple[str, str]:
    """The suite and the test that were typed.

    The suite may be named by itself, stand before the test, or follow from the test's file.
    """
    if not (test := test.strip()) or not test.isprintable():
        raise BadInput("--test takes one line of text")
    test = unquote(test) if test.startswith('"') else test  # as a trailer writes it
    check_suite_name(suite, policy)
    prefix, _, rest = test.partition(":")
    if prefix in ([suite] if suite else policy.suites) and rest[:1] not in ("", ":"):
        suite, test = prefix, rest
    test = from_root(checkout, test)
    return suite or choose_suite(test, policy), test


def only_suite(suite: str, policy: Policy) -> str:
    """The suite that is meant when no test is named."""
    check_suite_name(suite, policy)
    if not suite and len(policy.suites) > 1:
        raise BadInput(f"the policy has the suites {', '.join(policy.suites)}: pass --suite")
    return suite or next(iter(policy.suites), "")


def check_suite_name(suite: str, policy: Policy) -> None:
    if suite and policy.suites and suite not in policy.suites:
        raise BadInput(f"the policy has no suite {shown(suite)}, only {', '.join(policy.suites)}")


def from_root(checkout: Checkout, name: str) -> str:
    """The name with its path from the repository's root.

    A path may be typed from the present folder, from the root, or in full.
    """
    typed = TestId.parse(name)
    root = checkout.root.resolve()
    for folder in (Path.cwd(), root):
        path = Path(os.path.normpath(folder / typed.container.replace("\\", "/")))
        if os.path.lexists(path) and path.is_relative_to(root):
            return str(typed._replace(container=path.relative_to(root).as_posix()))
    return name.removeprefix("./")


def whole_name(query: str, reported: Collection[str]) -> str | None:
    """The reported test that a part of a name means. Raises BadInput if there are several."""
    typed, parsed = TestId.parse(query), {test: TestId.parse(test) for test in reported}
    tests = [
        t for t, parts in parsed.items() if parts.path and typed.project in ("", parts.project)
    ]
    if any(parts.container == typed.container for parts in parsed.values()):
        # In the right file, `test_a` must not turn into `test_a_too`.
        ending = f"{typed.notation}{typed.inner}" if typed.path else ""
        tests = [test for test in tests if without_parameters(test).rstrip().endswith(ending)]
        named = typed.inner or typed.container
        return find_test(named, map(without_parameters, tests)) if tests else None
    for names in (set(map(without_parameters, tests)), tests):
        if candidates(query, names):
            return find_test(query, names)
    # JUnit's own tools join a class and a name with a dot.
    dotted = Notation.COLONS.join(query.rsplit(".", 1))
    return find_test(dotted, tests) if candidates(dotted, tests) else None


def refuse_misspelt(checkout: Checkout, test: str, fix: str, reported: Collection[str]) -> None:
    """Raises BadInput if the test's title is not in its file on the fix.

    For a test that the parent lacks, though its file ran. The fix may have added it.
    """
    typed = TestId.parse(test)
    file, title = typed.container, typed.title[:100]
    beside = [one for one in reported if TestId.parse(one).container == file != one]
    source = read_file(checkout, fix, file) if beside else None
    if source and title.encode() not in source:
        raise BadInput(f"{file} has no test {shown(title)}{suggestion(test, beside)}")


def refuse_later_file(checkout: Checkout, test: str, commit: str) -> None:
    """Raises BadInput if the checkout's own commit has the test's file, and this one has not."""
    file = TestId.parse(test).file
    if file and not checkout.blob_id(commit, file):
        refuse_later_test(checkout, test, commit)


def refuse_later_test(checkout: Checkout, test: str, commit: str) -> None:
    """The same for a file that only there has the test's title."""
    name, head = TestId.parse(test), checkout.resolve("HEAD")
    if not (name.file and head):
        return
    there, here = (read_file(checkout, one, name.file) or b"" for one in (commit, head))
    if name.title.encode() in here and name.title.encode() not in there:
        steps = (
            ["git", "switch", "--detach", commit[:12]],
            ["git", "checkout", head[:12], "--", name.file],
            ["git", "commit", "-m", "Add the test"],
        )
        raise BadInput(
            f"{shown(test)} is absent from {commit[:12]}, though HEAD has it. To run it on that "
            f"code, leave out --rev after: {' && '.join(map(shlex.join, steps))}"
        )
