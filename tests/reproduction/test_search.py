"""The search, with simulated tests in place of real runs."""

import random
from collections import Counter
from itertools import cycle

import pytest
from scipy.stats import binomtest, fisher_exact

from flakewarden.checks.attempts import Count
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis import Diagnosis, interval
from flakewarden.checks.diagnosis.bisection import find_acting
from flakewarden.checks.diagnosis.conclusion import conclude
from flakewarden.checks.diagnosis.experiment import Experiment, Seen, Stopped, location_of
from flakewarden.checks.diagnosis.probes import Probes
from flakewarden.checks.diagnosis.rates import chance_of_lead
from flakewarden.checks.diagnosis.search import Search
from flakewarden.checks.runs.abilities import NONE, OF_ANY_COMMAND, Ability
from tests.attempts import failure

OTHERS = tuple(f"test_b.py::test_{number}" for number in range(999))
FAILURE = failure("no such key", "KeyError")
ABILITIES = {"py": ~NONE, "cjs": ~Ability.SEED_HASHES, None: OF_ANY_COMMAND}


class Simulated:
    """`fails` gets a run's conditions and the tests before it, and gives a truth or a failure."""

    def __init__(self, fails, others=OTHERS[:20], seed=0):
        self.fails, self.others, self.probes = fails, others, []
        self.random = random.Random(seed)

    def __call__(self, probe):
        self.probes.append(probe)
        asked, before = probe.conditions, probe.conditions.after
        if asked.order_seed is not None:
            before = self.random.sample(self.others, self.random.randrange(len(self.others)))
        elif probe.scope != "alone":
            before = self.others if probe.scope == "last" else self.others[:3]
        results = [self.fails(asked, before) for _ in range(asked.copies + asked.twice)]
        result = next(filter(None, results), None)
        if isinstance(result, str):
            return Seen(result)
        failures = (FAILURE if result is True else result,) if result else ()
        return Seen("failed" if result else "passed", failures, tuple(before))

    def diagnose(self, locations=(), language="py", services=False, without=NONE):
        experiment = Experiment(self, locations)
        probes = Probes(Conditions(), ABILITIES[language] & ~without, language, 2)
        found = Search(experiment, probes, 50, services).find()
        return conclude(Diagnosis(commit="a" * 40), experiment, found, 50)


def diagnose(fails, **options):
    return Simulated(fails).diagnose(**options)


def preloads(asked, *kinds):
    return (asked.preload or "").removeprefix("builtin:").startswith(kinds)


@pytest.mark.parametrize(
    ("fails", "mechanism", "flags"),
    [
        (lambda asked, _: asked.twice, "shared-state", "--twice"),
        (lambda asked, _: "Kath" in asked.env.get("TZ", ""), "clock", "--env TZ=Asia/Kathmandu"),
        (lambda asked, _: preloads(asked, "leap"), "clock", "--preload builtin:leap-day.py"),
        (lambda asked, _: preloads(asked, "pause."), "fixed-sleep", "--preload builtin:pause.py"),
        (
            lambda asked, _: preloads(asked, "pause"),
            "unawaited-async",
            "--preload builtin:pause.py",
        ),
        (lambda asked, _: asked.copies > 1, "resource-collision", "--copies 2"),
        (lambda asked, _: asked.load > 0, "load-dependence", "--load 8"),
        (lambda asked, _: preloads(asked, "off", "iso"), "network", "--preload builtin:offline.py"),
        (lambda _, before: OTHERS[9] in before, "order-dependence", f"--after {OTHERS[9]}"),
        (
            lambda _, before: {OTHERS[4], OTHERS[15]} <= set(before),
            "order-dependence",
            f"--after {OTHERS[4]} --after {OTHERS[15]}",
        ),
        # The last test cleans up after the polluter, so only a shuffle shows it.
        (
            lambda _, before: OTHERS[9] in before and OTHERS[19] not in before,
            "order-dependence",
            f"--after {OTHERS[9]}",
        ),
        (lambda _, before: OTHERS[1] not in before, "order-dependence", ""),
        (lambda asked, _: asked.env.get("TZ") != "UTC", "clock", ""),
    ],
)
def test_the_condition_names_the_mechanism(fails, mechanism, flags):
    answer = diagnose(fails)
    assert (answer.mechanism, " ".join(answer.conditions.flags())) == (mechanism, flags)
    assert answer.failed == answer.runs >= 6
    assert answer.failure == FAILURE


