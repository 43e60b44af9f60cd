"""The hunt, with a simulated suite and a simulated clock in place of real runs."""

from itertools import islice, pairwise
from random import Random

import pytest

from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.conclusion import conclude
from flakewarden.checks.diagnosis.experiment import Experiment, Seen, Stopped
from flakewarden.checks.diagnosis.probes import Probes
from flakewarden.checks.hunting.causes import by_cause
from flakewarden.checks.hunting.hunter import Hunter
from flakewarden.checks.hunting.model import Hunt
from flakewarden.checks.hunting.orders import other_orders
from flakewarden.checks.hunting.sweeps import Swept
from flakewarden.checks.runs.abilities import NONE, OF_ANY_COMMAND, Ability
from tests.attempts import failure

TESTS = [f"test_{file}.py::test_{number}" for file in "abc" for number in range(6)]
A, B, C = TESTS[:6], TESTS[6:12], TESTS[12:]
EVERY = ~NONE & ~Ability.TRACE_STATE


class Ground:
    """`fails(test, before, conditions)` decides each execution. One takes `seconds`."""

    def __init__(self, fails, tests=TESTS, abilities=EVERY, budget=3000, seconds=0.01, hangs=()):
        self.fails, self.tests, self.seconds, self.hangs = fails, tests, seconds, hangs
        self.probes = Probes(Conditions(), abilities, None, 2, ("network",))
        if Ability.PRELOAD in abilities:
            self.probes = Probes(Conditions(), abilities, "py", 2, ("network",))
        self.budget = self.left = budget
        self.announced, self.sweeps = [], []

    def announce(self, flake):
        self.announced.append(flake.test)

    def named(self, names):
        return [t for name in names for t in self.tests if name in (t, t.partition("::")[0])]

    def sweep(self, sweep, seconds):
        self.sweeps.append(sweep)
        asked, results, end = sweep.conditions, [], self.left - seconds
        chosen = asked.after or self.named(sweep.files) or self.tests
        whole = [[test for test in chosen if test not in sweep.without]]
        for chain in [sweep.first, *sweep.chains] if sweep.chains else whole:
            before = [] if chain is sweep.first else [*sweep.first]
            for test in (one for one in chain for _ in range(1 + asked.twice)):
                self.left -= self.seconds
                if test in self.hangs or self.left < end:
                    stuck = test if test in self.hangs else ""
                    return self.swept(results, stuck=stuck, hung_for=30, is_cut=not stuck)
                results.append((test, "failed" if self.fails(test, before, asked) else "passed"))
                before.append(test)
        return self.swept(results)

    def swept(self, results, **more):
        order = [test for test, _ in results]
        return Swept(order=order, results=results, seconds=len(order) * self.seconds, **more)

    def diagnose(self, test, find, seconds):
        end = self.left - seconds

        def run_once(probe):
            asked, others = probe.conditions, [one for one in self.tests if one != test]
            before = {
                "alone": [one for one in self.named(asked.after) if one != test],
                "in-suite": self.tests[: self.tests.index(test)],
                "last": others,
            }[probe.scope]
            self.left -= 0.3 + self.seconds * len(before)
            if self.left < end:
                raise Stopped("out-of-time")
            said = self.fails(test, before + [test] * asked.twice, asked)
            failures = (failure("blocked", "OSError") if said == "blocked" else failure(),)
            outcome = "failed" if said else "passed"
            return Seen(outcome, failures if said else (), tuple(before), test=test)

        experiment, found, ended = Experiment(run_once, ()), None, "finished"
        try:
            for lead in find(experiment):
                found = lead
        except Stopped:
            ended = "out-of-time"
        return conclude(Diagnosis(commit="a", test=test, ended=ended), experiment, found, 50)


def hunt(ground, new=None):
    hunter = Hunter(ground)
    if new:
        files = tuple(dict.fromkeys(test.partition("::")[0] for test in new))
        hunter.screen(files, lambda tests: [test for test in tests if test in set(new)])
    else:
        hunter.hunt(())
    assert ground.left > -1
    return Hunt(commit="a", **hunter.answer)


