"""The search among orders, with a simulated suite of three files in place of real runs."""

import random
from dataclasses import replace

import pytest

from flakewarden.checks.attempts import Count
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.conclusion import conclude
from flakewarden.checks.diagnosis.experiment import Experiment, Seen, Stopped, location_of
from flakewarden.checks.diagnosis.probes import Probes
from flakewarden.checks.diagnosis.search import Search
from flakewarden.checks.runs.abilities import NONE
from tests.attempts import failure

TESTS = [f"test_{file}.py::test_{number}" for file in "abc" for number in range(5)]
A, B, C = TESTS[:5], TESTS[5:10], TESTS[10:]
TEST = B[2]
FAILURE = failure("no such key", "KeyError")


def file_of(test):
    return test.partition("::")[0]


class Run:
    """One run, as the test meets it. It takes no shuffle to be lucky: those run nothing first."""

    def __init__(self, probe):
        asked, others = probe.conditions, [test for test in TESTS if test != TEST]
        named = [test for name in asked.after for test in others if name in (test, file_of(test))]
        before = {"alone": named, "in-suite": TESTS[: TESTS.index(TEST)], "last": others}
        self.before = [t for t in before[probe.scope] if not {t, file_of(t)} & {*probe.without}]
        is_whole = probe.loads_suite or probe.scope != "alone"
        self.imported = set(map(file_of, TESTS if is_whole else asked.after))
        self.copies = asked.copies
        self.seed, self.shim = asked.env.get("PYTHONHASHSEED"), asked.preload or ""
        self.executions, self.is_fork = 1 + asked.twice + (TEST in asked.after), probe.shortcut

    def follows(self, test):
        return self.before[-1:] == [test]


def diagnose(fails, hangs=(), most_runs=1000, is_slow=False):
    made = []

    def run_once(probe):
        made.append(probe)
        if len(made) > most_runs:
            raise Stopped("out-of-time")
        if is_slow and probe.quick:
            return Seen("timed-out", test=TEST, is_reported=False)
        run = Run(probe)
        seen = Seen("passed", (), tuple(run.before), test=TEST, files=tuple(sorted(run.imported)))
        if stuck := next((test for test in run.before if test in hangs), None):
            return replace(seen, outcome="timed-out", stuck=stuck, is_reported=False)
        said = fails(run)
        said = failure(said, "KeyError") if isinstance(said, str) else said
        said = FAILURE if said is True else said
        return replace(seen, outcome="failed", failures=(said,)) if said else seen

    experiment, found = Experiment(run_once, ()), None
    try:
        found = Search(experiment, Probes(Conditions(), ~NONE, "py", 2), 50, False).find()
    except Stopped:
        assert len(made) > most_runs
    assert not found or not (found.probe.shortcut or found.control.shortcut)
    return conclude(Diagnosis(commit="a" * 40, test=TEST), experiment, found, 50)


def in_its_module(run, test):
    return test in run.before and {*map(file_of, run.before[run.before.index(test) :])} == {
        file_of(TEST)
    }


ACTS = {
    "its module's scope ends": (lambda run: in_its_module(run, B[3]), (B[3],)),
    "every other test cleans up": (lambda run: run.follows(C[2]), (C[2],)),
    "two that act in reverse": (
        lambda run: [t for t in run.before if t in (C[1], C[3])] == [C[3], C[1]],
        (C[3], C[1]),
    ),
    "a whole file, undone by the next": (lambda run: run.before[-5:] == A, tuple(A)),
    "an import": (lambda run: "test_c.py" in run.imported, ("test_c.py",)),
    "a test and another file's import": (
        lambda run: A[1] in run.before and "test_c.py" in run.imported,
        ("test_c.py::(outside tests)", A[1]),
    ),
    "an import that its own tests undo": (
        lambda run: "test_c.py" in run.imported and not {*C} & {*run.before},
        ("test_c.py::(outside tests)",),
    ),
    "six together": (lambda run: {*A, B[0]} <= {*run.before}, (*A, B[0])),
}


@pytest.mark.parametrize("name", ACTS)
def test_the_polluter_is_found_and_so_is_the_test_that_it_leans_on(name):
    acts, expected = ACTS[name]
    polluted, leaning = diagnose(acts), diagnose(lambda run: not acts(run))
    assert (polluted.polluters, polluted.conditions.after) == (expected, expected)
    assert (leaning.leans_on, leaning.conditions.after) == (expected, ())


def test_a_test_that_leans_on_too_many_to_list_is_told_their_files():
    answer = diagnose(lambda run: not {*A, *C} <= {*run.before})
    assert (answer.mechanism, answer.leans_on) == ("order-dependence", ("test_a.py", "test_c.py"))


def test_a_failure_that_led_nowhere_is_still_mentioned():
    failures = iter([True])
    answer = diagnose(lambda run: C[0] in run.before and next(failures, False))
    assert answer.mechanism is None
    assert any(one.startswith("It did fail 1 of ") for one in answer.evidence)


def test_a_polluter_that_needs_a_hash_seed_comes_with_it():
    answer = diagnose(lambda run: B[4] in run.before and run.seed == "3")
    assert answer.conditions.flags() == ["--env", "PYTHONHASHSEED=3", "--after", B[4]]


