"""A re-run erases the artifacts before the App has them, and the logs still tell of the failure."""

import hashlib
import re
import socket
from pathlib import Path

import pytest

from flakewarden.bot.demo.standin import Step
from flakewarden.bot.demo.team import FLAKEWARDEN
from flakewarden.bot.runner.client import encode
from flakewarden.checks.intake.log_copies import copy_of
from flakewarden.checks.intake.log_lines import Copy, lines_of
from tests.stories.driver import FILE, OTHER, TEST, failure, lease_file

RED, GREEN = ("failure", "1 red"), ("success", "No flaky failures")
UNREAD = ("neutral", "1 unread attempt")
CHANGE = {"cart.py": "def total(prices):\n    return sum(prices)\n"}
FLAKY = """\
import os


def test_total():
    assert os.environ["LUCK"] == "good", os.environ["DB_PASSWORD"]
"""


@pytest.fixture
def unsent(story, tmp_path_factory):
    """Adds a CI job that could not reach the App: it leaves an artifact, and a copy in its log."""

    def job(run, *failing, name="test", **results):
        upload, folder = story.packed(run, *failing, **results), tmp_path_factory.mktemp("outbox")
        (folder / "upload.json.gz").write_bytes(encode(upload))
        run.upload_artifact(f"flakewarden-{name}-{run.attempt}", folder)
        listed = logged(run, copy_of(upload), name, failed=upload.exit_code)
        return upload, listed

    return job


def logged(run, copy, name="test", failed=True):
    step = Step("Test", "failure" if failed else "success", "\n".join(lines_of(copy, run.id)))
    return run.list_job(name, None, step)


def passes_again(story, run, **options):
    """Ends the attempt, and re-runs it before the App hears. The App is back for the upload."""
    run.finish()
    story.upload(run.rerun(**options))
    run.finish()


def log_calls(story):
    paths = (one.path for one in story.hub.requests)
    return [path for path in paths if re.search(r"/actions/jobs/\d+/logs$", path)]


def stored(story, run):
    ledger = story.stage.service.ledger.of(story.repo.id)
    return sorted((one.ci.attempt, one.failed) for one in ledger.runs.on(run.trigger.head))


def hashed(count):
    return [f"{FILE}::test_{hashlib.sha256(b'%d' % n).hexdigest()}" for n in range(count)]


