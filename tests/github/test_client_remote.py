"""Every call of the client against the stand-in, each held to GitHub's OpenAPI description."""

import io
import zipfile
from dataclasses import replace

import pytest

from flakewarden.bot.demo.standin import StandIn
from flakewarden.bot.github import GitHubApp
from flakewarden.bot.github.oidc import Verifier
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.checks.repository.git import UnknownCommit, read_file
from flakewarden.checks.repository.github import Pull
from flakewarden.handlers.ports.github import (
    Annotation,
    Artifact,
    CheckRun,
    IssuesDisabled,
    Refused,
    Unavailable,
)
from tests.github.openapi import watch

PERMISSIONS = dict.fromkeys(["actions", "checks", "contents", "issues", "pull_requests"], "write")
ROLES = {"maintainer": "maintain", "owner": "admin", "author": "write", "triager": "triage"}
FILES = {
    "README.md": "Shop",
    "run": "echo",
    "src/a/one.py": "1",
    "src/a/{é} #?.py": "2",
    "src/b/two.py": "3",
    "vendor/deep/lib.bin": bytes(range(256)),
    "was-file": "4",
    "was-folder/inner": "5",
    ".github/workflows/work.yml": "on: {workflow_dispatch: {inputs: {job: {}}}}",
}
EDITS = {
    "README.md": None,
    "run": "#!/bin/sh",
    "src/a/one.py": "one",
    "src/new/deep/x.py": "6",
    "was-file": None,
    "was-file/inner": "4",
    "was-folder/inner": None,
    "was-folder": "5",
}
NOWHERE = "1" * 40


@pytest.fixture
def hub(tmp_path):
    with StandIn(tmp_path / "hub", permissions=PERMISSIONS, events=[]) as hub:
        watch(hub)
        yield hub


@pytest.fixture
def repo(hub):
    return hub.create_repository("acme/shop", FILES, collaborators=ROLES)


@pytest.fixture
def app(hub):
    with GitHubApp(app_id=hub.client_id, private_key=hub.private_key, api_url=hub.url) as app:
        yield app


@pytest.fixture
def remote(app, repo):
    return app.remote(app.find("acme/shop"))


def answers(git, base, side, head):
    commits = [git.commit(head), *git.commits(base, head), *git.commits(head, base)]
    return [
        # A checkout knows no logins, and GitHub drops a message's last newline.
        [replace(c, author=None, committer=None, message=c.message.rstrip()) for c in commits],
        [git.blob_id(base, path) for path in [*FILES, "src", "run/x", "absent/x", "SRC/a/one.py"]],
        [git.files(head, folder) for folder in ("", "src", "src/a/", "run", "absent")],
        [list(git.changes(*pair)) for pair in ((base, head), (head, side), (base, base))],
        [git.merge_base(side, head), git.merge_base(base, head), git.merge_base(head, head)],
        read_file(git, head, "vendor/deep/lib.bin"),
    ]


@pytest.mark.parametrize("tree_limit", [100_000, 2])
def test_git_answers_match_a_checkouts_and_are_fetched_once(hub, repo, app, remote, tree_limit):
    hub.tree_limit = tree_limit
    base, side = repo.sha("main"), repo.commit("side", {"side": "7"})
    repo.commit("main", EDITS, "Rework\n\nFlake-mechanism: clock")
    commits = base, side, repo.commit("main")
    expected = answers(Checkout(repo.store.folder), *commits)
    assert answers(remote, *commits) == expected
    assert remote.commit(side).author == "author"

    again = app.remote(remote.describe())
    hub.requests.clear()
    assert answers(again, *commits) == expected
    assert hub.requests == []


def test_changes_open_only_the_folders_that_differ(hub, repo, remote):
    before, after = repo.sha("main"), repo.commit("main", {f"src/{n}": "x" for n in range(301)})
    assert len(remote.changes(before, after)) == 301
    assert sum("/git/trees/" in request.path for request in hub.requests) == 4


def test_commits_are_listed_past_250(repo, remote):
    made = [repo.sha("main")]
    tree = repo.store.commits[made[0]].tree
    for _ in range(260):
        made.append(repo.write_commit(tree, made[-1:], "Step", "author"))
    assert [commit.id for commit in remote.commits(made[0], made[-1])] == made[1:]


