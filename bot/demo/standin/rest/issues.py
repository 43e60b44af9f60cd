"""Issues, comments and reactions. Pull requests are issues too."""

from collections.abc import Sequence
from typing import TypeVar

from flakewarden.bot.demo.standin.records import Comment, Issue, Json, Pull, Refusal, invalid
from flakewarden.bot.demo.standin.rest.routing import REPO, Call, Reply, Routes
from flakewarden.bot.demo.standin.shapes import accounts
from flakewarden.bot.demo.standin.shapes import issues as shapes

routes = Routes()
_I = TypeVar("_I", bound=Issue)


def select(call: Call, issues: Sequence[_I]) -> Sequence[_I]:
    """One page of those in the state asked for: open ones, newest first, unless told otherwise."""
    state = call.query.get("state", "open")
    found = [issue for issue in issues if state in ("all", issue.state)]
    found.sort(key=lambda issue: issue.number, reverse=call.query.get("direction") != "asc")
    return call.page(found)


def update(call: Call, issue: Issue) -> None:
    repo, body, bot = call.repo, call.body, call.site.bot
    repo.edit_issue(issue, title=body.get("title"), body=body.get("body"), by=bot)
    if body.get("state") == "closed":
        repo.close_issue(issue, bot)
    elif body.get("state") == "open":
        repo.reopen_issue(issue, bot)


def _issue(call: Call, number: int | None = None) -> Issue:
    issue = call.repo.issue(number or int(call["number"]))
    call.need("pull_requests" if isinstance(issue, Pull) else "issues")
    return issue


def _comments(call: Call) -> list[Comment]:
    issues = (it for number, it in call.repo.numbered.items() if number not in call.repo.deleted)
    return sorted((it for issue in issues for it in issue.comments), key=lambda it: it.id)


def _comment(call: Call) -> Comment:
    comment = next((it for it in _comments(call) if it.id == int(call["id"])), None)
    if comment is None:
        raise Refusal(404, "Not Found")
    _issue(call, comment.number)
    return comment


def _assignees(call: Call) -> list[str]:
    logins: list[str] = call.body.get("assignees", [])
    for login in logins:
        if not call.repo.assignable(login):
            raise invalid("Issue", "assignees", f"{login} cannot be assigned")
    return logins


def _assign(call: Call, issue: Issue, logins: list[str]) -> Json:
    for login in logins:
        call.repo.assign(issue, login, call.site.bot)
    return shapes.issue(call.repo, issue)


@routes.add("GET", REPO + "/issues", "issues")
def list_issues(call: Call) -> list[Json]:
    repo = call.repo
    issues = [*repo.pulls, *(repo.issues if repo.has_issues else [])]
    made = [it for it in issues if call.query.get("creator", it.author) == it.author]
    return [shapes.issue(repo, issue) for issue in select(call, made)]


@routes.add("POST", REPO + "/issues", "issues")
def create_issue(call: Call) -> Reply:
    logins = _assignees(call)
    issue = call.repo.open_issue(call.required("title"), call.body.get("body", ""), call.site.bot)
    return Reply(201, _assign(call, issue, logins))


@routes.add("GET", REPO + "/issues/comments", "installation")
def list_all_comments(call: Call) -> list[Json]:
    return [shapes.comment(call.repo, comment) for comment in call.page(_comments(call))]


@routes.add("PATCH", REPO + "/issues/comments/{id}", "installation")
def update_comment(call: Call) -> Json:
    call.repo.edit_comment(comment := _comment(call), call.required("body"), call.site.bot)
    return shapes.comment(call.repo, comment)


@routes.add("GET", REPO + "/issues/{number}", "installation")
def get_issue(call: Call) -> Json:
    return shapes.issue(call.repo, _issue(call))


@routes.add("PATCH", REPO + "/issues/{number}", "installation")
def update_issue(call: Call) -> Json:
    issue, logins = _issue(call), _assignees(call)
    update(call, issue)
    if "assignees" in call.body:
        issue.assignees = [login for login in issue.assignees if login in logins]
    return _assign(call, issue, logins)


@routes.add("GET", REPO + "/assignees/{login}", "issues")
def check_assignee(call: Call) -> Reply:
    if not call.repo.assignable(call["login"]):
        raise Refusal(404, "Not Found")
    return Reply(204)


@routes.add("POST", REPO + "/issues/{number}/assignees", "installation")
def add_assignees(call: Call) -> Reply:
    return Reply(201, _assign(call, _issue(call), call.required("assignees")))


@routes.add("GET", REPO + "/issues/{number}/events", "installation")
def list_events(call: Call) -> list[Json]:
    return [shapes.event(call.repo, event) for event in call.page(_issue(call).events)]


@routes.add("GET", REPO + "/issues/{number}/comments", "installation")
def list_comments(call: Call) -> list[Json]:
    return [shapes.comment(call.repo, comment) for comment in call.page(_issue(call).comments)]


@routes.add("POST", REPO + "/issues/{number}/comments", "installation")
def create_comment(call: Call) -> Reply:
    comment = call.repo.comment(_issue(call), call.site.bot, call.required("body"))
    return Reply(201, shapes.comment(call.repo, comment))


@routes.add("POST", REPO + "/issues/comments/{id}/reactions", "installation")
def react(call: Call) -> Reply:
    comment, content = _comment(call), call.required("content")
    if content not in shapes.REACTIONS:
        raise invalid("Reaction", "content", f"{content} is not a reaction")
    new = content not in comment.reactions
    if new:
        comment.reactions.append(content)
    shape = {
        **accounts.node(call.site.new_id()),
        "content": content,
        "user": accounts.user(call.site, call.site.bot),
        "created_at": accounts.stamp(call.site.clock()),
    }
    return Reply(201 if new else 200, shape)
