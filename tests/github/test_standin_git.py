import base64

import pytest

from flakewarden.bot.demo.standin import Conflict
from tests.github.standin_client import git, names

TRAILER = "Flake-mechanism: clock"


@pytest.fixture
def pull(repo):
    """Two commits, on a base that has since changed another line of the same file."""
    repo.commit("topic", {"src/a.py": "one\n2\n3\n4\n5\n"}, f"Fix\n\n{TRAILER}")
    repo.commit("topic", {"README.md": None, "é/b.sh": "#!/bin/sh\n"}, "Tidy")
    pull = repo.open_pull("topic", title="Mend", body="Because")
    repo.commit("main", {"src/a.py": "1\n2\n3\n4\nfive\n"})
    return pull


@pytest.mark.parametrize(("method", "commits"), [("merge", 3), ("squash", 1), ("rebase", 2)])
def test_a_merge_is_what_git_would_make(repo, api, pull, method, commits):
    before = repo.sha("main")
    expected = git(repo, "merge-tree", "--write-tree", "main", "topic")
    landed = repo.merge(pull, method)
    assert git(repo, "rev-parse", "main", "main^{tree}").split() == [landed, expected]
    assert git(repo, "rev-list", f"{before}..main").count("\n") + 1 == commits
    assert git(repo, "fsck", "--strict", "--no-dangling") == ""
    assert [it["number"] for it in api("GET", f"/commits/{landed}/pulls").body] == [1]
    assert api("GET", f"/commits/{before}/pulls").body == []
    events = api("GET", "/issues/1/events").body
    assert [(it["event"], it["commit_id"]) for it in events] == [
        ("merged", landed),
        ("closed", None),
    ]
    assert api("GET", "/pulls/1").body["merged"]


@pytest.mark.parametrize(
    ("choice", "body"),
    [
        ("COMMIT_MESSAGES", f"\n\n* Fix\n\n{TRAILER}\n\n* Tidy"),
        ("PR_BODY", "\n\nBecause"),
        ("BLANK", ""),
    ],
)
def test_a_squash_buries_or_loses_trailers(repo, pull, choice, body):
    repo.merge(pull, "squash", squash_message=choice)
    assert git(repo, "log", "-1", "--format=%B") == f"Mend (#1){body}"


def test_a_conflict_neither_merges_nor_runs(repo, api, pull):
    repo.commit("main", {"src/a.py": "uno\n2\n3\n4\n5\n"})
    assert api("GET", "/pulls/1").body["mergeable"] is False
    with pytest.raises(Conflict, match=r"src/a\.py"):
        repo.merge(pull)
    with pytest.raises(Conflict):
        repo.start_workflow("pull_request", pull=pull)
    assert pull.open


@pytest.mark.parametrize(("method", "forced"), [("merge", False), ("rebase", True)])
def test_updating_a_branch_moves_its_pull_request(hub, repo, pull, method, forced):
    head = repo.update_branch(pull, method)
    assert names(hub)[-2:] == ["push", "pull_request.synchronize"]
    assert [it for it in hub.pending if it.event == "push"][-1].payload["forced"] is forced
    assert pull.head == head == git(repo, "rev-parse", "refs/pull/1/head")
    assert repo.read("topic", "src/a.py") == "one\n2\n3\n4\nfive\n"


def test_amending_and_reverting(repo):
    start, first = repo.sha("main"), repo.commit("main", {"new": "x"})
    amended = repo.amend("main")
    assert amended != first
    assert git(repo, "rev-parse", "main^") == start
    repo.revert("main", amended)
    assert git(repo, "diff", start, "main") == ""


def test_deleting_a_branch_closes_its_pull_request(hub, repo, api, pull):
    assert api("DELETE", "/git/refs/heads/topic").status == 204
    assert names(hub)[-2:] == ["push", "pull_request.closed"]
    assert api("GET", "/git/ref/heads/topic").status == 404
    assert api("PATCH", "/pulls/1", {"state": "open"}).status == 422


def test_a_fork_is_seen_only_through_its_pull_request(hub, repo, api):
    repo.commit("stranger:main", {"new": "x"})
    pull = repo.open_pull("stranger:main", author="stranger")
    repo.commit(pull.branch)
    assert names(hub)[1:] == ["pull_request.opened", "pull_request.synchronize"]
    head = api("GET", "/pulls").body[0]["head"]
    assert (head["ref"], head["repo"]["full_name"]) == ("main", "stranger/shop")
    assert git(repo, "branch", "--contains", pull.head) == ""


