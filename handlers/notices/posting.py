"""Posts notices on GitHub, each once, one at a time and while no check is due."""

from dataclasses import replace
from datetime import timedelta

from flakewarden.checks.gate.leases import ticket_issue
from flakewarden.checks.verdict import Verdict
from flakewarden.handlers.ports.github import IssuesDisabled, Refused
from flakewarden.handlers.ports.records import NoticePost, RedIssue
from flakewarden.handlers.tracking import replies, setbacks
from flakewarden.handlers.views import notices as views
from flakewarden.handlers.warden import Warden

_STALE_AFTER = timedelta(days=2)
_GONE = (404, 410)


def next_post(warden: Warden) -> NoticePost | None:
    for post in sorted(warden.posts.all(), key=lambda post: post.at):
        if not setbacks.is_waiting(warden.ledger, setbacks.about_notice(post.id), warden.now):
            return post
    return None


def post_next(warden: Warden) -> None:
    if (post := next_post(warden)) is None:
        return
    about = setbacks.about_notice(post.id)
    try:
        _write(warden, post)
    except IssuesDisabled:
        pass  # the team has chosen that, and the check says the same
    except Refused as error:
        if error.status not in _GONE and warden.now - post.at < _STALE_AFTER:
            setbacks.put_off(warden.ledger, about, error, warden.now)
            raise
    warden.posts.remove(post.id)
    setbacks.clear(warden.ledger, about)


def close_settled(warden: Warden, verdict: Verdict) -> None:
    """Has a notice's issue closed once none of its tests is red, unless a lease cites it."""
    if not (issues := warden.red_issues.all()) or verdict.gate.broken:
        return
    histories = (suspect.history for suspect in verdict.in_state("red"))
    red = {identity for one in histories for identity in (one.identity, *one.earlier)}
    tickets = {ticket_issue(lease, warden.repository.name) for lease in verdict.gate.leases}
    for issue in issues:
        if red.isdisjoint(issue.tests) and issue.number not in tickets:
            id = f"close {issue.number}"
            post = NoticePost(id=id, at=warden.now, body="", number=issue.number, closing=True)
            with warden.ledger.locked() as ledger:
                ledger.records(NoticePost).put(post)
                ledger.records(RedIssue).remove(issue.number)


def _write(warden: Warden, post: NoticePost) -> None:
    if post.number is None:
        _open(warden, post)
    elif post.closing:
        warden.remote.edit_issue(post.number, open=False)
    elif not replies.is_answered(warden, post.number, key := f"notice-{post.id}"):
        replies.answer(warden, post.number, key, post.body)


def _open(warden: Warden, post: NoticePost) -> None:
    marker = views.marker(post.id)
    earlier = warden.remote.our_issues() if post.opening else ()
    if (issue := next((one for one in earlier if one.body.endswith(marker)), None)) is None:
        warden.posts.put(replace(post, opening=True))
        issue = warden.remote.open_issue(title=post.title, body=f"{post.body}\n\n{marker}")
    warden.red_issues.put(RedIssue(issue.number, post.tests))
    if post.opening:  # it was held up, and its tests may be red no longer
        warden.judge_branches_soon()
