from datetime import UTC, datetime

import pytest

from flakewarden.checks.runs.history import FailingRow, Run
from flakewarden.checks.runs.upload import CiJob, Origin
from flakewarden.checks.suspects.indictment import Scope, indictments

PLACES = {
    "main": (1, Origin(head="h", branch="main"), False),
    "own pull": (2, Origin(head="h", pull=7), False),
    "other pull": (3, Origin(head="h", pull=8), False),
    "landed pull": (4, Origin(head="h", pull=9), False),
    "own fork": (5, Origin(head="h", pull=7), True),
    "fork calling itself main": (6, Origin(head="h", branch="main"), True),
    "side branch": (7, Origin(head="h", branch="side"), False),
}
SCOPE = Scope(
    judged_branches=frozenset(["main"]),
    pulls_of={id: frozenset([origin.pull]) for id, origin, _ in PLACES.values() if origin.pull},
    landed=frozenset([9]),
    own=frozenset([7]),
)


def run(place, tree="t"):
    id, origin, fork = PLACES[place]
    where = {"commit": "c", "tree": tree, "suite": "s", "variant": "v", "origin": origin}
    return Run(id=id, ci=CiJob(), fork=fork, ran_at=datetime(2027, 1, 4, tzinfo=UTC), **where)


def row(place, tree="t", location="here", **fields):
    return FailingRow(id=tree, run=run(place, tree), digest="d", location=location, **fields)


@pytest.mark.parametrize(
    ("failed", "passed", "wide"),
    [
        ("main", "main", [True]),
        ("other pull", "main", [True]),
        ("main", "other pull", [True]),
        ("landed pull", "landed pull", [True]),
        ("own pull", "own pull", [False]),
        ("side branch", "own pull", [False]),
        ("own fork", "main", [False]),
        ("main", "own fork", [False]),
        ("other pull", "other pull", []),
        ("side branch", "side branch", []),
        ("fork calling itself main", "main", []),
    ],
)
def test_whom_a_failure_and_a_pass_on_one_tree_concern(failed, passed, wide):
    found = indictments([row(failed, passes=(run(passed),))], SCOPE)
    assert [one.wide for one in found] == wide


@pytest.mark.parametrize(
    ("second", "indicting"),
    [
        ({"tree": "c", "went_away": run("main", "d")}, 2),
        ({"tree": "c", "went_away": run("main", "b")}, 0),  # one streak, which ended once
        ({"tree": "a", "went_away": run("main", "d")}, 0),  # the same failing code
        ({"tree": "c", "went_away": run("main", "d"), "location": "there"}, 0),
        ({"tree": "c"}, 0),  # it was fixed, or is still failing
    ],
)
def test_only_a_separate_episode_at_the_same_location_indicts(second, indicting):
    rows = [row("main", "a", went_away=run("main", "b")), row("main", **second)]
    assert len(indictments(rows, SCOPE)) == indicting