def test_the_queue_stacks_rebuilds_and_lands(hub, repo):
    start = repo.sha("main")
    for name in "abc":
        repo.commit(name, {name: name})
    first, second, third = (repo.enqueue(repo.open_pull(name), "squash") for name in "abc")
    assert first.branch == f"gh-readonly-queue/main/pr-1-{start}"
    assert git(repo, "rev-parse", f"{third.branch}^") == second.head
    repo.dequeue(second)
    rebuilt = repo.queue[-1]
    assert rebuilt.base_sha == first.head
    assert repo.land(rebuilt) == repo.sha("main")
    assert [repo.read("main", name) for name in "abc"] == ["a", None, "c"]
    assert [pull.merged for pull in repo.pulls] == [True, False, True]
    reasons = [it.payload["reason"] for it in hub.pending if it.name == "merge_group.destroyed"]
    assert reasons == ["dequeued", "invalidated", "merged", "merged"]


def test_the_app_commits_and_opens_a_pull_request(repo, api):
    tip = api("GET", "/git/ref/heads/main").body["object"]["sha"]
    base = api("GET", f"/git/commits/{tip}").body["tree"]["sha"]
    blob = api("POST", "/git/blobs", {"content": "e30=", "encoding": "base64"}).body["sha"]
    rows = [{"path": "ci/x.json", "mode": "100644", "type": "blob", "sha": blob}]
    tree = api("POST", "/git/trees", {"base_tree": base, "tree": rows}).body["sha"]
    sha = api("POST", "/git/commits", {"message": "M", "tree": tree, "parents": [tip]}).body["sha"]
    create = ("POST", "/git/refs", {"ref": "refs/heads/app/x", "sha": sha})
    assert [api(*create).status, api(*create).status] == [201, 422]
    assert git(repo, "diff", "--name-only", "main", "app/x") == "ci/x.json"
    assert api("GET", f"/commits/{sha[:7]}").body["author"]["type"] == "Bot"
    propose = ("POST", "/pulls", {"head": "app/x", "base": "main", "title": "T"})
    assert [api(*propose).status, api(*propose).status] == [201, 422]
    assert len(api("GET", "/pulls?head=acme:app/x").body) == 1
    assert api("GET", "/pulls?head=acme:other").body == []
    assert api("PATCH", "/git/refs/heads/app/x", {"sha": tip}).status == 422
    assert api("PATCH", "/git/refs/heads/app/x", {"sha": tip, "force": True}).status == 200


def test_files_are_read_by_path_tree_and_blob(hub, repo, api):
    file = api("GET", "/contents/src/a.py?ref=main").body
    assert file["sha"] == git(repo, "rev-parse", "main:src/a.py")
    assert (
        base64.b64decode(api("GET", f"/git/blobs/{file['sha']}").body["content"])
        == b"1\n2\n3\n4\n5\n"
    )
    assert (
        api("GET", "/contents/src.txt", headers={"Accept": "application/vnd.github.raw"}).body
        == b"x"
    )
    assert [it["path"] for it in api("GET", "/contents/src").body] == ["src/a.py"]
    assert api("GET", "/contents/nothing").status == 404
    whole = api("GET", "/git/trees/main?recursive=1").body
    assert [it["path"] for it in whole["tree"]] == git(
        repo, "ls-tree", "-rt", "--name-only", "main"
    ).split()
    hub.tree_limit = 2
    cut = api("GET", "/git/trees/main?recursive=1").body
    assert (whole["truncated"], cut["truncated"], len(cut["tree"])) == (False, True, 2)


def test_a_comparison_has_githubs_caps(hub, repo, api):
    shas = [repo.commit("topic") for _ in range(251)]
    shas.append(repo.commit("topic", {f"f{number}": "x" for number in range(301)}))
    start = repo.sha("main")
    repo.commit("main")
    assert api("GET", "/compare/main...topic?per_page=1").body["status"] == "diverged"
    hub.on_request.clear()  # hundreds of commits of one shape would only cost time
    whole = api("GET", "/compare/main...topic").body
    assert (len(whole["commits"]), len(whole["files"]), whole["total_commits"]) == (250, 300, 252)
    assert whole["merge_base_commit"]["sha"] == start
    last = api("GET", "/compare/main...topic?per_page=100&page=3").body
    assert [it["sha"] for it in last["commits"]] == shas[200:]
    assert "files" not in last
    assert api("GET", f"/compare/main...{'1' * 40}").status == 404