def found(answer):
    return {one.test: (one.mechanism, one.polluters or one.leans_on) for one in answer.flakes}


def only(test, fails):
    return lambda one, before, asked: one == test and fails(before, asked)


@pytest.mark.parametrize("size", range(1, 10))
def test_the_orders_put_each_test_right_after_each_sibling_and_keep_files_together(size):
    tests = [f"test_{file}.py::TestA::test_{n}" for file in "ab" for n in range(size)]
    orders = list(islice(other_orders(tests), size + size % 2))
    assert all(sorted(order) == sorted(tests) for order in orders)
    assert all(len({test[:6] for test in order[:size]}) == 1 for order in orders)
    pairs = {pair for order in orders for pair in pairwise(order)}
    assert pairs >= {(a, b) for a in tests[:size] for b in tests[:size] if a != b}


def test_a_healthy_suite_costs_under_30_runs_of_itself_and_nothing_is_left():
    tests = [f"test_{file}.py::test_{n}" for file in "abc" for n in range(40)]
    answer = hunt(Ground(lambda *_: False, tests))
    assert (answer.flakes, answer.is_whole) == ((), True)
    assert 20 < answer.executions / answer.tests < 30


def has(kind):
    return lambda before, asked: kind in (asked.preload or "") and "wait" not in asked.preload


@pytest.mark.parametrize(
    ("fails", "expected"),
    [
        (lambda before, _: C[1] in before, ("order-dependence", (C[1],))),
        (lambda before, _: A[1] in before, ("order-dependence", (A[1],))),
        (lambda before, _: before[-1:] == [B[4]], ("order-dependence", (B[4],))),
        (lambda before, _: A[3] not in before, ("order-dependence", (A[3],))),
        (lambda before, _: B[2] in before, ("shared-state", ())),
        (lambda _, asked: "Kiri" in asked.env.get("TZ", ""), ("clock", ())),
        (has("new-year-1"), ("clock", ())),
        (has("stall-1"), ("load-dependence", ())),
        (has("pause"), ("fixed-sleep", ())),
        (lambda _, asked: asked.copies > 1, ("resource-collision", ())),
    ],
)
@pytest.mark.parametrize("new", [None, [B[2]]])
def test_each_kind_of_flake_is_found_and_is_latent(fails, expected, new):
    ground = Ground(only(B[2], fails))
    answer = hunt(ground, new)
    assert (found(answer), ground.announced) == ({B[2]: expected}, [B[2]])
    assert not answer.flakes[0].by_itself


@pytest.mark.parametrize("polluter", [*A, *C])
def test_a_polluter_that_each_of_its_siblings_cleans_up_after_is_found(polluter):
    def fails(before, _):
        return [test for test in before if test[:6] == polluter[:6]][-1:] == [polluter]

    assert found(hunt(Ground(only(B[2], fails)))) == {B[2]: ("order-dependence", (polluter,))}


def test_a_test_that_any_other_sets_up_is_found_alone():
    [flake] = hunt(Ground(only(B[2], lambda before, _: not before))).flakes
    assert (flake.test, len(flake.leans_on)) == (B[2], 1)


def test_the_victims_of_one_polluter_are_one_cause_and_broken_tests_none():
    answer = hunt(Ground(lambda t, before, _: t == C[0] or (t in A and B[1] in before)))
    assert [sorted(one.test for one in group) for group in by_cause(answer.flakes)] == [A]
    assert [one.test for one in answer.broken] == [C[0]]


@pytest.mark.parametrize("seed", range(20))
def test_chance_is_not_put_down_to_another_test(seed):
    random = Random(seed)
    answer = hunt(Ground(lambda t, before, _: random.random() < 0.3 if t == A[2] else False))
    assert [(one.test, one.by_itself, one.polluters) for one in answer.flakes] == [(A[2], True, ())]


