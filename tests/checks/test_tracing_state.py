"""The tracer of leaked state, on hooks that are only functions."""

from dataclasses import replace
from itertools import cycle

import pytest

from flakewarden.checks.attempts import Count
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis.experiment import Experiment, Seen, Stopped
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.probes import Probes
from flakewarden.checks.diagnosis.tracing.state import trace_state
from flakewarden.checks.diagnosis.tracing.state_answer import read_answer
from flakewarden.checks.diagnosis.tracing.state_narrowing import narrow
from flakewarden.checks.runs.abilities import NONE, Ability
from flakewarden.checks.runs.upload import Failure

PROBES = Probes(Conditions(), Ability.TRACE_STATE, None, 1)
AFTER = replace(PROBES.after(["b.py::b"]), name="after b")
FAILURE = Failure(test="a.py::a", type="AssertionError", message="no", file="a.py", line=3)
ELSEWHERE = Failure(test="a.py::a", type="KeyError", message="no", file="c.py", line=9)
STACK = [{"file": "b.py", "line": 7}, {"file": "b.py", "line": 2}, {"file": "shop.py", "line": 4}]
VICTIM = Lead(
    mechanism="order-dependence",
    probe=AFTER,
    control=PROBES.plain,
    conditions=AFTER.conditions,
    count=Count(runs=6, failed=6),
    failure=FAILURE,
    evidence=(),
)
LEANING = replace(VICTIM, probe=PROBES.plain, control=AFTER)


def traced(fails, lead=VICTIM, stages=("abc",), probes=PROBES, most=200):
    """Traces with a hook that lists these ids. `fails` gets those undone, and the probe."""
    made = []

    def run(probe):
        if len(made) == most:
            raise Stopped("out-of-time")
        made.append(probe)
        orders = probe.trace["state"]
        changes = [
            {"id": name, "kind": "global", "name": name, "within": name[:-1] or None}
            | ({"stack": STACK, "test": "b.py::b"} if name in orders["follow"] else {})
            for name in stages[orders["stage"]]
        ]
        failure = fails(set(orders["undo"]), probe)
        failures = (FAILURE if failure is True else failure,) if failure else ()
        answer = {"state": {"changes": changes, "stages": len(stages)}}
        return Seen("failed" if failures else "passed", failures, traced=answer)

    return trace_state(Experiment(run, ()), probes, lead), made


def names(lead):
    return [culprit.name for culprit in lead.culprits]


def test_the_likeliest_change_takes_three_forks_and_one_fresh_world():
    lead, made = traced(lambda undone, _: "a" not in undone)
    [culprit] = lead.culprits
    assert (culprit.name, culprit.file, culprit.line, culprit.test) == ("a", "b.py", 2, "b.py::b")
    assert lead.evidence == (
        "It passed after b with only the change to a at b.py:2 (by way of shop.py:4) undone.",
    )
    assert [probe.shortcut for probe in made] == [True, True, True, False]


@pytest.mark.parametrize(
    ("fails", "options", "expected"),
    [
        pytest.param(lambda u, _: not {"a", "c"} <= u, {}, ["a", "c"], id="two together"),
        pytest.param(lambda u, _: ELSEWHERE if "a" in u else "c" not in u, {}, ["c"], id="harmful"),
        pytest.param(lambda u, _: "b" in u, {"lead": LEANING}, ["b"], id="leans"),
        pytest.param(lambda u, _: u and ELSEWHERE, {"lead": LEANING}, [], id="leans, elsewhere"),
        pytest.param(lambda u, _: False, {}, [], id="watching cures it"),
        pytest.param(
            lambda u, p: p.trace["state"]["stage"] and not u,
            {"stages": ["a", "z"]},
            ["z"],
            id="watching cures it in one stage",
        ),
        pytest.param(lambda u, _: not u, {"stages": [["a", "ax", "axe"]]}, ["axe"], id="a part's"),
        pytest.param(lambda u, _: True, {}, [], id="nothing cures it"),
        pytest.param(lambda u, p: not (p.shortcut and u), {}, [], id="only in a fork"),
        pytest.param(lambda u, p: not p.shortcut and "b" not in u, {}, ["b"], id="not in a fork"),
        pytest.param(lambda u, _: "z" not in u, {"stages": ["ab", "", "z"]}, ["z"], id="stages"),
        pytest.param(
            lambda u, _: not u & {"a", "ay"}, {"stages": [["a", "ax", "ay"]]}, ["ay"], id="a part"
        ),
        pytest.param(
            lambda u, _: not ("a" in u or {"ax", "ay"} <= u),
            {"stages": [["a", "ax", "ay"]]},
            ["a"],
            id="a whole",
        ),
        pytest.param(lambda u, _: not u, {"most": 3}, [], id="no time to confirm"),
        pytest.param(
            lambda u, _: not u, {"probes": replace(PROBES, abilities=NONE)}, [], id="no ability"
        ),
        pytest.param(
            lambda u, _: not u, {"lead": replace(VICTIM, mechanism="clock")}, [], id="clock"
        ),
    ],
)
def test_only_what_turns_the_outcome_is_blamed(fails, options, expected):
    assert names(traced(fails, **options)[0]) == expected


@pytest.mark.parametrize(("at_import", "forked"), [(False, {0, 1}), (True, set())])
def test_imports_are_not_watched_in_a_fork(at_import, forked):
    _, made = traced(lambda *_: True, replace(VICTIM, at_import=at_import), ["a", "b", "c"])
    assert {probe.trace["state"]["stage"] for probe in made if probe.shortcut} == forked


def test_a_test_that_fails_only_at_times_is_not_cured_by_luck():
    luck = cycle([False, False, True])
    chancy = replace(VICTIM, count=Count(runs=30, failed=10))
    lead, made = traced(lambda undone, _: next(luck) and "c" not in undone, chancy)
    assert names(lead) == ["c"]
    assert sum(not probe.shortcut for probe in made) == 16  # (2/3) ** 16 is below 1/500


def test_one_change_among_a_thousand_takes_few_runs():
    asked = set()

    def undo(ids):
        asked.add(ids)
        return "turned" if "617" in ids else "none"

    assert narrow([*map(str, range(1000))], undo) == ("617",)
    assert len(asked) <= 17


SOUND = {"id": "a", "kind": "global", "name": "a"}


@pytest.mark.parametrize(
    "state",
    [None, [], {"changes": 1}, {"changes": [1, {}, SOUND | {"kind": "x"}, SOUND | {"id": ""}]}],
)
def test_an_unsound_answer_lists_nothing(state):
    assert read_answer({"state": state}).changes == {}


def test_an_answer_is_held_to_limits():
    files = ["/etc/a", "../a", "a\nb", "", *["a.py"] * 500]
    wild = SOUND | {
        "name": "a\x1b" * 500,
        "stack": [{"file": file, "line": 1} for file in files],
        "clues": {"a": "b" * 30_000},
    }
    many = [SOUND | {"id": str(number)} for number in range(3000)]
    answer = read_answer({"state": {"changes": [wild, *many], "stages": 99}})
    change = answer.changes["a"]
    assert (len(answer.changes), answer.stages) == (2000, 5)
    assert (change.name, change.clues) == ("a " * 100, {})
    assert [frame.file for frame in change.stack] == ["a.py"] * 50
