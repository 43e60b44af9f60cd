from datetime import timedelta

import pytest

from tests.github.standin_client import client, names

NOTE = {"path": "a", "start_line": 1, "end_line": 1, "annotation_level": "notice", "message": "m"}


def output(summary="s", annotations=0):
    return {"output": {"title": "t", "summary": summary, "annotations": [NOTE] * annotations}}


def post_check(api, repo, **fields):
    return api("POST", "/check-runs", {"name": "gate", "head_sha": repo.sha("main"), **fields})


@pytest.mark.parametrize(
    "fields",
    [
        output("é" * 32_768),
        output(annotations=51),
        {"status": "completed"},
        {"conclusion": "stale"},
        {"head_sha": "1" * 40},
        {"output": {"title": "t"}},
    ],
    ids=["bytes", "annotations", "no conclusion", "stale", "unknown commit", "no summary"],
)
def test_a_check_past_a_limit_is_refused(repo, api, fields):
    assert post_check(api, repo, **fields).status == 422
    assert repo.checks == []


def test_a_check_is_updated_in_place_and_annotations_append(hub, repo, api):
    made = post_check(api, repo, status="in_progress", **output("x" * 65_535, 50)).body
    api("PATCH", f"/check-runs/{made['id']}", {"conclusion": "failure", **output("done", 2)})
    check = repo.check("main")
    assert (check.status, check.conclusion, check.summary) == ("completed", "failure", "done")
    assert (len(check.annotations), check.writes) == (52, 2)
    repo.rerequest("main")
    repo.rerequest("main", suite=True)
    assert [it.name for it in hub.pending][1:] == [
        "check_run.created",
        "check_run.completed",
        "check_run.rerequested",
        "check_suite.rerequested",
    ]


def test_checks_are_listed_newest_first(repo, api):
    def listed(query):
        return [
            it["id"] for it in api("GET", f"/commits/main/check-runs?{query}").body["check_runs"]
        ]

    old, new = (post_check(api, repo).body["id"] for _ in range(2))
    assert listed("check_name=gate&app_id=4242") == [new] == [repo.check("main").id]
    assert listed("filter=all") == [new, old]
    assert listed("app_id=1") == []


def test_an_issue_from_opening_to_deletion(hub, repo, api):
    assert api("POST", "/issues", {"title": "T", "assignees": ["stranger"]}).status == 422
    assert api("POST", "/issues", {"title": "T", "body": "x" * 65_537}).status == 422
    made = api("POST", "/issues", {"title": "T", "body": "é" * 65_536}).body
    assert (made["number"], made["performed_via_github_app"]["id"]) == (1, hub.app_id)
    assert [api("GET", f"/assignees/{it}").status for it in ("Author", "stranger")] == [204, 404]
    assigned = api("POST", "/issues/1/assignees", {"assignees": ["stranger", "Author"]}).body
    assert [it["login"] for it in assigned["assignees"]] == ["author"]
    repo.close_issue(1)
    assert api("GET", "/issues").body == []
    assert api("PATCH", "/issues/1", {"state": "open", "body": "B"}).body["state"] == "open"
    repo.delete_issue(1)
    assert [api("GET", f"/issues/{it}").status for it in (1, 2)] == [410, 404]
    actions = ["opened", "assigned", "closed", "edited", "reopened", "deleted"]
    assert names(hub)[1:] == [f"issues.{action}" for action in actions]


def test_with_issues_off_pull_requests_still_take_comments(hub):
    repo = hub.create_repository("acme/quiet", issues=False)
    repo.commit("topic")
    repo.open_pull("topic")
    api = client(hub, repo)
    assert api("POST", "/issues", {"title": "T"}).status == 410
    assert api("POST", "/issues/1/comments", {"body": "hello"}).status == 201
    assert "pull_request" in hub.pending[-1].payload["issue"]


def test_comments_and_reviews_are_dated_by_the_clock(hub, repo, api):
    head = repo.commit("topic")
    pull = repo.open_pull("topic")
    comment = repo.comment(pull, "helper[bot]", "one")
    hub.clock.now += timedelta(days=400)
    repo.edit_comment(comment, "two")
    repo.edit_pull(pull, body="Edited")
    review = repo.review(pull, "maintainer")
    repo.commit("topic")
    (seen,) = api("GET", "/issues/1/comments").body
    assert (seen["body"], seen["user"]["type"]) == ("two", "Bot")
    assert (seen["created_at"][:10], seen["updated_at"][:10]) == ("2027-01-04", "2028-02-08")
    (seen,) = api("GET", "/pulls/1/reviews").body
    assert (seen["state"], seen["commit_id"]) == ("APPROVED", head)
    assert seen["submitted_at"] == "2028-02-08T12:00:00Z"
    repo.dismiss(pull, review)
    react = ("POST", f"/issues/comments/{comment.id}/reactions", {"content": "eyes"})
    assert [api(*react).status, api(*react).status] == [201, 200]
    assert comment.reactions == ["eyes"]


def test_closing_keywords_act_when_they_reach_the_default_branch(repo):
    for title in "abc":
        repo.open_issue(title)
    repo.commit("topic", message="Closes #1, see #3")
    pull = repo.open_pull("topic", body="fixes: #2")
    assert all(issue.open for issue in repo.issues)
    repo.merge(pull)
    assert [issue.open for issue in repo.issues] == [False, False, True]


@pytest.mark.parametrize(
    ("private", "login", "permission", "role"),
    [(False, "Lead", "write", "maintain"), (False, "x", "read", "read"), (True, "x", "none", "")],
)
def test_roles(hub, private, login, permission, role):
    repo = hub.create_repository("acme/shop", private=private, collaborators={"lead": "maintain"})
    answer = client(hub, repo)("GET", f"/collaborators/{login}/permission").body
    assert (answer["permission"], answer["role_name"]) == (permission, role)
