"""Issues, pull requests, and what people say on them."""

from flakewarden.bot.demo.standin import history
from flakewarden.bot.demo.standin.records import Comment, Issue, IssueEvent, Json, Pull, Review
from flakewarden.bot.demo.standin.shapes import commits
from flakewarden.bot.demo.standin.shapes.accounts import (
    dates,
    links,
    node,
    repository,
    stamp,
    user,
    via_app,
)
from flakewarden.bot.demo.standin.state import State

REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")
_PULL_LINKS = "comments commits diff issue patch review_comment review_comments statuses"


def _written_by(repo: State, login: str) -> Json:
    # GitHub shows a private member as NONE too, so this field tells nothing of access.
    return {"user": user(repo.site, login), "author_association": "NONE"}


def _reactions(url: str, given: list[str]) -> Json:
    counts = {name: given.count(name) for name in REACTIONS}
    return {"url": f"{url}/reactions", "total_count": len(given), **counts}


def _page(repo: State, it: Issue) -> str:
    return f"{repo.url}/{'pull' if isinstance(it, Pull) else 'issues'}/{it.number}"


def _conversation(repo: State, it: Issue) -> Json:
    assignees = [user(repo.site, login) for login in it.assignees]
    return {
        **node(it.id),
        **dates(it.at),
        **_written_by(repo, it.author),
        "updated_at": stamp(repo.updated.get(it.number, it.at)),
        "number": it.number,
        "title": it.title,
        "body": it.body or None,
        "state": it.state,
        "closed_at": stamp(it.closed_at),
        "html_url": _page(repo, it),
        "assignee": next(iter(assignees), None),
        "assignees": assignees,
        "labels": [],
        "milestone": None,
        "locked": False,
        "active_lock_reason": None,
    }


def issue(repo: State, it: Issue) -> Json:
    url = f"{repo.api_url}/issues/{it.number}"
    shape = {
        **_conversation(repo, it),
        **links(url, "comments events labels"),
        **via_app(repo.site, it.author),
        "repository_url": repo.api_url,
        "comments": len(it.comments),
        "reactions": _reactions(url, []),
    }
    if isinstance(it, Pull):
        shape["pull_request"] = {
            **links(f"{repo.api_url}/pulls/{it.number}", "diff patch"),
            "html_url": _page(repo, it),
            "merged_at": stamp(it.closed_at) if it.merged else None,
        }
    return shape


def listed_pull(repo: State, it: Pull) -> Json:
    """A pull request as lists give it: `merged_at` is there and `merged` is not."""

    def side(fork: str | None, ref: str, sha: str) -> Json:
        home = repository(repo, fork)
        label = f"{fork or repo.owner}:{ref}"
        return {"label": label, "ref": ref, "sha": sha, "repo": home, "user": home["owner"]}

    urls = links(f"{repo.api_url}/pulls/{it.number}", _PULL_LINKS)
    related = {"self": urls["url"], "html": _page(repo, it)}
    related |= {name: urls[f"{name}_url"] for name in _PULL_LINKS.split()}
    auto_merge = {
        "enabled_by": user(repo.site, it.author),
        "merge_method": "merge",
        "commit_title": it.title,
        "commit_message": "",
    }
    return {
        **_conversation(repo, it),
        **urls,
        "_links": {
            name: {"href": url} for name, url in related.items() if name not in ("diff", "patch")
        },
        "head": side(it.fork, it.ref, it.head),
        "base": side(None, it.base, it.base_sha),
        "merged_at": stamp(it.closed_at) if it.merged else None,
        "merge_commit_sha": it.landed[-1] if it.landed else it.test_merge,
        "auto_merge": auto_merge if it.auto_merge else None,
        "draft": False,
        "requested_reviewers": [],
        "requested_teams": [],
    }


def pull(repo: State, it: Pull) -> Json:
    files = commits.files(repo, history.merge_base(repo.store, it.base_sha, it.head), it.head)
    return {
        **listed_pull(repo, it),
        "merged": it.merged,
        "merged_by": user(repo.site, it.merged_by) if it.merged_by else None,
        "mergeable": None,
        "mergeable_state": "unknown",
        "maintainer_can_modify": False,
        "commits": len(history.between(repo.store, it.base_sha, it.head)),
        "changed_files": len(files),
        "additions": sum(file["additions"] for file in files),
        "deletions": sum(file["deletions"] for file in files),
        "comments": len(it.comments),
        "review_comments": 0,
    }


def pulls_at(repo: State, sha: str) -> list[Json]:
    """What checks and workflow runs list: open pull requests with this head, but no fork's."""
    home = {"id": repo.id, "url": repo.api_url, "name": repo.name.partition("/")[2]}
    return [
        {
            "id": it.id,
            "number": it.number,
            "url": f"{repo.api_url}/pulls/{it.number}",
            "head": {"ref": it.ref, "sha": it.head, "repo": home},
            "base": {"ref": it.base, "sha": it.base_sha, "repo": home},
        }
        for it in repo.pulls
        if it.open and it.head == sha and not it.fork
    ]


def comment(repo: State, it: Comment) -> Json:
    url = f"{repo.api_url}/issues/comments/{it.id}"
    return {
        **node(it.id),
        **_written_by(repo, it.author),
        **via_app(repo.site, it.author),
        "body": it.body,
        "url": url,
        "html_url": f"{_page(repo, repo.issue(it.number))}#issuecomment-{it.id}",
        "issue_url": f"{repo.api_url}/issues/{it.number}",
        "created_at": stamp(it.at),
        "updated_at": stamp(it.updated_at),
        "reactions": _reactions(url, it.reactions),
    }


def review(repo: State, on: Pull, it: Review) -> Json:
    page = f"{_page(repo, on)}#pullrequestreview-{it.id}"
    url = f"{repo.api_url}/pulls/{on.number}"
    return {
        **node(it.id),
        **_written_by(repo, it.author),
        "state": it.state,
        "body": it.body,
        "commit_id": it.commit,
        "submitted_at": stamp(it.at),
        "html_url": page,
        "pull_request_url": url,
        "_links": {"html": {"href": page}, "pull_request": {"href": url}},
    }


def event(repo: State, it: IssueEvent) -> Json:
    return {
        **node(it.id),
        **via_app(repo.site, it.actor),
        "url": f"{repo.api_url}/issues/events/{it.id}",
        "event": it.name,
        "actor": user(repo.site, it.actor),
        "commit_id": it.commit,
        "commit_url": f"{repo.api_url}/commits/{it.commit}" if it.commit else None,
        "created_at": stamp(it.at),
    }
