"""`measure`, for one test and for a whole suite."""

import json

import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.measure import check_suite, measure
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.bot.runner.jobs.tasks import carry_out
from flakewarden.checks.attempts import Count
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.jobs.measure import MeasureTask
from flakewarden.checks.runs.history import Identity
from flakewarden.checks.signatures import sign
from tests.door import COMMAND, SCRIPT, SHELL_TEST, TEST, shell_test

ORDERED = {
    "test_a.py": """
        state = []
        def test_first(): state.append(1)
        def test_a(): assert not state
        def test_needy(): assert state
    """
}


def job_for(door, files, test, **conditions):
    commit, asked = door.commit(files), Conditions(**conditions)
    return JobRequest(test=test, commit=commit, conditions=asked, policy=Policy()), Checkout(
        door.root
    )


@pytest.mark.parametrize("jobs", [1, 3])
def test_it_counts_alone_and_in_the_suite(door, jobs):
    door.commit(ORDERED)
    done = door.flakewarden("measure", "--test", TEST, "--runs", 2, "--jobs", jobs, "--json")
    answer = json.loads(done.stdout)
    assert done.returncode == 0
    assert answer["alone"] == {"runs": 2, "failed": 0}
    assert answer["in_suite"] == {"runs": 2, "failed": 2}
    assert answer["intervals"]["alone"] == pytest.approx([0, 1 - 0.025**0.5])
    assert [failure["test"] for failure in answer["failures"]] == [TEST]
    assert not door.attempts()


def test_a_runner_tells_the_app_where_a_single_test_failed(door):
    commit = door.commit({"test_a.py": "def test_a(): raise KeyError"})
    task = MeasureTask(commit=commit, gate=commit, tests=(Identity("", TEST),), runs=1)
    [found] = carry_out(task, Checkout(door.root), Progress()).measurements
    assert [sign(failure).location for failure in found.failures] == ["KeyError in test_a"]


def test_it_prints_the_interval_and_the_next_step(door):
    door.commit(shell_test("echo >> $OUTSIDE/runs; test $(wc -l < $OUTSIDE/runs) != 2"))
    done = door.flakewarden("measure", "--test", "works", "--runs", 4, "--command", COMMAND)
    assert f"whole name is {SHELL_TEST}" in done.stderr
    assert "failed 1 of 4 (95% interval 0.6% to 80.6%)" in done.stdout
    assert f"Next: flakewarden diagnose --test {SHELL_TEST}" in done.stdout
    assert "--command 'sh run.sh {junit}'" in done.stdout


def test_a_run_that_timed_out_is_neither_a_pass_nor_a_failure(door):
    files = shell_test("tail -f /dev/null")
    answer = measure(*job_for(door, files, SHELL_TEST, command=COMMAND, runs=1, timeout=1))
    assert (answer.alone, answer.uncounted) == (Count(runs=0, failed=0), 1)


def test_a_suite_that_minds_its_order_fails_the_check(door):
    door.commit(ORDERED)
    done = door.flakewarden(
        "measure", "--shuffled", "--each-alone", "--runs=2", "--jobs=2", "--json"
    )
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["tests"], answer["failed_in_order"]) == (1, 3, [TEST])
    assert answer["shuffled"] == {"runs": 2, "failed": 2}
    assert answer["failed_alone"] == ["test_a.py::test_needy"]


def test_an_independent_suite_passes_the_check(door):
    answer = check_suite(*job_for(door, {"test_a.py": "def test_a(): pass"}, "", runs=1))
    assert (answer.passed, answer.shuffled.runs, answer.alone.runs) == (True, 1, 1)


def test_node_runs_the_whole_suite_or_moves_the_test_to_its_end(door, script):
    files = script("it('it (works)', () => { expect(n).toBe(0) }); it('dirt', () => { n = 2 });")
    with door.harness(files, SCRIPT) as run:
        assert run(scope="last").outcome == "failed"
        assert list(run(scope="in-suite", test="").reported.values()) == ["passed", "passed"]
