"""Strikes a leaked value from what the App has posted in one repository."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from flakewarden.checks.redaction.documents import Strike
from flakewarden.checks.repository.git import UnknownCommit
from flakewarden.handlers.on.timer import HEADS_KEPT
from flakewarden.handlers.ports.github import IssuesDisabled, Refused
from flakewarden.handlers.views.markdown import MAX_BYTES
from flakewarden.handlers.warden import Warden


@dataclass(frozen=True)
class Post:
    """Something posted that held the value. GitHub lets nobody edit or delete an annotation."""

    kind: Literal["check", "annotation", "issue", "pull request", "comment"]
    url: str


def strike_texts(warden: Warden, strike: Strike, *, dry: bool) -> Iterator[Post]:
    """Masks the value in the App's issues, pull requests and comments, and yields each one."""
    remote = warden.remote
    with suppress(IssuesDisabled):
        for issue in remote.our_issues():
            title, body = strike(issue.title), strike(issue.body)
            if (title, body) != (issue.title, issue.body):
                if not dry:
                    remote.edit_issue(issue.number, title=title[:256], body=_fitted(body))
                yield Post("pull request" if issue.is_pull else "issue", issue.url)
    for comment in remote.our_comments():
        if (body := strike(comment.body)) != comment.body:
            if not dry:
                remote.edit_comment(comment.id, _fitted(body))
            yield Post("comment", comment.url)


def strike_checks(warden: Warden, commit: str, strike: Strike, *, dry: bool) -> Iterator[Post]:
    """Masks the value in a commit's checks, and yields each check or annotation that held it."""
    remote = warden.remote
    try:
        checks = remote.checks(commit)
    except Refused as error:
        if error.status not in (404, 422):  # the commit is gone, and its checks with it
            raise
        return
    for check in checks:
        title, summary = strike(check.title), strike(check.summary)
        if (title, summary) != (check.title, check.summary):
            if not dry:
                remote.reword_check(check.id, title, _fitted(summary))
            yield Post("check", check.url)
        if check.annotations and any(strike(it) != it for it in remote.annotation_texts(check.id)):
            yield Post("annotation", check.url)


def commits_with_checks(warden: Warden, since: datetime) -> list[str]:
    """The commits whose checks may hold the value, newest first.

    A suspect shows in every check, and the ledger forgets those of old commits.
    """
    heads = sorted(warden.heads.all(), key=lambda head: head.seen_at, reverse=True)
    commits = [head.commit for head in heads if head.posted or head.writing]
    pushes = (push for state in warden.pulls.all() for push in state.pushes.items())
    commits += [head for head, at in pushes if at + HEADS_KEPT >= since]
    for tip in warden.tips.all():
        with suppress(UnknownCommit):
            if first := warden.ledger.runs.first_on(tip.branch, since):
                landed = warden.remote.commits(first.origin.head, tip.commit)
                commits += [*(commit.id for commit in reversed(landed)), first.origin.head]
    return list(dict.fromkeys(commits))


def _fitted(text: str) -> str:
    """Cuts the text to GitHub's limit, since the mask may be longer than the value."""
    return text.encode()[:MAX_BYTES].decode(errors="ignore")
