"""Which sites the tracer of entries blames, given made-up runs."""

import math
import random

import pytest

from flakewarden.checks.attempts import Count
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis.experiment import Experiment, Seen, Stopped
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.probes import Probe, Probes
from flakewarden.checks.diagnosis.tracing.entries import trace_entries
from flakewarden.checks.runs.abilities import Ability
from flakewarden.checks.runs.upload import Failure

FAILURE = Failure(test="a", message="no")


def traced(sites, passes, shim="pause", failed=6, most_runs=math.inf, **facts):
    """The lines blamed, and the runs that took. `passes` is given the lines that are undone."""
    answer = {
        f"entry-{line:04}": {"id": str(line), "kind": "work", "name": "start()", **facts}
        | {"stack": [{"file": "a.py", "line": line}]}
        for line in range(sites)
    }
    runs = []

    def run(probe):
        if len(runs) == most_runs:
            raise Stopped("out-of-time")
        runs.append(probe)
        if passes({int(one) for one in probe.trace["entries"]["undo"]}):
            return Seen("passed", traced=answer)
        return Seen("failed", (FAILURE,), traced=answer | {"entry-junk": 1})

    probe = Probe(name="late", conditions=Conditions(preload=f"builtin:{shim}.py"))
    lead = Lead(
        mechanism="",
        probe=probe,
        control=Probe(name="alone", conditions=Conditions()),
        conditions=probe.conditions,
        count=Count(runs=6, failed=failed),
        failure=FAILURE,
        evidence=(),
    )
    lead = trace_entries(Experiment(run, ()), Probes(Conditions(), Ability.PRELOAD, "py", 1), lead)
    assert bool(lead.evidence) == bool(lead.culprits)
    return {one.line for one in lead.culprits}, len(runs)


@pytest.mark.parametrize(
    ("sites", "guilty", "most_runs"),
    [(1, {0}, 5), (256, {77}, 13), (9, {2, 6}, 17), (8, {0, 1, 2, 4, 5, 7}, 33)],
)
def test_just_the_lines_that_have_to_be_undone_are_blamed(sites, guilty, most_runs):
    lines, runs = traced(sites, guilty.issubset)
    assert lines == guilty
    assert runs <= most_runs


@pytest.mark.parametrize("passes", [True, False])
def test_no_line_is_blamed_if_undoing_changes_nothing(passes):
    assert traced(5, lambda undone: passes)[0] == set()


def test_a_line_is_not_blamed_for_a_pass_by_luck():
    chance = random.Random(1).random
    found = [traced(4, lambda undone: 1 in undone or chance() < 0.5, failed=3) for _ in range(100)]
    assert all(1 in lines for lines, _ in found if lines)
    assert sum(lines == {1} for lines, _ in found) >= 90


def test_what_was_shown_before_the_time_ran_out_is_kept():
    assert traced(3, bool, "stall-1", most_runs=2, is_stalled=True)[0] == {0}
    assert traced(3, bool, most_runs=3)[0] == set()


@pytest.mark.parametrize(("sites", "blamed"), [(1, {0}), (2, set())])
def test_a_refusal_whose_error_is_swallowed_is_blamed_only_if_it_is_the_only_one(sites, blamed):
    assert traced(sites, bool, "offline", kind="network") == (blamed, 1)
