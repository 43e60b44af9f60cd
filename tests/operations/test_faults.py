"""The fault run in short. benchmarks/fault_run.py is the same at full size."""

from tests.operations.faults import compare
from tests.postgres import running_postgres
from tests.stories.driver import OTHER, TEST


def test_faults_change_no_check_issue_look_or_notice(tmp_path):
    with running_postgres(durable=True) as postgres:
        peace, trouble = compare(tmp_path, postgres, seed=1, teams=1, kills=1)

    assert trouble.rounds == peace.rounds
    [end] = peace.rounds[-1].values()
    assert end["looks"] == [(1, "reported", False), (2, "reported", True)]
    assert end["dispatches"] == 4  # two looks, a diagnosis, and the leased test's scheduled run
    assert (len(end["issues"]), end["main"][:2]) == (2, ("failure", "1 red, 1 explained"))
    assert (len(end["failures"][TEST]), len(end["failures"][OTHER])) == (1, 2)
    assert end["notices"] == [
        "1 lease expired",
        "2 flaky tests turned red",
        "Flaky tests in the week of 2027-01-11",
        "pull request awaits approval",
        "the fix for 1 flaky test is accepted",
    ]
    struck = {name for name, count in trouble.counts.items() if count}
    assert struck >= {"kill -9", "database restarts", "answers lost after a write"}
    assert struck >= {"GitHub 5xx", "GitHub 403", "GitHub 429", "uploads while GitHub stalls"}
    assert struck >= {"deliveries doubled", "deliveries dropped", "deliveries out of order"}
