"""Keeps the ledger's picture of each branch up to date."""

from dataclasses import replace

from flakewarden.checks.fixes.declared import has_trailers
from flakewarden.checks.repository.git import UnknownCommit
from flakewarden.handlers.ports.events import PullChanged
from flakewarden.handlers.ports.records import PullState, Tip
from flakewarden.handlers.tracking import pulls
from flakewarden.handlers.tracking.suspects import note_branch
from flakewarden.handlers.warden import Warden

_CLAIMS_KEPT = 20


def read_pull(warden: Warden, number: int, event: PullChanged | None = None) -> PullState | None:
    """Reads a pull request and its base branch from GitHub, and stores their state."""
    if (pull := warden.remote.pull(number)) is None:
        return None
    advance(warden, pull.target)
    return pulls.refresh(warden, pull, event)


def advance(warden: Warden, branch: str) -> str | None:
    """Reads the branch's tip, and follows up on whatever brought it there."""
    commit, known = warden.remote.branch_tip(branch), warden.tips.get(branch)
    if commit is None:
        if known:
            note_branch(warden, branch, known.commit, ())
        warden.tips.remove(branch)
    elif known is None or known.commit != commit:
        tip = Tip(branch=branch, commit=commit)
        if known:
            tip = replace(known, commit=commit, before=known.commit)
        if warden.judged([branch]):
            tip = _arrived(warden, tip)
        else:
            warden.judge_pulls_soon(branch)
        warden.tips.put(tip)  # last, so that an event that fails half-way does it all again
    return commit


def _arrived(warden: Warden, tip: Tip) -> Tip:
    """Follows up on a judged branch's new tip: its check, its merges and its direct claims."""
    remote = warden.remote
    carry_check(warden, tip.commit, tip.branch)
    if (before := tip.before) is None:
        return tip
    for pull in remote.pulls_behind(tip.commit):
        if pull.state == "merged":
            state = pulls.refresh(warden, pull)
            # A fork's commits run only on a command that names them, and only its head has landed.
            if (state.claims or has_trailers(pull.body)) and not pull.fork:
                merged = tuple(dict.fromkeys([*tip.merged, pull.number]))
                tip = replace(tip, merged=merged[-_CLAIMS_KEPT:])
    try:
        commits = remote.commits(before, tip.commit)
    except UnknownCommit:  # a force push, and GitHub has dropped what was there
        return replace(tip, before=None)
    direct = [
        commit.id
        for commit in commits
        if has_trailers(commit.message)
        and not any(pull.state == "merged" for pull in remote.pulls_behind(commit.id))
    ]
    return replace(tip, claims=(*tip.claims, *direct)[-_CLAIMS_KEPT:])


def carry_check(warden: Warden, commit: str, branch: str) -> None:
    """Notes that the commit carries this branch's check, and makes that check due."""
    head = warden.head(commit)
    if branch not in head.branches:
        warden.heads.put(replace(head, branches=(*head.branches, branch)))
    warden.judge_soon(commit)