def test_a_missing_commit_is_not_an_unrelated_one(repo, remote):
    tip = repo.sha("main")
    orphan = repo.write_commit(repo.store.add_tree({}), [], "Orphan", "author")
    assert remote.merge_base(tip, orphan) is None
    assert len(remote.changes(orphan, tip)) == len(FILES)
    for call in (remote.merge_base, remote.commits, remote.changes, remote.blob_id, remote.files):
        with pytest.raises(UnknownCommit):
            call(NOWHERE, tip)


def test_installations(hub, repo, app):
    hub.create_repository("acme/other", install=False)
    found = app.find("ACME/Shop")
    assert (found.id, found.name, found.default_branch) == (repo.id, "acme/shop", "main")
    assert app.installed(found.installation) == [found]
    assert app.find("acme/other") is app.find("acme") is app.find("a/b/c") is None
    hub.suspend(repo)
    assert (app.installed(found.installation), app.find("acme/shop")) == ([], None)
    hub.uninstall(repo)
    assert app.installed(found.installation) == []


def test_calls_outlive_a_rename_and_a_revoked_token(hub, repo, remote):
    issue = remote.open_issue(title="Lease", body="")
    hub.rename(repo, "store")
    hub.expire_tokens()
    remote.comment(issue.number, "Still here")
    assert [comment.body for comment in repo.comments(issue.number)] == ["Still here"]
    assert replace(remote.issue(issue.number), url=issue.url) == issue
    assert remote.describe().name == "acme/store"


def test_a_write_whose_answer_was_lost_happens_once(hub, repo, remote):
    hub.fail(None, method="POST", path="/issues$", after=True)
    with pytest.raises(Unavailable):
        remote.open_issue(title="Lease", body="")
    assert len(remote.our_issues()) == 1


def test_roles_and_abbreviations(repo, remote):
    roles = [remote.role(login) for login in ROLES]
    assert roles == ["maintain", "maintain", "write", "read"]
    tip = repo.sha("main")
    repo.force_push("abcdef12", "main")
    assert remote.resolve(tip[:8].upper()) == tip
    assert {remote.resolve(name) for name in ("main", "abcdef12", NOWHERE)} == {None}


def test_a_pull_request_from_opening_to_landing(repo, remote):
    head = repo.commit("fix", {"a": "1"})
    number = repo.open_pull("fix", body="Why", fork=True).number
    repo.review(number, "maintainer")
    sides = {"head": head, "branch": "fix", "target": "main", "fork": True}
    pull = Pull(number=number, state="open", author="author", body="Why", **sides)
    assert remote.open_pulls() == [remote.pull(number)] == [pull]
    assert remote.landed_as(number) is remote.pull(99) is None
    [review] = remote.reviews(number)
    assert (review.login, review.state, review.commit) == ("maintainer", "APPROVED", head)
    assert remote.issue(number).is_pull

    landed = repo.merge(number, "squash")
    assert remote.landed_as(number) == landed
    assert remote.pulls_behind(landed) == [replace(pull, state="merged")]
    assert remote.open_pulls() == []


def test_a_file_that_we_write_stays_executable(repo, remote):
    base = repo.commit("main", {"run": "#!/bin/sh\n"})
    head = remote.write_branch("ours", parent=base, files={"run": b"1", "new": b"2"}, message="Run")
    assert [repo.store.files(head)[path].mode for path in ("run", "new")] == ["100755", "100644"]