def test_a_steady_test_gets_no_mechanism_and_a_bound():
    answer = diagnose(lambda *_: False)
    assert (answer.mechanism, answer.runs, answer.failed) == (None, 51, 0)
    assert "below 5.7%" in answer.evidence[0]


def test_a_test_that_always_fails_is_called_broken():
    answer = diagnose(lambda *_: True)
    assert answer.mechanism is None
    assert "broken" in answer.evidence[0]


def test_a_test_that_minds_any_shifted_clock_is_no_clock_flake():
    shifted = ("new-year", "leap-day", "month-end", "midweek")
    assert diagnose(lambda asked, _: preloads(asked, *shifted)).mechanism is None


def test_a_service_that_the_set_up_starts_is_not_the_network():
    assert diagnose(lambda asked, _: preloads(asked, "isolated")).mechanism == "network"
    assert diagnose(lambda asked, _: preloads(asked, "isolated"), services=True).mechanism is None


def test_only_the_failure_on_record_counts():
    def fails(asked, _):
        return failure("other", "OSError") if asked.twice else asked.copies > 1

    assert diagnose(fails).mechanism == "shared-state"
    answer = diagnose(fails, locations=["KeyError"])
    assert answer.mechanism == "resource-collision"
    assert "twice in one process, but at another location: OSError" in answer.evidence[-1]


def test_a_control_that_does_not_pass_confirms_nothing():
    plain = iter([False])
    answer = diagnose(lambda asked, _: asked.twice or next(plain, "absent"))
    assert answer.mechanism is None


def test_a_slow_suite_waits_until_the_cheap_probes_are_done():
    test = Simulated(lambda _, before: OTHERS[9] in before)
    experiment = Experiment(lambda probe: Seen("timed-out") if probe.quick else test(probe), ())
    assert Search(experiment, Probes(Conditions(), ~NONE, "py", 2), 50, False).find().others == (
        OTHERS[9],
    )
    assert test.probes[1].conditions.twice


def test_a_command_gets_only_the_conditions_that_reach_it():
    test = Simulated(lambda *_: False)
    test.diagnose(language=None)
    flags = {flag for probe in test.probes for flag in probe.conditions.flags() if flag[0] == "-"}
    assert flags == {"--env", "--copies", "--load"}
    assert {probe.scope for probe in test.probes} == {"alone"}


def test_the_search_ends_when_the_runs_do():
    def out_of_time(*_):
        raise Stopped("out-of-time")

    with pytest.raises(Stopped):
        diagnose(out_of_time)


def drawn(rate, seed, pinned_by):
    chance = random.Random(seed)

    def fails(asked, _):
        pin = pinned_by(asked)
        return (random.Random(f"{seed}:{pin}") if pin else chance).random() < rate

    return Simulated(fails, seed=seed)


def by_generator(asked):
    return preloads(asked, "seed") and asked.preload


def test_a_hash_seed_is_pinned_and_a_generators_seed_is_not():
    hashed = drawn(0.2, 1, lambda asked: asked.env.get("PYTHONHASHSEED")).diagnose()
    assert (hashed.mechanism, [*hashed.conditions.env]) == ("randomness", ["PYTHONHASHSEED"])
    assert hashed.conditions.preload is None
    random_one = drawn(0.1, 1, by_generator).diagnose()
    assert random_one.mechanism == "randomness"
    assert random_one.conditions == Conditions(runs=random_one.conditions.runs)
    assert random_one.conditions.runs > 50


