"""What the App takes for a run, for a pass, and for proof that a failing run was whole."""

from flakewarden.checks.runs.upload import Failure, OldReport
from tests.stories.driver import FILE, OTHER, TEST, failure, lease_file, lease_row

GREEN, RED = ("success", "No flaky failures"), ("failure", "1 red")
IMPORT = Failure(test=f"{FILE}::(outside tests)", file=FILE, message="OSError: port in use")
ELSEWHERE = "tests/test_tax.py::test_rate"


def test_a_file_that_fails_to_load_and_then_runs_is_a_suspect(story):
    run = story.ci("main", IMPORT, tests=[ELSEWHERE], problems=("it failed outside its tests",))
    story.ci(run, tests=[ELSEWHERE])
    assert story.verdict() == GREEN
    story.ci(run, tests=[ELSEWHERE, TEST])
    assert story.verdict() == RED
    assert "No test is to blame" in story.summary()
    assert "failed 1 of 2 runs" in story.summary()
    assert "If it is meant to go" not in story.summary()


def test_the_suite_passes_only_in_a_complete_run_of_the_same_shard(story):
    run = story.ci("main", Failure(test="(outside tests)", message="it died"), shard="1/2")
    story.ci(run, shard="2/2")
    story.ci(run, shard="1/2", problems=("it stopped early",))
    assert story.verdict() == GREEN
    story.ci(run, shard="1/2")
    assert story.verdict() == RED


def test_a_failure_with_no_subject_is_still_noted_after_a_green_rerun(story):
    story.ci(story.ci(tests=[], exit_code=1, problems=("the command left no report",)))
    assert story.verdict() == GREEN
    assert "attempt 1" in story.summary()
    assert "the command left no report" in story.summary()


def test_a_cached_pass_is_no_pass_and_no_vacuous_run(story):
    story.ci(story.ci("main", TEST), tests=[], listed=(TEST, OTHER))
    assert story.verdict() == GREEN


def test_a_report_that_is_on_record_already_is_no_second_run(story):
    restored = {"reports": ("a" * 64,), "old_reports": (OldReport(digest="a" * 64, passed=(0, 1)),)}
    story.ci(**restored)
    story.push("main", {"README.md": "Other words.\n"})
    run = story.ci(story.ci("main", TEST), **restored)
    assert story.verdict() == GREEN
    story.ci(run, reports=("b" * 64,), old_reports=(OldReport(digest="b" * 64, passed=(0, 1)),))
    assert story.verdict() == RED
    assert "failed 1 of 3 runs" in story.summary()


def test_a_report_that_proves_nothing_is_held_against_the_last_green_run(begin):
    story = begin(lease_file())

    def receipt(target="main", **results):
        story.ci(target, TEST, whole=False, **results)
        return story.receipt.whole, *story.receipt.notes

    assert receipt() == (False, "no green run of this job is on record, to show which tests it has")
    story.ci()
    pull = story.open_pr({"a.py": "a = 1\n"})
    assert receipt(pull, tests=[TEST]) == (False, f"the job's last green run also ran {OTHER}")
    assert receipt(pull, skipped=[OTHER])[0] is False
    assert receipt(pull, tests=[TEST, OTHER, ELSEWHERE]) == (True,)


def test_a_name_that_several_tests_share_is_under_no_lease(begin):
    story = begin(lease_file())
    story.ci("main", TEST, ambiguous=(TEST,))
    assert story.receipt.owned == ()


def test_a_hook_is_told_what_the_receipt_will_say_and_nothing_is_stored(begin):
    subtest = Failure(test="x/shop::TestTable/slow", message="late")
    rows = lease_row(locations=["AssertionError in test_total"]), lease_row("x/shop::TestTable")
    story = begin(lease_file(*rows, lease_row(OTHER, expires_on="2027-01-02")))
    run, stored = story.start_ci(), story.stage.service.ledger.of(story.repo.id).runs
    client = story.client(run.oidc_token(story.stage.url))
    for failing, owned in (
        (failure(), True),
        (failure(kind="OSError"), False),
        (failure(OTHER), False),
        (subtest, True),
    ):
        before, so_far = stored.newest_id(), story.packed(run, failing)
        told = client.leases(story.repo.name, so_far).owned
        assert (bool(told), stored.newest_id()) == (owned, before)
        assert client.upload(story.repo.name, so_far).owned == told
