"""A job speaks for the run that it belongs to, whatever its upload says."""

from dataclasses import replace
from itertools import product

import pytest

from flakewarden.bot.runner.client import encode
from flakewarden.checks.runs.upload import Origin
from flakewarden.handlers.ports.events import RunRecorded
from flakewarden.handlers.routing import where
from tests.stories.driver import TEST, failure, lease_file
from tests.stories.real import Real
from tests.stories.test_real_runners import FLAKY, PYTEST

GREEN, RED = ("success", "No flaky failures"), ("failure", "1 red")
LISTED = ("success", "1 flaky in pull requests")
CHANGE = {"cart.py": "def total(prices):\n    return sum(prices) + 0\n"}


def by_token(story, run, upload, folder, **claims):
    client = story.client(run.oidc_token(story.stage.url, **claims))
    return client.upload(story.repo.name, upload)


def by_artifact(story, run, upload, folder):
    (folder / "upload.json.gz").write_bytes(encode(upload))
    run.upload_artifact("flakewarden-test", folder)


def finished(story, run, send, upload, folder, **claims):
    answer = send(story, run, upload, folder, **claims)
    run.finish()
    story.settle()
    return answer


def lies(own, theirs):
    """Uploads that name everything, the head or the tree of another run."""
    return {
        "everything": theirs,
        "head": replace(own, origin=replace(own.origin, head=theirs.origin.head)),
        "tree": replace(own, commit=theirs.commit, tree=theirs.tree),
    }


@pytest.mark.parametrize("send", [by_token, by_artifact])
def test_a_pull_requests_job_turns_only_its_own_check_red(story, tmp_path, send):
    neighbour = story.open_pr({"docs/a.md": "Words.\n"})
    runs = {"main": story.ci(), "neighbour": story.ci(neighbour)}
    for victim, lie in product(runs, ("everything", "head", "tree")):
        run = story.start_ci(pull := story.open_pr({f"{victim}_{lie}.py": "a = 1\n"}))
        said = failure(kind=f"{victim}_{lie}_Error", retried=True)  # the same would be everyone's
        own, theirs = (story.packed(it, said) for it in (run, runs[victim]))

        finished(story, run, send, lies(own, theirs)[lie], tmp_path)

        assert story.verdict(pull) == RED, (victim, lie)
        assert (story.verdict(), story.verdict(neighbour)) == (LISTED, GREEN), (victim, lie)


def test_the_job_is_told_whom_it_spoke_for(story, tmp_path):
    main, run = story.ci(), story.start_ci(pull := story.open_pr(CHANGE))
    answer = by_token(story, run, story.packed(main), tmp_path)
    [note] = answer.notes
    assert note.startswith(f"this job was started for pull request {pull.number}, and its results")


@pytest.mark.parametrize("send", [by_token, by_artifact])
def test_a_branchs_job_cannot_speak_for_main(story, tmp_path, send):
    main = story.ci()
    story.push("topic", CHANGE)
    finished(story, story.start_ci("topic"), send, story.packed(main, TEST), tmp_path)
    assert story.verdict() == GREEN


@pytest.mark.parametrize("send", [by_token, by_artifact])
def test_one_pull_request_cannot_supply_anothers_missing_report(story, tmp_path, send):
    story.docs_pr()
    silent = story.start_ci(neighbour := story.open_pr({"docs/a.md": "Words.\n"}))
    silent.finish("failure")
    run = story.start_ci(story.open_pr(CHANGE))

    finished(story, run, send, story.packed(silent), tmp_path)

    story.repo.rerequest(neighbour)
    story.settle()
    assert story.verdict(neighbour) == ("failure", "1 missing report")


@pytest.mark.parametrize("copied", ["tree", "head"])
def test_a_fork_that_copies_a_merged_pull_request_indicts_nobody_else(story, tmp_path, copied):
    merged = story.open_pr(CHANGE)
    story.ci(merged)
    story.repo.commit("copy", CHANGE, "Again", author="stranger")
    if copied == "head":
        story.repo.tips["copy"] = merged.head
    story.merge(merged)
    story.ci()
    pull = story.repo.open_pull("copy", None, "stranger", "Again", "", fork=True)
    story.settle()
    run = story.start_ci(pull)
    upload = story.packed(run, failure(retried=True))
    upload = replace(upload, origin=replace(upload.origin, pull=merged.number))

    finished(story, run, by_artifact, upload, tmp_path)

    assert (story.verdict(pull), story.verdict()) == (RED, GREEN)