@pytest.mark.parametrize("rate", [0.1, 0.3, 0.5, 0.8])
def test_chance_is_rarely_taken_for_a_condition(rate):
    named = Counter(drawn(rate, n, lambda _: None).diagnose().mechanism for n in range(100))
    assert named[None] >= 98
    named = Counter(drawn(rate, n, by_generator).diagnose().mechanism for n in range(100))
    assert named["randomness"] >= 96


def test_a_condition_that_only_raises_the_rate_is_found():
    def named(seed):
        chance = random.Random(seed)
        return diagnose(lambda asked, _: chance.random() < (0.5 if asked.load else 0.02)).mechanism

    assert sum(named(seed) == "load-dependence" for seed in range(50)) >= 48


@pytest.mark.parametrize("polluter", OTHERS[::111] + OTHERS[-1:])
def test_a_polluter_among_a_thousand_tests_takes_few_runs_in_fresh_worlds(polluter):
    test = Simulated(lambda _, before: polluter in before, OTHERS)
    assert test.diagnose().conditions.after == (polluter,)
    assert len(test.probes) <= 32
    assert sum(not probe.shortcut for probe in test.probes) == 13


def test_bisection_finds_a_polluter_in_any_place():
    for polluter in OTHERS:
        assert find_acting(OTHERS, lambda tests: polluter in tests) == (polluter,)  # noqa: B023
    assert find_acting(OTHERS, lambda tests: False) is None


@pytest.mark.parametrize(("runs", "failed", "control"), [(5, 5, 0), (12, 9, 2), (30, 4, 7)])
def test_the_statistics_are_scipys(runs, failed, control):
    table = [[failed, runs - failed], [control, runs - control]]
    expected = fisher_exact(table, alternative="greater").pvalue
    assert float(chance_of_lead(runs, failed, control)) == pytest.approx(expected)
    for count in (failed, control):
        expected = binomtest(count, runs).proportion_ci()
        assert interval(Count(runs=runs, failed=count)) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("ability", "uses"),
    [
        (Ability.RUN_AFTER, lambda probe: probe.conditions.after or probe.scope == "last"),
        (Ability.TWICE, lambda probe: probe.conditions.twice),
        (Ability.SHUFFLE, lambda probe: probe.conditions.order_seed is not None),
        (Ability.PRELOAD, lambda probe: probe.conditions.preload),
        (Ability.SEED_HASHES, lambda probe: "PYTHONHASHSEED" in probe.conditions.env),
    ],
)
def test_only_what_the_framework_can_do_is_tried(ability, uses):
    able, unable = Simulated(lambda *_: False), Simulated(lambda *_: False)
    able.diagnose()
    unable.diagnose(without=ability)
    assert any(map(uses, able.probes))
    assert not any(map(uses, unable.probes))


def test_a_framework_that_only_shuffles_is_given_the_shuffle_and_no_polluter():
    simulated = Simulated(lambda _, before: OTHERS[9] in before)
    answer = simulated.diagnose(without=Ability.RUN_AFTER)
    assert (answer.mechanism, answer.conditions.order_seed) == ("order-dependence", 1)
    assert not any(probe.conditions.after for probe in simulated.probes)


def test_a_lead_is_dropped_once_the_test_passes_under_it_and_fails_by_itself():
    probes = Probes(Conditions(), ~NONE, "py", 2)
    twice = next(one for one in probes.likely() if one.conditions.twice)
    # Under the probe it fails three runs in four, and alone one in four.
    under, alone = cycle([False, True, True, True]), cycle([True, False, False, False])

    def run(probe):
        fails = next(under if probe is twice else alone)
        return Seen("failed", (FAILURE,)) if fails else Seen("passed")

    experiment = Experiment(run, ())
    assert experiment.confirm(twice, probes.plain, location_of(FAILURE)) is None
    assert experiment.tallies[twice.name].runs == 1


def test_a_test_that_passes_only_in_a_whole_suite_is_not_called_broken():
    found = diagnose(lambda asked, before: bool(asked.after) or not before)
    assert found.mechanism is None
    assert "It passed in its suite, but no run showed what it needs" in found.evidence[0]
    assert "broken" in diagnose(lambda *_: True).evidence[0]
