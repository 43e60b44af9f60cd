"""Pushes, pull requests and merge-queue entries: everything that moves a commit to be judged."""

from dataclasses import replace

from checks.fixes.declared import has_trailers
from checks.git import UnknownCommit
from checks.upload import QUEUE_BRANCH
from handlers import pulls
from handlers.events import GroupChanged, PullChanged, Pushed, Rerequested
from handlers.records import Group, PullState, Tip
from handlers.warden import Warden

_CLAIMS_KEPT = 20


def on_push(warden: Warden, event: Pushed) -> None:
    if warden.judged([event.branch]):
        advance(warden, event.branch)
        if event.commit:  # the branch may have moved on already
            _carry_check(warden, event.commit, event.branch)
    elif warden.tips.get(event.branch):
        advance(warden, event.branch)


def on_pull(warden: Warden, event: PullChanged) -> None:
    read_pull(warden, event.number, event)


def on_group(warden: Warden, event: GroupChanged) -> None:
    queued = QUEUE_BRANCH.fullmatch(f"refs/heads/{event.branch}")
    if not queued or warden.remote.branch_tip(event.branch) != event.head:
        warden.groups.remove(event.head)
        return
    number = int(queued[2])
    warden.groups.put(
        Group(
            head=event.head, base=event.base, branch=event.branch, target=event.target, pull=number
        )
    )
    warden.book.hold(number, [event.head])
    read_pull(warden, number)


def on_rerequest(warden: Warden, event: Rerequested) -> None:
    # GitHub shows the suite as queued until the App writes, so write even the same words.
    warden.heads.change(event.head, lambda head: replace(head, writing=True, begun=0))
    advance(warden, warden.repository.default_branch)
    known = [state.pull for state in warden.pulls.all(f"open {event.head}")]
    for pull in known or warden.remote.pulls_behind(event.head):
        read_pull(warden, pull.number)
    warden.judge_soon(event.head)


def read_pull(warden: Warden, number: int, event: PullChanged | None = None) -> PullState | None:
    if (pull := warden.remote.pull(number)) is None:
        return None
    advance(warden, pull.target)
    return pulls.refresh(warden, pull, event)


def advance(warden: Warden, branch: str) -> str | None:
    """Reads the branch's tip, and follows up on whatever brought it there."""
    commit, known = warden.remote.branch_tip(branch), warden.tips.get(branch)
    if commit is None:
        warden.tips.remove(branch)
    elif known is None or known.commit != commit:
        tip = Tip(branch=branch, commit=commit)
        if known:
            tip = replace(known, commit=commit, before=known.commit)
        if warden.judged([branch]):
            tip = _arrived(warden, tip)
        else:
            warden.judge_pulls_soon(branch)
        warden.tips.put(tip)  # last, so that a job that fails half-way does it all again
    return commit


def _arrived(warden: Warden, tip: Tip) -> Tip:
    remote = warden.remote
    _carry_check(warden, tip.commit, tip.branch)
    if tip.before is None:
        return tip
    for pull in remote.pulls_behind(tip.commit):
        if pull.state == "merged":
            pulls.refresh(warden, pull)
    try:
        commits = remote.commits(tip.before, tip.commit)
    except UnknownCommit:  # a force push, and GitHub has dropped what was there
        return replace(tip, before=None)
    direct = [
        commit.id
        for commit in commits
        if has_trailers(commit.message)
        and not any(pull.state == "merged" for pull in remote.pulls_behind(commit.id))
    ]
    return replace(tip, claims=(*tip.claims, *direct)[-_CLAIMS_KEPT:])


def _carry_check(warden: Warden, commit: str, branch: str) -> None:
    head = warden.head(commit)
    if branch not in head.branches:
        warden.heads.put(replace(head, branches=(*head.branches, branch)))
    warden.judge_soon(commit)
