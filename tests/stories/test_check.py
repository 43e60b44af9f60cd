"""When the check concludes, and how it is written to GitHub."""

import pytest

from flakewarden.bot.runner.client import encode
from tests.stories.driver import POLICY, TEST, failure

RED, GREEN = ("failure", "1 red"), ("success", "No flaky failures")
WAITING = (None, "Waiting for test reports")


def test_it_waits_while_a_workflow_that_usually_reports_is_running(story):
    story.ci()
    pull = story.open_pr({"a.py": "a = 1\n"})
    assert story.verdict(pull) == WAITING
    run = story.start_ci(pull)
    lint = story.repo.start_workflow("pull_request", pull=pull, path=".github/workflows/lint.yml")
    story.upload(run)
    story.settle()
    assert story.verdict(pull) == WAITING
    run.finish()
    story.settle()
    assert story.verdict(pull) == GREEN
    assert lint.attempts[-1].status == "in_progress"


def test_it_stops_waiting_for_a_workflow_that_never_starts(story):
    story.ci()
    pull = story.open_pr({"README.md": "Filtered out by path.\n"})
    story.advance(minutes=3)
    assert story.verdict(pull) == ("neutral", "No test results for this commit")


def test_the_policy_can_name_the_workflows_to_wait_for(begin):
    story = begin({POLICY: 'workflows = ["ci.yml"]\n'})
    story.start_ci().finish("success")
    story.settle()
    assert story.verdict() == ("failure", "1 missing report")


def test_a_lost_event_does_not_leave_the_check_waiting(story):
    story.ci()
    story.push("main", {"a.py": "a = 1\n"})
    run = story.start_ci()
    story.upload(run)
    story.settle()
    run.finish()
    story.hub.pending.clear()
    story.advance(minutes=11)
    assert story.verdict() == GREEN


def test_a_suite_that_executed_no_test_fails(story):
    story.ci(tests=[TEST], skipped=[TEST])
    assert story.verdict() == ("failure", "1 empty suite")


def test_twenty_thousand_emoji_in_each_of_many_failures_still_fit(story):
    tests = [f"tests/test_{n}.py::test_{'🙂' * 200}" for n in range(120)]
    for at in range(0, len(tests), 8):  # too few to a run to fold
        run = story.start_ci()
        said = "\n".join(["🙂" * 500] * 7)
        unlike = (failure(tests[n], said, f"Kind{n}Error", retried=True) for n in range(at, at + 8))
        story.upload(run, *unlike, tests=tests)
        run.finish()
    story.settle()
    check = story.check()
    assert (check.conclusion, check.title) == ("failure", "120 red")
    assert 50_000 < len(check.summary.encode()) <= 65_535
    assert check.summary.endswith("Comment `/flake status TEST` to read about any test.")
    assert check.summary.count("```") % 2 == 0
    assert len(check.annotations) == 50


def test_ten_suspects_in_one_file_fold(story):
    tests = [f"tests/test_db.py::test_{n}" for n in range(10)]
    for half in (tests[:5], tests[5:]):
        story.ci("main", *(failure(test, retried=True) for test in half), tests=tests)
    assert story.summary().count("### Red") == 1
    assert "### Red: 10 tests in `tests/test_db.py`" in story.summary()


def test_an_unchanged_verdict_is_not_written_again(story):
    story.flake()
    pull = story.docs_pr()
    writes = story.check(pull).writes
    story.push("main", {"a.py": "a = 1\n"})
    story.ci()
    story.advance(days=2)
    assert story.check(pull).writes == writes
    assert story.repo.comments(pull) == []


@pytest.mark.parametrize("suite", [False, True])
def test_asking_for_the_check_again_gives_the_same_answer(story, suite):
    story.flake()
    writes = story.check().writes
    story.repo.rerequest("main", suite=suite)
    story.settle()
    assert story.verdict() == RED
    assert (story.check().writes, len(story.check().annotations)) == (writes + 1, 1)


def test_a_write_that_timed_out_is_not_doubled(story):
    run = story.ci("main", TEST)
    story.upload(run.rerun())
    story.settle()
    before = len(story.repo.checks)
    run.finish()
    story.hub.fail(None, method="PATCH", path="/check-runs/", after=True)
    story.stage.settle(strict=False)
    assert story.stage.service.engine.failures()

    story.stage.service.engine.sweep(patient=False)
    story.advance(minutes=1)

    assert story.verdict() == RED
    assert (len(story.repo.checks), len(story.check().annotations)) == (before, 1)


def test_an_upload_that_did_not_reach_the_app_is_collected_from_its_artifact(story, tmp_path):
    run = story.start_ci()
    (tmp_path / "good.json.gz").write_bytes(encode(story.packed(run, TEST)))
    (tmp_path / "bad.json.gz").write_bytes(b"not gzip")
    run.upload_artifact("flakewarden-test-0-1", tmp_path)
    run.finish("failure")
    story.settle()
    story.ci(run)
    assert story.verdict() == RED
    assert "`flakewarden-test-0-1` was not read in full: the body is not gzip" in story.summary()


def test_a_policy_that_cannot_be_read_fails_until_a_repair_mends_it(story):
    story.push("main", {POLICY: 'mode = "observe"\nlease_day = 7\n'})
    assert story.verdict() == ("failure", "1 unreadable file")
    assert "line 2" in story.summary()
    assert "'lease_days'" in story.summary()
    repair = story.open_pr({POLICY: "lease_days = 7\n"})
    story.land(repair)
    assert story.verdict() == GREEN


def test_installing_the_app_judges_what_is_open_already(begin):
    story = begin(install=False)
    pull = story.open_pr({"a.py": "a = 1\n"})
    story.hub.install(story.repo)
    story.settle()
    assert story.verdict() == story.verdict(pull) == ("neutral", "No test results yet")
