"""Keeps the ledger's picture of each branch up to date."""

from dataclasses import replace

from flakewarden.checks.fixes.declared import has_trailers
from flakewarden.checks.repository.git import UnknownCommit
from flakewarden.checks.runs.lanes import branch_lane
from flakewarden.handlers.ports.events import PullChanged, Pushed
from flakewarden.handlers.ports.records import PullState, Tip
from flakewarden.handlers.ports.setbacks import LONGEST_LAG, USUAL_LAG
from flakewarden.handlers.tracking import pulls
from flakewarden.handlers.tracking.suspects import note_suspects
from flakewarden.handlers.warden import Warden


def read_pull(warden: Warden, number: int, event: PullChanged | None = None) -> PullState | None:
    """Reads a pull request and its base branch from GitHub, and stores their state."""
    if (pull := warden.remote.pull(number)) is None:
        warden.doubt(f"there is no pull request {number}")
        return None
    # A command must not act on a head which a webhook that still waits has said is gone.
    heard = [event] if event else [one.event for one in warden.ledger.setbacks.all()]
    own = (one for one in heard if isinstance(one, PullChanged) and one.number == number)
    if any(pull.is_older_than(one.updated_at) and pulls.differs_from(pull, one) for one in own):
        warden.doubt(f"pull request {number} is older than its webhook")
    advance(warden, pull.target)
    return pulls.refresh(warden, pull, event)


def advance(warden: Warden, branch: str, push: Pushed | None = None) -> str | None:
    """Reads the branch's tip, and follows up on whatever brought it there."""
    commit, known = warden.remote.branch_tip(branch), warden.tips.get(branch)
    # Only a force push or a deletion takes a branch back, and each has its webhook.
    is_told = push and push.commit == commit and (push.forced or commit is None)
    if known and not is_told and _is_from_before(warden, known, commit):
        return known.commit
    if commit is None:
        if known:
            note_suspects(warden, branch_lane(branch), known.commit, ())
        warden.tips.remove(branch)
    elif known is None or known.commit != commit:
        tip = Tip(branch=branch, commit=commit, moved_at=warden.now)
        if known:
            tip = replace(known, commit=commit, before=known.commit, moved_at=warden.now)
        if warden.judged([branch]):
            tip = _arrived(warden, tip)
        else:
            warden.judge_pulls_soon(branch)
        warden.tips.put(tip)  # last, so that an event that fails half-way does it all again
    return commit


def _is_from_before(warden: Warden, known: Tip, commit: str | None) -> bool:
    """Whether GitHub's answer may date from before the branch's last move."""
    if commit == known.commit or not known.moved_at or warden.now - known.moved_at >= LONGEST_LAG:
        return False
    if commit is None or commit == known.before:
        return commit == known.before
    try:  # `_arrived` needs the same answer, so it costs no call
        is_judged = bool(warden.judged([known.branch]))
        return is_judged and not warden.remote.commits(known.commit, commit)
    except UnknownCommit:  # a replica that is behind lacks the tip that we know
        return warden.now - known.moved_at < USUAL_LAG


def _arrived(warden: Warden, tip: Tip) -> Tip:
    """Follows up on a judged branch's new tip: its check, its merges and its direct claims."""
    remote = warden.remote
    carry_check(warden, tip.commit, tip.branch)
    if (before := tip.before) is None:
        return tip
    for pull in remote.pulls_behind(tip.commit):
        if pull.state == "merged":
            tip = pulls.with_claim_of(pulls.refresh(warden, pull), tip)
    try:
        commits = remote.commits(before, tip.commit)
    except UnknownCommit:  # a force push, and GitHub has dropped what was there
        remote.commit(tip.commit)  # or else it has yet to find the new tip, which raises
        return replace(tip, before=None)
    direct = [
        commit.id
        for commit in commits
        if has_trailers(commit.message)
        and not any(pull.state == "merged" for pull in remote.pulls_behind(commit.id))
    ]
    return replace(tip, claims=(*tip.claims, *direct)[-pulls.CLAIMS_KEPT :])


def carry_check(warden: Warden, commit: str, branch: str) -> None:
    """Notes that the commit carries this branch's check, and makes that check due."""
    head = warden.head(commit)
    if branch not in head.branches:
        warden.heads.put(replace(head, branches=(*head.branches, branch)))
    warden.judge_soon(commit)