def test_a_forks_uploads_for_one_commit_share_one_limit(story, tmp_path):
    run = story.start_ci(pull := story.open_pr(CHANGE, by="stranger", fork=True))
    for shard in "123":
        upload = story.packed(run, shard=f"{shard}/3", ambiguous=("",) * 900_000)
        (tmp_path / f"{shard}.json.gz").write_bytes(encode(upload))
    run.upload_artifact("flakewarden-test", tmp_path)
    run.finish()
    story.settle()
    assert len(story.stage.service.ledger.of(story.repo.id).runs.on(pull.head)) == 2
    assert "with this fork's other uploads for the commit, the JSON holds" in story.summary(pull)


def test_a_run_beside_a_pull_request_speaks_for_that_one_alone(story, tmp_path):
    pull, neighbour = story.open_pr(CHANGE), story.docs_pr()
    run, beside = story.start_ci(), {"event_name": "pull_request_target", "head_ref": pull.ref}
    for target in ("main", neighbour, pull):
        tested = story.start_ci(target)
        by_token(story, run, story.packed(tested, failure(retried=True)), tmp_path, **beside)
        story.upload(tested)
        tested.finish()
    story.upload(run)
    run.finish()
    story.settle()
    assert [story.verdict(it) for it in ("main", neighbour, pull)] == [LISTED, GREEN, RED]


def test_a_nightly_job_may_test_another_branch_but_not_call_it_main(begin, tmp_path):
    story = begin({".github/flakewarden.toml": 'branches = ["release"]\n'})
    tip = story.push("release", CHANGE)
    tested = {"commit": tip, "tree": story.repo.store.commits[tip].tree}
    for said, verdict in (("main", GREEN), ("release", RED)):
        run = story.repo.start_workflow("schedule")
        origin = Origin(head=tip, branch=said)
        upload = story.packed(run, failure(retried=True), origin=origin, **tested)
        finished(story, run, by_token, upload, tmp_path)
        assert story.verdict("release") == verdict


def test_branch_main_in_a_pull_requests_job_is_ignored(begin, tmp_path):
    story = begin(FLAKY)
    pull, real = story.open_pr(lease_file()), Real(story, tmp_path, PYTEST)
    done = real.ci(pull, "--branch", "main", LUCK="bad", FLAKEWARDEN_URL="")
    assert done.returncode == 1  # its own lease file forgives nothing
    assert f"ignored: this job is for pull request {pull.number}" in done.stderr
    real.ci(real.run, "--branch", "main", LUCK="good")
    listed = ("neutral", f"No test results for this commit, {LISTED[1]}")
    assert (story.verdict(pull)[1][:5], story.verdict()) == ("1 red", listed)


def test_a_run_that_waits_for_its_place_does_not_make_a_mended_failure_unconfirmed(
    story, monkeypatch
):
    async def held_up(*_):
        pass

    story.ci()
    pull = story.open_pr({"cart.py": "total = 41\n"})
    with monkeypatch.context() as patch:
        patch.setattr(type(story.stage.service), "enqueue", held_up)
        failed = story.upload(story.start_ci(pull), TEST)
    story.push(pull.branch, {"cart.py": "total = 42\n"})
    with monkeypatch.context() as patch:
        patch.setattr(type(story.stage.service), "enqueue", held_up)
        passed = story.upload(story.start_ci(pull))
    for receipt in (failed, passed):
        its = where(story.stage.service.ledger.repository(story.repo.id))
        story.stage.service.engine.enqueue(RunRecorded(**its, run=receipt.run))
        story.settle()
    assert story.status(f"pull={pull.number}")["unconfirmed"] == []
    [history] = story.stage.service.ledger.of(story.repo.id).failures.histories([TEST])
    assert history.rows[0].was_mended
