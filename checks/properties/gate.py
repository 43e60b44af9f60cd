"""What a pull request may do about properties: add one, lease one, or pass one."""

from collections.abc import Collection, Iterable, Sequence

from flakewarden.checks.gate.leases import Lease
from flakewarden.checks.gate.policy.model import Properties
from flakewarden.checks.identity.ids import TestId, without_parameters
from flakewarden.checks.identity.names import names_test
from flakewarden.checks.properties.replay import Replay, judge_replay
from flakewarden.checks.properties.sealed import is_under
from flakewarden.checks.reasons import Reason, because
from flakewarden.checks.runs.upload import PropertyRun


def is_property(table: Properties, test: str, recorded: Collection[str] = ()) -> bool:
    """Whether the test is a property.

    `recorded` names the tests that an upload lists as properties, wherever they live.
    """
    return test in recorded or is_under(TestId.parse(test).container, table.paths)


def added_properties(
    table: Properties, before: Iterable[str], after: Iterable[str], recorded: Collection[str] = ()
) -> tuple[str, ...]:
    """The properties that the head's inventory adds. A new parameter case is no new property."""
    known = set(before)
    new = (test for test in after if test not in known and is_property(table, test, recorded))
    if not (names := set(map(without_parameters, new))):
        return ()
    return tuple(sorted(names - set(map(without_parameters, known))))


def addition_problems(added: Iterable[str], red: Iterable[str]) -> tuple[Reason, ...]:
    """Refuses new properties while another is red.

    `red` holds the properties that are red in this pull request. None is in its own way.
    """
    failing = set(map(without_parameters, red))
    refused = tuple(sorted(test for test in added if failing - {test}))
    if not refused:
        return ()
    return (because("property-added-while-red", added=refused, red=tuple(sorted(failing))),)


def vacuous_problems(runs: Iterable[PropertyRun]) -> tuple[Reason, ...]:
    tests = sorted({run.test for run in runs if not run.examples})
    return tuple(because("property-vacuous", test=test) for test in tests)


def property_lease_problems(lease: Lease, replays: Sequence[Replay]) -> tuple[Reason, ...]:
    """Why the replays do not bear out a property's lease.

    `replays` may be of any tests, and come oldest first.
    """
    own = [
        one
        for one in replays
        if lease.names(one.suite, one.test) or names_test(one.test, one.suite, lease.test_id)
    ]
    failed = [(one, found) for one in own if (found := judge_replay(one)) and found.path]
    if not failed:
        return (because("property-lease-unreplayed", test=lease.test_id),)
    named = [(one, found) for one, found in failed if str(found.path) in lease.reason]
    replay, finding = (named or failed)[-1]
    about = {"test": lease.test_id, "seed": replay.seed, "path": finding.path}
    # Another replay of that commit is one more seed tried.
    same_code = [(one, found) for one, found in failed if one.commit == replay.commit]
    if any(one.seed != replay.seed or found.spread == "general" for one, found in same_code):
        return (because("property-lease-general", **about),)
    if finding.spread is None:
        return (because("property-lease-seeds-untried", **about),)
    return () if named else (because("property-lease-unnamed", **about),)