def test_a_test_that_needs_a_service_is_not_called_flaky_for_that():
    random = Random(1)

    def fails(before, asked):
        is_cut_off = any(kind in (asked.preload or "") for kind in ("isolated", "offline"))
        return "blocked" if is_cut_off else asked.copies > 1 or random.random() < 0.2

    answer = hunt(Ground(only(A[0], fails)))
    assert (answer.flakes, [one.test for one in answer.need_services]) == ((), [A[0]])
    assert hunt(Ground(only(A[0], has("offline")))).flakes == ()


def test_a_failure_under_a_rough_sweep_that_no_probe_repeats_is_nothing():
    answer = hunt(Ground(only(A[0], has("each:"))))
    assert (answer.flakes, answer.unconfirmed, answer.is_whole) == ((), (), True)


def test_a_test_that_hangs_is_left_out_and_said_and_the_rest_are_hunted():
    answer = hunt(Ground(only(C[2], lambda before, _: C[2] in before), hangs=[A[1]]))
    assert ([*found(answer)], answer.tests) == ([C[2]], len(TESTS) - 1)
    assert answer.untried == (
        f"{A[1]} in further runs, as it ran for over 30 s in the suite's own order",
    )


def test_a_command_that_cannot_be_steered_gets_what_any_can():
    ground = Ground(only(A[0], lambda _, asked: "TZ" in asked.env), abilities=OF_ANY_COMMAND)
    assert found(hunt(ground)) == {A[0]: ("clock", ())}
    assert not any(one.conditions.after or one.conditions.twice for one in ground.sweeps)


@pytest.mark.parametrize(
    ("fails", "expected"),
    [
        (lambda t, before, _: t == A[0] and B[5] in before, {A[0]: (B[5],)}),
        (lambda t, before, _: t == C[3] and before[-1:] == [B[5]], {C[3]: (B[5],)}),
        (lambda t, before, _: t == B[5] and before[-1:] == [A[2]], {B[5]: (A[2],)}),
        (lambda t, before, _: t == B[0] and B[1] in before, {}),
        (lambda t, before, _: t == B[0], {}),
    ],
)
def test_a_screening_reports_an_older_test_only_where_a_new_one_pollutes_it(fails, expected):
    answer = hunt(Ground(fails), [B[5]])
    assert {one.test: one.polluters for one in answer.flakes} == expected
    assert (answer.broken, answer.unconfirmed, answer.is_whole) == ((), (), True)


def test_5000_new_tests_stay_in_the_budget_and_what_is_left_is_said():
    tests = [f"test_{file}.py::test_{n}" for file in range(50) for n in range(100)]
    answer = hunt(Ground(lambda *_: False, tests, budget=300, seconds=0.02), tests)
    assert (4000 < answer.tests < 5000, answer.is_whole) == (True, False)
    assert answer.untried[0].startswith("in the suite's own order, past test_4")
    assert any(one.endswith("tests") and "of 4," in one for one in answer.untried)
    assert "in a plain run (20 runs)" in answer.untried


def test_failures_that_there_was_no_time_for_are_said():
    tests = [f"test_a.py::test_{n}" for n in range(200)]
    answer = hunt(Ground(lambda t, before, _: t in before, tests, budget=60))
    assert 0 < len(answer.flakes) < 200
    assert f"following up {200 - len(answer.flakes)} of the tests that failed" in answer.untried


def test_a_polluter_that_trips_over_itself_and_a_test_that_leans_on_it_are_one_cause():
    def fails(test, before, _):
        return {A[0]: True, B[1]: True, C[0]: False}.get(test) == (B[1] in before)

    [group] = by_cause(hunt(Ground(fails)).flakes)
    assert sorted(one.test for one in group) == [A[0], B[1], C[0]]
    assert not group[0].leans_on


def test_a_known_polluter_gives_away_the_victims_that_every_order_hides():
    tests = [*(f"test_a.py::test_{n}" for n in range(60)), *B]

    def fails(test, before, _):
        is_hidden = test in tests[1:60:6] and before[-1:] == [tests[0]]
        return is_hidden or (test == B[0] and tests[0] in before)

    assert sorted(found(hunt(Ground(fails, tests)))) == sorted([*tests[1:60:6], B[0]])
