"""Notices on GitHub: a new issue or a comment, since only those notify for certain."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from flakewarden.checks.notices.model import Notice
from flakewarden.checks.verdict import Facts, Suspect, Verdict
from flakewarden.handlers.ports.records import NoticePost
from flakewarden.handlers.views.check import Page, fitted
from flakewarden.handlers.views.leases import titled_test
from flakewarden.handlers.views.markdown import handle_of, say
from flakewarden.handlers.warden import Warden

AWAITED = {
    "lease": "a lease",
    "renewal": "a renewal",
    "lease-change": "a change to a lease",
    "decision": "a decision",
    "policy": "a change to the policy",
    "fix": "a claimed fix",
    "drift": "a change to a sealed path",
    "override": "an override",
}
_MOST_MENTIONS = 50  # GitHub notifies no more from one body
_LISTED = 30


def marker(id: str) -> str:
    return f"<!-- flakewarden notice {id} -->"


def what_awaits(notice: Notice) -> str:
    """What needs the approval, in words."""
    return " and ".join(AWAITED[kind] for kind in notice.awaited)


def callable_owners(notice: Notice, but: Collection[str] = ()) -> list[str]:
    """The owners whom a mention reaches. `but` has logins in lower case."""
    owners = (owner for entry in notice.entries for owner in entry.owners)
    by_handle = {handle.lower(): owner for owner in owners if (handle := handle_of(owner))}
    return [owner for handle, owner in by_handle.items() if handle not in but][:_MOST_MENTIONS]


def red_issue(
    warden: Warden, notice: Notice, facts: Facts, verdict: Verdict, suspects: Sequence[Suspect]
) -> NoticePost:
    """The issue that says that these tests are red, with the check's next steps."""
    word = "Flaky again" if notice.kind == "recurred" else "Red"
    about = (
        titled_test(suspects[0].name) if len(suspects) == 1 else f"{len(suspects):,} flaky tests"
    )
    opening = say(
        "notices",
        "red",
        notice=notice,
        called=callable_owners(notice),
        branch=facts.subject.branch,
        policy=verdict.gate.policy,
    )
    sections = Page(warden, facts, replace(verdict, suspects=tuple(suspects))).red()
    return NoticePost(
        id=notice.id,
        at=notice.at,
        title=f"{word}: {about}",
        body=fitted([opening, *sections]),
        tests=tuple(suspect.history.identity for suspect in suspects),
    )


def comment(
    warden: Warden, notice: Notice, number: int | None, called: Sequence[str]
) -> NoticePost:
    state = warden.pulls.get(notice.pull) if notice.pull else None
    opening = say(
        "notices",
        notice.kind,
        notice=notice,
        called=called,
        awaited=what_awaits(notice),
        is_open=bool(state and state.pull.state == "open"),
    )
    several = len(notice.entries) > 1
    lines = [say("notices", "entry", entry=entry) for entry in notice.entries[:_LISTED]]
    listed = several and say("check", "list", lines=lines, more=len(notice.entries) - _LISTED)
    return NoticePost(
        id=notice.id, at=notice.at, number=number, body=fitted([opening, listed or ""])
    )
