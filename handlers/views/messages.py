"""Notices as plain text, for chat, mail and webhooks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flakewarden.checks.commands import quote
from flakewarden.checks.notices.model import Digest, Entry, Notice
from flakewarden.checks.text.quoting import defanged
from flakewarden.checks.text.spans import clipped
from flakewarden.handlers.ports.github import Repository
from flakewarden.handlers.views.links import Links
from flakewarden.handlers.views.markdown import count
from flakewarden.handlers.views.notices import what_awaits

_LISTED, _COSTLIEST, _REPOSITORIES = 10, 3, 20
_CHARS = 200


class Message(NamedTuple):
    """What a receiver is sent. The title has no users' text: few services let it be escaped."""

    title: str
    body: str


def message(repository: Repository, notice: Notice, public_url: str) -> Message:
    entries, links = notice.entries, Links(f"{public_url}/{repository.name}", {})
    tests = count(len(entries), "flaky test")
    leases = count(len(entries), "lease ends", "leases end")
    command = quote(entries[0].test) if len(entries) == 1 and _is_short(entries[0]) else "TEST"
    fix_or_own = f"Fix it, or own it by commenting on any issue: /flake lease {command} REASON"
    renew = "Fix it, delete it, or comment on its issue: /flake renew REASON"
    pull = f"{repository.url}/pull/{notice.pull}" if notice.pull else ""
    awaited = what_awaits(notice)
    title, step = {
        "red": (f"{tests} turned red", fix_or_own),
        "recurred": (
            f"{tests} came back after a fix",
            renew if all(one.issue for one in entries) else fix_or_own,
        ),
        "ending": (f"{leases} soon", renew),
        "ended": (
            f"{count(len(entries), 'lease')} expired",
            f"Red until it is dealt with. {renew}",
        ),
        "approval": (
            f"pull request {notice.pull} awaits approval",
            f"A second person has to approve {awaited}.",
        ),
        "fixed": (
            f"the fix for {tests} is accepted",
            "It failed without the fix, and never with it.",
        ),
    }[notice.kind]
    page = links.test(entries[0].test) if command != "TEST" else links.to()
    issues = f"{repository.url}/issues"
    has_own = len(entries) == 1 and entries[0].issue and notice.kind != "red"
    places = [pull] if pull else [f"{issues}/{entries[0].issue}" if has_own else issues, page]
    lines = [*_listed(entries, _LISTED), *[""] * bool(entries), step, *places]
    return Message(f"{repository.name}: {title}", "\n".join(lines))


def digest_message(weeks: Sequence[tuple[Repository, Notice]], public_url: str) -> Message:
    """One message for a receiver's repositories, the reddest first."""
    known = [(repository, one.digest, one.entries) for repository, one in weeks if one.digest]
    known.sort(key=lambda one: (-one[1].red, -one[1].owned, one[0].name))
    parts = [
        "\n".join([_week(repository, digest), *_listed(entries, _COSTLIEST)])
        for repository, digest, entries in known[:_REPOSITORIES]
    ]
    if rest := known[_REPOSITORIES:]:
        parts.append(f"And {count(len(rest), 'more repository', 'more repositories')}.")
    monday = max(digest.monday for _, digest, _ in known)
    return Message(f"Flaky tests in the week of {monday}", "\n\n".join([*parts, f"{public_url}/"]))


def _week(repository: Repository, digest: Digest) -> str:
    week = digest.week
    return (
        f"{repository.name}: {week.new} new, {week.fixed} fixed, {week.expiring} expiring, "
        f"{count(week.blocked, 'pull request')} blocked. "
        f"Now {digest.red} red, {digest.owned} owned."
    )


def _listed(entries: Sequence[Entry], most: int) -> Iterator[str]:
    said = set()
    for entry in entries[:most]:
        owners = ", ".join(_inert(owner.removeprefix("@")) for owner in entry.owners[:3])
        lease = f", lease through {entry.expires_on}" if entry.expires_on else ""
        lease += f", issue {entry.issue}" if entry.issue else ""
        yield f"\N{BULLET} {_inert(entry.test)} ({owners or 'no owner'}{lease})"
        if entry.failure and entry.failure not in said:
            said.add(entry.failure)
            yield f"   {_inert(entry.failure)}"
    if rest := entries[most:]:
        yield f"And {len(rest):,} more."


def _is_short(entry: Entry) -> bool:
    return len(entry.test) <= _CHARS


def _inert(text: str) -> str:
    # Some services read Markdown in what was sent as text.
    return defanged(clipped(text, _CHARS)).replace("](", "]\N{WORD JOINER}(")
