"""The App's client against the stand-in, with both sides held to GitHub's description."""

import pytest

from flakewarden.bot.github import GitHubApp
from flakewarden.bot.github.oidc import Verifier
from flakewarden.checks.repository.git import UnknownCommit, read_file
from flakewarden.handlers.ports.github import Annotation, CheckRun
from tests.github import openapi


@pytest.fixture
def app(hub):
    openapi.watch(hub)
    with GitHubApp(app_id=hub.app_id, private_key=hub.private_key, api_url=hub.url) as app:
        yield app


@pytest.fixture
def remote(app, repo):
    return app.remote(app.find(repo.name))


def test_installations(hub, app, repo, remote):
    installation = repo.installation.id
    hub.rename(repo, "store")
    hub.expire_tokens()
    assert [remote.describe()] == app.installed(installation)
    assert (remote.role("maintainer"), remote.role("stranger")) == ("maintain", "read")
    hub.suspend(repo)
    assert app.installed(installation) == []
    hub.uninstall(repo)
    assert (app.installed(installation), app.find(repo.name)) == ([], None)


def test_reading_git(hub, repo, remote):
    start, head = repo.sha("main"), repo.commit("a/b#c", {"src/d/e": "e", "src.txt": None})
    alone = repo.orphan("pages", {"index": ""})
    hub.tree_limit = 1
    assert remote.branch_tip("a/b#c") == remote.resolve(head[:8]) == head
    assert read_file(remote, head, "src/d/e") == b"e"
    assert sorted(remote.files(head, "src")) == ["src/a.py", "src/d/e"]
    assert [it.path for it in remote.changes(start, head)] == ["src.txt", "src/d/e"]
    assert (remote.merge_base(start, head), remote.merge_base(alone, head)) == (start, None)
    assert [it.author for it in remote.commits(start, head)] == ["author"]
    assert [it.id for it in remote.commits(alone, head)] == [start, head]
    with pytest.raises(UnknownCommit):
        remote.commit("1" * 40)


def test_a_pull_request_of_the_apps(repo, remote):
    for content in (b"1", b"2"):
        head = remote.write_branch(
            "app/x", parent=repo.sha("main"), files={"x": content}, message="M"
        )
        pull = remote.open_pull(branch="app/x", base="main", title="T", body="B")
    assert (pull.head, pull.ours, remote.open_pulls()) == (head, True, [pull])
    note = Annotation("x", 1, "failure", "t", "m")
    check = remote.create_check(head, CheckRun(None, "t", "s"))
    remote.update_check(check, CheckRun("failure", "t", "s", (note,) * 51))
    [posted] = remote.checks(head)
    assert (posted.id, posted.completed, posted.annotations) == (check, True, 51)
    repo.review(1, "maintainer")
    assert [it.commit for it in remote.reviews(1)] == [head]
    landed = repo.merge(1, "squash")
    remote.delete_branch("app/x")
    assert (remote.landed_as(1), repo.read("main", "x")) == (landed, "2")
    assert remote.pulls_behind(landed) == [remote.pull(1)]


def test_issues(repo, remote):
    number = remote.open_issue(title="T", body="B").number
    assert (remote.assign(number, "author"), remote.assign(number, "stranger")) == (True, False)
    remote.react(repo.comment(number, "author", "hello").id, "eyes")
    remote.comment(number, "reply")
    remote.edit_issue(number, open=False)
    assert [it.ours for it in remote.comments(number)] == [False, True]
    assert remote.our_issues() == [remote.issue(number)]
    repo.delete_issue(number)
    assert remote.issue(number) is None


def test_actions(hub, repo, remote):
    head = repo.commit("main", {".github/workflows/w.yml": "on: workflow_dispatch"})
    started = remote.dispatch("w.yml", branch="main", inputs={})
    (run,) = repo.dispatched
    claims = Verifier(issuer=hub.oidc_issuer, audience="us").verify(run.oidc_token("us"))
    assert (claims.run_id, claims.workflow) == (started, ".github/workflows/w.yml")
    run.environment()
    (run.workspace / "report").write_text("x")
    archive = run.upload_artifact("results", ".").archive
    run.finish()
    assert remote.workflow_runs(head) == [remote.workflow_run(started, 1)]
    assert [remote.download(it.id, max_bytes=999) for it in remote.artifacts(started)] == [archive]


def test_each_attempt_keeps_its_jobs(repo, remote):
    def listed(attempt):
        return [(job.name, job.conclusion) for job in remote.jobs(run.id, attempt)]

    run = repo.start_workflow()
    run.job("lint", ["true"])
    run.job("test", ["sh", "-c", "echo $GITHUB_JOB; false"], shown_as="Tests (3.12)")
    run.list_job("deploy", "skipped")
    run.finish()
    run.rerun(failed_only=True).environment()
    assert listed(1) == [("lint", "success"), ("Tests (3.12)", "failure"), ("deploy", "skipped")]
    assert (listed(2), listed(3)) == ([("lint", "success"), ("test", None)], [])
    assert [step.conclusion for step in remote.jobs(run.id, 1)[1].steps] == ["failure"]
    assert run.attempts[0].jobs[1].log.endswith("Z test\n")
