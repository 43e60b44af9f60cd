"""Keeps the ledger's picture of each pull request up to date."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from flakewarden.checks.fixes.declared import has_trailers
from flakewarden.checks.identity.trailers import read_claims
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.repository.git import Commit
from flakewarden.checks.repository.github import Pull
from flakewarden.checks.runs.lanes import pull_lane
from flakewarden.handlers.digests import shown_pull
from flakewarden.handlers.ports.events import PullChanged
from flakewarden.handlers.ports.records import DeclaredMove, PullState, Tip
from flakewarden.handlers.tracking.landings import note_merge
from flakewarden.handlers.tracking.news import forget_approvals
from flakewarden.handlers.tracking.suspects import note_suspects
from flakewarden.handlers.tracking.weekly import note_merged
from flakewarden.handlers.warden import Warden

CLAIMS_KEPT = 20
_GITHUB_ITSELF = "web-flow"


def refresh(warden: Warden, pull: Pull, event: PullChanged | None = None) -> PullState:
    """Stores a pull request's present state, follows up on a merge, and makes its check due."""
    known = warden.pulls.get(pull.number)
    state, commits = read_pull_state(warden, pull, known)
    pull = state.pull
    if event and event.head and event.at:
        # An event is a truer clock than our first sight of a head, and may come after it.
        state = replace(state, pushes=state.pushes | {event.head: event.at})
        warden.ledger.hold(pull.number, [event.head])  # a force push may have replaced it unseen
    if commits is not None:
        _hold(warden, pull, commits)
    if pull.state == "merged" and (known is None or known.pull.state != "merged"):
        _merged(warden, state)
    if pull.state != "open":
        note_suspects(warden, pull_lane(pull.number), pull.head, ())
        forget_approvals(warden, pull.number)
    warden.pulls.put(state)
    warden.judge_pull_soon(state)
    # Closed, ours takes its ticket along. On another base, it has other relations.
    if (pull.ours and pull.state == "closed") or (known and known.pull.target != pull.target):
        warden.judge_branches_soon()
    return state


def read_pull_state(
    warden: Warden, pull: Pull, known: PullState | None
) -> tuple[PullState, Sequence[Commit] | None]:
    """Works out a pull request's state and its commits, and stores nothing.

    The commits are None if they are the ones that we know.
    """
    git, commits = warden.remote, None
    if known and _is_behind(pull, known.pull):
        pull = known.pull
    state = replace(known, pull=pull) if known else PullState(pull=pull, start=pull.head)
    base = warden.tip(pull.target)
    start = (base and git.merge_base(base, pull.head)) or base or state.start
    if pull.state == "merged" and start == pull.head:  # the base has swallowed it
        start = known.start if known else _start_before_merging(warden, pull)
    if known is None or (known.pull.head, known.start) != (pull.head, start):
        commits = git.commits(start, pull.head)
        own = [commit for commit in commits if len(commit.parents) == 1]
        people = {name for commit in own for name in (commit.author, commit.committer) if name}
        state = replace(
            state,
            start=start,
            paths=frozenset(change.path for change in git.changes(start, pull.head)),
            claims=tuple(commit.id for commit in commits if has_trailers(commit.message)),
            authors=frozenset(name.lower() for name in {pull.author, *people} - {_GITHUB_ITSELF}),
        )
    if known is None or known.pull.head != pull.head:
        state = replace(state, pushes=state.pushes | {pull.head: warden.now}, deleted_tests=None)
    messages = [*(git.commit(commit).message for commit in state.claims), pull.body]
    return replace(state, moves=_moves(warden, state, messages)), commits


def _is_behind(answer: Pull, known: Pull) -> bool:
    """Whether GitHub's answer dates from before what it has told us already."""
    return answer.is_older_than(known.updated_at) or known.state == "merged" != answer.state


def differs_from(pull: Pull, event: PullChanged) -> bool:
    """Whether the event's webhook showed the pull request otherwise, in what bears on a check."""
    return bool(event.shown) and event.shown != shown_pull(
        is_open=pull.state == "open",
        head=pull.head,
        target=pull.target,
        body=pull.body,
        auto_merge=pull.auto_merge,
    )


def with_claim_of(state: PullState, tip: Tip) -> Tip:
    """The tip, with the claim that this merged pull request has brought, if any."""
    pull = state.pull
    # A fork's commits run only on a command that names them, and only its head has landed.
    if pull.fork or not (state.claims or has_trailers(pull.body)):
        return tip
    merged = tuple(dict.fromkeys([*tip.merged, pull.number]))
    return replace(tip, merged=merged[-CLAIMS_KEPT:])


def _start_before_merging(warden: Warden, pull: Pull) -> str:
    landed = warden.remote.landed_as(pull.number)
    parents = warden.remote.commit(landed).parents if landed else ()
    return (parents and warden.remote.merge_base(parents[0], pull.head)) or pull.head


def _moves(warden: Warden, state: PullState, messages: Iterable[str]) -> tuple[DeclaredMove, ...]:
    written = [move for message in messages for move in read_claims(message).moves]
    kept = {one.move: one for one in state.moves if one.by or one.move in written}
    new = {move: DeclaredMove(move, warden.now) for move in written if move not in kept}
    return tuple((kept | new).values())


def _hold(warden: Warden, pull: Pull, commits: Sequence[Commit]) -> None:
    """Notes the commits and trees that the pull request holds, with those of any that it absorbed.

    A flake follows the code that brought it: into a reopened or stacked pull request too.
    """
    ledger, ids = warden.ledger, {commit.id for commit in commits}
    numbers = {number for holders in ledger.holders(ids).values() for number in holders}
    absorbed = [other for other in warden.pulls.some(numbers) if other.pull.head in ids]
    if not pull.fork and not warden.judged([pull.branch]):
        absorbed += warden.pulls.all(f"merged {pull.branch}")
    inherited = (held for other in absorbed for held in ledger.held_by(other.pull.number))
    ledger.hold(pull.number, {*ids, *(commit.tree for commit in commits), *inherited})
    if numbers - {pull.number}:  # their flakes are no longer those of unrelated pull requests
        warden.judge_branches_soon()


def _merged(warden: Warden, state: PullState) -> None:
    pull = state.pull
    note_merge(warden, state, [job for job in warden.jobs.telling() if isinstance(job, Look)])
    note_merged(warden, state)
    proposal = warden.proposals.get(pull.branch) if pull.ours else None
    if proposal and proposal.adoption:
        warden.upkeep = replace(warden.upkeep, adopted=True)
    if warden.judged([pull.target]):  # GitHub may not have named it for the push that merged it
        warden.tips.change(pull.target, lambda tip: with_claim_of(state, tip))
    else:
        for other in warden.open_pulls():
            if other.pull.branch == pull.target and not other.pull.fork:
                warden.ledger.hold(other.pull.number, warden.ledger.held_by(pull.number))
                warden.judge_pull_soon(other)
    warden.judge_branches_soon()