def test_a_polluter_that_acts_only_at_times_is_found():
    def polluters(seed):
        chance = random.Random(seed)
        return diagnose(lambda run: B[4] in run.before and chance.random() < 0.4).polluters

    assert sum(polluters(seed) == (B[4],) for seed in range(20)) >= 19


def test_a_race_that_strikes_in_the_suite_is_tried_before_each_part_is_repeated():
    strikes = iter([True])
    answer = diagnose(lambda run: "stall" in run.shim or (run.before and next(strikes, False)))
    assert answer.mechanism == "load-dependence"
    assert sum(one.runs for one in answer.tried if "a part" in one.name) <= 4


def test_what_only_forks_show_is_not_reported():
    assert diagnose(lambda run: run.is_fork and A[1] in run.before).mechanism is None


def test_tests_that_hang_are_left_out_and_named():
    assert diagnose(lambda run: C[4] in run.before, hangs=A).polluters == (C[4],)
    said = diagnose(lambda run: False, hangs=A).evidence
    assert f"Left out, as it hung or ended its process: {A[0]}; test_a.py." in said


@pytest.mark.parametrize(
    ("polluter", "also", "mechanism"),
    [
        (B[3], lambda run: "new-year" in run.shim, "clock"),
        (B[3], lambda run: run.executions > 1, "order-dependence"),
        (B[1], lambda run: "new-year" in run.shim, "order-dependence"),
        (B[3], lambda run: "offline" in run.shim, "order-dependence"),
    ],
)
def test_what_can_happen_in_the_suites_own_order_comes_first(polluter, also, mechanism):
    answer = diagnose(lambda run: polluter in run.before or also(run))
    assert answer.mechanism == mechanism
    assert polluter in " ".join(answer.evidence)


def test_a_second_execution_that_fails_as_after_the_polluter_is_kept():
    assert diagnose(lambda run: B[3] in run.before or run.executions > 1).fails_twice
    assert not diagnose(lambda run: B[3] in run.before).fails_twice


@pytest.mark.parametrize("also", [lambda run: run.copies > 1, lambda run: "offline" in run.shim])
def test_a_condition_that_a_slow_suite_never_meets_hides_no_polluter(also):
    answer = diagnose(lambda run: C[1] in run.before or also(run), is_slow=True)
    assert answer.polluters == (C[1],)
    assert "no run of its suite brings about" in answer.evidence[-1]


def test_such_a_condition_is_kept_if_the_time_ends_among_the_orders():
    whole = diagnose(lambda run: run.copies > 1, is_slow=True)
    runs = sum(one.runs for one in whole.tried)
    cuts = (diagnose(lambda run: run.copies > 1, (), runs + more, True) for more in range(9))
    assert whole.mechanism == "resource-collision"
    assert any(one.mechanism and "time ran out" in one.evidence[-1] for one in cuts)


def test_a_second_execution_that_fails_elsewhere_comes_first_and_keeps_the_polluter():
    def fails(run):
        return failure("taken", "OSError") if run.executions > 1 else B[3] in run.before

    answer = diagnose(fails)
    assert (answer.mechanism, answer.other_polluters) == ("shared-state", (B[3],))


def test_a_polluter_of_its_file_is_found_where_the_whole_suite_hides_it():
    answer = diagnose(lambda run: B[0] in run.before and "test_c.py" not in run.imported)
    assert answer.polluters == (B[0],)


def test_a_third_execution_is_tried():
    answer = diagnose(lambda run: run.executions > 2)
    assert (answer.mechanism, answer.polluters) == ("shared-state", ())
    assert answer.conditions.flags() == ["--after", TEST, "--twice"]


@pytest.mark.parametrize(
    ("said", "mechanism"),
    [
        (lambda run: f"'{run.seed}' != 'abc'", "randomness"),
        (lambda run: "no {'a', 'b'}" if run.seed == "2" else "no {'b', 'a'}", None),
        (lambda run: f"no row at {random.random()}", None),
    ],
)
def test_a_test_that_always_fails_is_random_if_the_hash_seed_decides_what_it_sees(said, mechanism):
    answer = diagnose(said)
    assert (answer.mechanism, answer.conditions.flags()) == (mechanism, [])


def test_a_lead_outlives_the_end_of_the_time():
    answer = diagnose(lambda run: A[3] in run.before, most_runs=13)
    lead = answer.unconfirmed
    assert (answer.mechanism, lead.mechanism) == (None, "order-dependence")
    assert (lead.conditions.after, lead.failed > 1) == ((A[3],), True)
    assert answer.evidence[0].startswith(f"It failed {lead.runs} of {lead.runs} runs after {A[3]}.")
    assert diagnose(lambda run: False, most_runs=13).unconfirmed is None


@pytest.mark.parametrize(("pairs_that_agree", "counted"), [(6, 6), (3, 0)])
def test_runs_at_once_count_only_if_all_of_them_bear_the_lead_out(pairs_that_agree, counted):
    failed, probes = Seen("failed", (FAILURE,)), Probes(Conditions(), ~NONE, "py", 2)
    pairs = iter([(failed, Seen("passed"))] * pairs_that_agree + [(failed, failed)])
    experiment = Experiment(pytest.fail, (), lambda *_: next(pairs))
    contrast = experiment.confirm_at_once(probes.after(A), probes.plain, location_of(FAILURE))
    assert (bool(contrast), experiment.plain) == (bool(counted), Count(runs=counted, failed=0))