def test_our_own_branch_and_pull_request(repo, remote):
    branch, base = "flakewarden/lease/{a}#é%41&x", repo.sha("main")
    numbers = set()
    for content in (b"one", b"two"):
        head = remote.write_branch(branch, parent=base, files={"ci/a": content}, message="Lease")
        pull = remote.open_pull(branch=branch, base="main", title="Lease", body="")
        numbers.add(pull.number)
    assert (pull.ours, pull.author_is_bot, pull.fork, pull.head) == (True, True, False, head)
    assert len(numbers) == 1
    assert (repo.read(branch, "ci/a"), repo.read(branch, "README.md")) == ("two", "Shop")
    assert remote.commit(remote.branch_tip(branch)).parents == (base,)

    remote.close_pull(pull.number)
    assert remote.pull(pull.number).state == "closed"
    remote.delete_branch(branch)
    remote.delete_branch(branch)
    assert remote.branch_tip(branch) is None
    with pytest.raises(Refused, match="default branch"):
        remote.delete_branch("main")
    with pytest.raises(Refused, match="422"):
        remote.open_pull(branch=branch, base="main", title="Lease", body="")


def test_checks_carry_any_number_of_annotations(repo, remote):
    head = repo.sha("main")
    notes = tuple(Annotation("a.py", n, "failure", "Flaky", "It failed.") for n in range(1, 102))

    def latest():
        check = remote.checks(head)[-1]
        return check.id, check.completed, check.annotations

    assert remote.checks(head) == []
    first = remote.create_check(head, CheckRun("failure", "1 red", "A suspect.", notes))
    assert latest() == (first, True, 101)

    second = remote.create_check(head, CheckRun(None, "Waiting", "No report yet."))
    assert latest() == (second, False, 0)
    remote.update_check(second, CheckRun("neutral", "1 owned", "A lease.", notes[:51]))
    assert latest() == (second, True, 51)
    assert (repo.check(head).conclusion, repo.check(head).title) == ("neutral", "1 owned")


def test_workflow_runs_and_their_artifacts(repo, remote, tmp_path):
    run = repo.start_workflow()
    run.finish("failure")
    run.rerun()
    [last] = remote.workflow_runs(repo.sha("main"))
    assert (last.attempt, last.conclusion, last.fork) == (2, None, False)
    assert last.workflow == ".github/workflows/ci.yml"
    assert remote.workflow_run(run.id) == last
    assert remote.workflow_run(run.id, 1) == replace(last, attempt=1, conclusion="failure")
    assert remote.workflow_run(run.id, 3) is None

    (folder := tmp_path / "out").mkdir()
    (folder / "upload.json").write_text("{}")
    kept, old = (run.upload_artifact(name, folder) for name in ("kept", "old"))
    old.expired = True
    assert remote.artifacts(run.id) == [Artifact(kept.id, "kept", len(kept.archive))]
    archive = zipfile.ZipFile(io.BytesIO(remote.download(kept.id, max_bytes=1000)))
    assert archive.read("upload.json") == b"{}"
    assert remote.download(old.id, max_bytes=1000) is None


def test_a_dispatched_run_proves_who_it_is(hub, repo, remote):
    started = remote.dispatch("work.yml", branch="main", inputs={"job": "7"})
    [run] = repo.dispatched
    assert (run.id, run.inputs) == (started, {"job": "7"})
    claims = Verifier(issuer=hub.oidc_issuer, audience="ours").verify(run.oidc_token("ours"))
    assert (claims.repository_id, claims.run_id) == (repo.id, started)
    assert claims.workflow == ".github/workflows/work.yml"


def test_issues_and_comments(repo, remote):
    repo.open_issue("Somebody else's")
    opened = remote.open_issue(title="Lease", body="Ends soon")
    number = opened.number
    assert (remote.assign(number, "stranger"), remote.assign(number, "Author")) == (False, True)
    remote.edit_issue(number, body="", open=False)
    edited = replace(opened, body="", open=False, assignees=("author",))
    assert remote.our_issues() == [remote.issue(number)] == [edited]
    assert remote.issue(99) is None

    asked = repo.comment(number, "author", "/flake status")
    remote.react(asked.id, "eyes")
    remote.comment(number, "All green")
    assert asked.reactions == ["eyes"]
    said = [(comment.body, comment.ours) for comment in remote.comments(number)]
    assert said == [("/flake status", False), ("All green", True)]


def test_issues_switched_off(hub, app):
    hub.create_repository("acme/quiet", issues=False)
    with pytest.raises(IssuesDisabled, match="acme/quiet"):
        app.remote(app.find("acme/quiet")).open_issue(title="Lease", body="")
