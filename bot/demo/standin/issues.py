"""What people, and the App, do with issues and comments."""

import re
from typing import Any, TypeVar

from flakewarden.bot.demo.standin.records import Comment, Issue, IssueEvent, Pull, Refusal, invalid
from flakewarden.bot.demo.standin.shapes import issues as shapes
from flakewarden.bot.demo.standin.shapes.accounts import emit, user
from flakewarden.bot.demo.standin.state import AUTHOR, MAINTAINER, State, locked

_I = TypeVar("_I", bound=Issue)
_LONGEST = {"title": 256, "body": 65_536}
_CLOSING = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+#(\d+)", re.IGNORECASE)


def check_lengths(resource: str, **texts: str | None) -> None:
    for name, text in texts.items():
        if len(text or "") > _LONGEST[name]:
            problem = f"{name} is too long (maximum is {_LONGEST[name]} characters)"
            raise invalid(resource, name, problem)


class Issues(State):
    """The layer of a repository's driver that handles issues and comments."""

    @locked
    def open_issue(self, title: str, body: str = "", author: str = AUTHOR) -> Issue:
        self._need_issues()
        return self._open(Issue, title=title, body=body, author=author)

    @locked
    def edit_issue(
        self,
        which: Issue | int,
        *,
        title: str | None = None,
        body: str | None = None,
        by: str = AUTHOR,
    ) -> None:
        issue = self.issue(which)
        check_lengths("Issue", title=title, body=body)
        changes = {}
        for name, text in {"title": title, "body": body}.items():
            if text not in (None, getattr(issue, name)):
                changes[name] = {"from": getattr(issue, name)}
                setattr(issue, name, text)
        if changes:
            self._announce(issue, "edited", by, changes=changes)

    @locked
    def close_issue(self, which: Issue | int, by: str = MAINTAINER) -> None:
        issue = self.issue(which)
        if issue.open:
            issue.closed_at = self.site.clock()
            self._record(issue, "closed", by)
            self._announce(issue, "closed", by)

    @locked
    def reopen_issue(self, which: Issue | int, by: str = MAINTAINER) -> None:
        issue = self.issue(which)
        if issue.open:
            return
        if isinstance(issue, Pull) and (issue.merged or self.tips.get(issue.branch) != issue.head):
            raise invalid("PullRequest", "state", "it was merged, or its branch has changed")
        issue.closed_at = None
        self._record(issue, "reopened", by)
        self._announce(issue, "reopened", by)

    @locked
    def delete_issue(self, which: Issue | int, by: str = MAINTAINER) -> None:
        issue = self.issue(which)
        self._announce(issue, "deleted", by)
        self.deleted.add(issue.number)

    def assignable(self, login: str) -> bool:
        return login.lower() in map(str.lower, self.collaborators)

    @locked
    def assign(self, which: Issue | int, login: str, by: str = MAINTAINER) -> None:
        """Assigns a person. Like GitHub, it says nothing when they cannot be assigned."""
        issue = self.issue(which)
        for known in self.collaborators:
            if known.lower() == login.lower() and known not in issue.assignees:
                issue.assignees.append(known)
                self._announce(issue, "assigned", by, assignee=user(self.site, known))

    @locked
    def comment(self, which: Issue | int, login: str, body: str) -> Comment:
        issue, now = self.issue(which), self.site.clock()
        check_lengths("IssueComment", body=body)
        if not body.strip():
            raise invalid("IssueComment", "body", "Body cannot be blank")
        comment = Comment(self.site.new_id(), issue.number, login, body, now, now)
        issue.comments.append(comment)
        self._announce_comment(comment, "created", login)
        return comment

    @locked
    def edit_comment(self, comment: Comment, body: str, by: str | None = None) -> None:
        changes = {"body": {"from": comment.body}}
        comment.body, comment.updated_at = body, self.site.clock()
        self._announce_comment(comment, "edited", by or comment.author, changes=changes)

    @locked
    def comments(self, which: Issue | int) -> list[Comment]:
        return list(self.issue(which).comments)

    def _open(self, kind: type[_I], *, title: str, body: str, author: str, **more: Any) -> _I:
        check_lengths(kind.__name__, title=title, body=body)
        if not title.strip():
            raise Refusal(422, "Invalid request: the title is blank")
        more |= {"id": self.site.new_id(), "number": len(self.numbered) + 1}
        issue = kind(title=title, body=body, author=author, at=self.site.clock(), **more)
        self.numbered[issue.number] = issue
        self._announce(issue, "opened", author)
        return issue

    def _close_named(self, text: str, by: str) -> None:
        """Closes the issues that follow a closing keyword."""
        named = set(map(int, _CLOSING.findall(text)))
        for issue in self.issues:
            if issue.number in named and self.has_issues:
                self.close_issue(issue, by)

    def _record(self, issue: Issue, name: str, by: str, commit: str | None = None) -> None:
        issue.events.append(IssueEvent(self.site.new_id(), name, by, self.site.clock(), commit))

    def _announce(self, issue: Issue, action: str, by: str, **fields: Any) -> None:
        if isinstance(issue, Pull):
            self.updated[issue.number] = self.site.clock()
            fields |= {"number": issue.number, "pull_request": shapes.pull(self, issue)}
            emit(self, "pull_request", by, action=action, **fields)
        else:
            emit(self, "issues", by, action=action, issue=shapes.issue(self, issue), **fields)

    def _announce_comment(self, comment: Comment, action: str, by: str, **fields: Any) -> None:
        fields["issue"] = shapes.issue(self, self.issue(comment.number))
        fields["comment"] = shapes.comment(self, comment)
        emit(self, "issue_comment", by, action=action, **fields)