def test_a_rerun_while_the_app_is_down_forgives_nothing(begin):
    story, secret = begin({FILE: FLAKY}), "Vq7-under-the-mat-Zk3"
    pull = story.open_pr(CHANGE)
    run = story.start_ci(pull)
    command = [*FLAKEWARDEN, "run", "--", "python", "-m", "pytest", "-q"]
    env = story.environment() | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "DB_PASSWORD": secret}

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        away = {"FLAKEWARDEN_URL": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        first = run.job("test", command, env | away | {"LUCK": "bad", "PYTHONIOENCODING": "ascii"})
    assert (first.returncode, "cannot reach the App" in first.stderr) == (1, True)
    assert run.upload_artifact("flakewarden-1", Path(run.variables["RUNNER_TEMP"], "flakewarden"))
    [step] = run.attempts[0].jobs[0].steps
    assert re.search(r"^::group::.*\n.*\n::endgroup::$", step.output, re.MULTILINE)
    # The runner masks every secret of the job, however short.
    step.output = re.sub("flakewarden|1|a", "***", step.output)
    run.finish()
    run.rerun()
    for delivery in [*story.hub.pending]:
        story.hub.drop(delivery)

    again = run.job("test", command, env | {"LUCK": "good"})
    assert (again.returncode, "::group::" in again.stderr, run.artifacts) == (0, False, [])
    run.finish()
    story.settle()

    assert story.verdict(pull) == RED
    assert "AssertionError: [redacted]" in story.summary(pull)
    assert f"attempt 1]({run.url}/attempts/1) and passed in" in story.summary(pull)


def test_a_rerun_after_the_app_has_collected_asks_for_no_log(story, unsent):
    unsent(run := story.start_ci(), TEST)
    run.finish()
    story.settle()
    story.hub.requests.clear()
    story.ci(run)
    assert story.verdict() == RED
    assert not [one.path for one in story.hub.requests if "/attempts/1" in one.path]
    assert log_calls(story) == []


def test_a_rerun_erases_an_artifact_that_github_had_yet_to_list(story, unsent):
    unsent(run := story.start_ci(), name="mac", variant="mac")
    with story.hub.lagging(story.repo, "/artifacts$"):
        unsent(run, TEST)
        run.finish()
        story.settle()
    story.ci(run)
    assert (story.verdict(), len(log_calls(story))) == (RED, 1)


def test_one_cells_failure_does_not_stand_for_that_of_a_cell_listed_late(story, unsent):
    unsent(run := story.start_ci(), OTHER, name="mac", variant="mac")
    with story.hub.lagging(story.repo, "/artifacts$"):
        unsent(run, TEST)
        run.finish()
        story.settle()
    story.ci(run)
    assert (story.verdict(), stored(story, run)[:2]) == (RED, [(1, 1), (1, 1)])


@pytest.mark.parametrize(
    "attempts",
    [[[], [TEST]], [[], [TEST], []], [[failure(retried=True)], []]],
    ids=["passes first", "fails in between", "retried in a job that passed"],
)
def test_the_app_is_down_for_every_attempt(story, unsent, attempts):
    run = story.start_ci()
    for number, failing in enumerate(attempts):
        unsent(run.rerun() if number else run, *failing)
        run.finish()
    story.order = reversed if len(attempts) > 2 else None
    story.settle()
    assert story.verdict() == RED
    assert stored(story, run) == [(n, len(failing)) for n, failing in enumerate(attempts, 1)]
    assert len(log_calls(story)) == len(attempts) - 1


def test_a_run_that_comes_by_api_artifact_and_log_is_stored_once(story, unsent):
    run = story.start_ci()
    upload, _ = unsent(run, TEST)
    story.client(run.oidc_token(story.stage.url)).upload(story.repo.name, upload)
    story.stage.service.engine.drain()
    unsent(run, name="mac", variant="mac")
    passes_again(story, run, failed_only=True)
    story.settle()
    assert (story.verdict(), len(log_calls(story))) == (RED, 2)
    assert stored(story, run) == [(1, 0), (1, 1), (2, 0)]


def test_one_job_of_an_unnamed_matrix_could_not_upload(story, unsent):
    run = story.start_ci()
    for cell in "ab":
        story.upload(run, instance=cell)
    unsent(run, TEST, instance="c")
    run.list_job("deploy", "skipped")
    run.finish()
    story.upload(run.rerun(failed_only=True), instance="d")
    run.artifacts.clear()  # as a step with `overwrite: true` would
    run.finish()
    story.settle()
    assert (story.verdict(), len(log_calls(story))) == (RED, 1)


def test_a_new_kind_of_failure_in_a_leased_test_of_a_job_that_passed(story, unsent):
    story.flake()
    story.push("main", lease_file())
    _, job = unsent(run := story.start_ci(), failure(kind="KeyError"))
    job.steps[0].conclusion = "success"  # read from git, a lease with no locations covers any
    passes_again(story, run)
    story.settle()
    assert story.verdict() == RED


def test_a_forks_log_speaks_only_for_its_pull_request(story, unsent):
    main = story.ci()
    pull = story.open_pr(CHANGE, by="stranger", fork=True)
    run = story.start_ci(pull)
    unsent(run, TEST)
    lie = story.packed(main, failure(OTHER, retried=True))  # main's commit, tree and branch
    logged(run, copy_of(lie), "lie")
    run.finish()
    unsent(run.rerun())
    run.finish()
    story.settle()
    assert story.verdict(pull) == ("failure", "2 red")
    assert story.verdict() == story.verdict(story.docs_pr()) == GREEN


@pytest.mark.parametrize("then", ["amend", "merge"])
def test_the_pull_request_moves_on_before_the_app_is_back(story, unsent, then):
    story.ci()
    pull = story.open_pr(CHANGE)
    story.repo.commit(pull.branch, {"a.py": "a = 1\n"})
    unsent(run := story.start_ci(pull), TEST)
    run.finish()
    unsent(run.rerun())
    run.finish()
    if then == "merge":
        story.repo.merge(pull, "squash")
    else:
        story.repo.amend(pull.branch, {"b.py": "b = 1\n"})
    story.order = reversed
    story.ci("main" if then == "merge" else pull)
    assert story.verdict("main" if then == "merge" else pull) == RED


def test_a_short_copy_indicts_and_leaves_the_inventory_alone(story, unsent):
    story.tests += hashed(5_000)
    story.flake("main", OTHER)
    story.push("main", CHANGE)
    unsent(run := story.start_ci(), TEST)
    run.finish()
    run.rerun().finish("cancelled")
    story.settle()
    assert stored(story, run) == [(1, 1)]
    assert "which holds only the failures" in story.summary()
    assert "If it is meant to go" not in story.summary()
    story.ci(run)
    assert story.verdict() == ("failure", "2 red")


def test_a_log_that_is_not_ready_is_waited_for_and_asked_for_again(story, unsent):
    _, job = unsent(run := story.start_ci(), TEST)
    unsent(run, name="mac", variant="mac")
    job.log_status = 404
    passes_again(story, run)
    story.settle()
    assert story.verdict() == (None, "Waiting for test reports")
    story.advance(minutes=11)
    assert story.verdict() == UNREAD
    assert "the log of `test` cannot be had from GitHub. **A test that" in story.summary()
    job.log_status = 200
    story.repo.rerequest("main")
    story.settle()
    assert story.verdict() == RED
    assert sum(f"/{job.id}/" not in path for path in log_calls(story)) == 1


def test_an_unread_attempt_stays_with_its_pull_request_after_a_push(story, unsent):
    pull = story.open_pr(CHANGE)
    _, job = unsent(run := story.start_ci(pull), TEST)
    job.log_status = 404
    passes_again(story, run)
    story.push(pull.branch, {"a.py": "a = 1\n"})
    story.ci(pull)
    story.advance(minutes=11)
    assert story.verdict(pull) == UNREAD
    job.log_status = 200
    story.repo.rerequest(pull)
    story.settle()
    assert story.verdict(pull) == RED


def test_an_outage_of_the_logs_holds_the_check_and_loses_nothing(story, unsent):
    unsent(run := story.start_ci(), TEST)
    passes_again(story, run)
    outage = story.hub.fail(503, path="/log$", times=1_000)
    story.stage.settle(strict=False)
    assert story.verdict() == (None, "Waiting for test reports")
    outage.times = 0
    story.stage.service.engine.sweep(patient=False)
    story.settle()
    assert story.verdict() == RED


def test_what_cannot_be_read_is_said_and_is_not_clean(story):
    def deleted(run, copy):
        logged(run, copy).log_status = 410

    def damaged(run, copy):
        [step] = logged(run, copy).steps
        step.output = step.output.encode().decode("cp1252", "replace")

    for leave, words in [
        (deleted, "has been deleted"),
        (damaged, "has a damaged copy of them"),
        (lambda run, copy: logged(run, Copy(encode({}))), "has a copy that is not a valid upload"),
        (lambda run, copy: logged(run, Copy(b"", 7)), "had no room for all of its failures"),
    ]:
        story.push("main", {"a.py": f"a = {words!r}\n"})
        run = story.start_ci()
        leave(run, copy_of(story.packed(run, TEST)))
        passes_again(story, run)
        story.settle()
        assert story.verdict() == UNREAD
        assert f"the log of `test` {words}" in story.summary()
        assert "failed without a report" not in story.summary()


def test_a_workflow_that_never_reports_has_no_log_read(story):
    story.ci()
    lint = story.repo.start_workflow(path=".github/workflows/lint.yml")
    lint.finish()
    story.settle()
    lint.rerun().list_job("lint", None, Step("Lint", "failure"))
    lint.finish()
    lint.rerun().finish()
    story.settle()
    assert (story.verdict(), log_calls(story)) == (GREEN, [])
