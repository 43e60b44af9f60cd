"""The App's own pull requests, which are its only way to change a lease or a decision."""

from collections.abc import Mapping
from dataclasses import replace

from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.amendments import Amendment, proposed
from flakewarden.checks.gate.decisions import DECISIONS_PATH, write_decisions
from flakewarden.checks.gate.files import read_gate
from flakewarden.checks.gate.leases import LEASES_PATH, write_leases
from flakewarden.checks.properties.replay import COUNTEREXAMPLES
from flakewarden.checks.repository.git import read_file
from flakewarden.handlers.digests import digest
from flakewarden.handlers.facts.gathering import of_pull
from flakewarden.handlers.ports.records import Proposal, PullState
from flakewarden.handlers.tracking import pulls
from flakewarden.handlers.warden import Warden

_OURS = (LEASES_PATH, DECISIONS_PATH)


def branch_for(kind: str, target: str, *about: object) -> str:
    """Names a proposal's branch, so that a second request finds the first one's pull request."""
    return f"flakewarden/{kind}-{digest(target, *about)[:10]}"


def propose(
    warden: Warden,
    proposal: Proposal,
    target: str,
    change: Amendment,
    body: str,
    beside: Mapping[str, bytes] | None = None,
) -> int:
    """Opens or updates the pull request for a change, and returns its number.

    `beside` has the counterexample files that its rows name.
    """
    earlier = warden.proposals.get(proposal.branch)
    if earlier and open_state(warden, earlier):
        proposal = replace(proposal, requesters=proposal.requesters | earlier.requesters)
    warden.proposals.put(proposal)  # before the pull request can be judged without its requester
    if not _write(warden, proposal, target, change, beside or {}):
        raise BadInput(f"{target} says that already, so there is nothing to propose")
    remote = warden.remote
    pull = remote.open_pull(branch=proposal.branch, base=target, title=proposal.title, body=body)
    if pull.body != body:
        remote.edit_issue(pull.number, title=proposal.title, body=body)
    warden.proposals.put(replace(proposal, pull=pull.number))
    pulls.refresh(warden, pull)
    return pull.number


def open_state(warden: Warden, proposal: Proposal) -> PullState | None:
    """The state of the proposal's pull request, if that is open."""
    state = warden.pulls.get(proposal.pull)
    return state if state and state.pull.state == "open" else None


def keep_fresh(warden: Warden, target: str) -> None:
    """Rebuilds each proposal whose files have changed under it, and retires the merged ones.

    The change is applied again row by row, so that none conflicts.
    """
    git, queued = warden.remote, {group.pull for group in warden.groups.all()}
    for proposal in warden.proposals.all():
        state = warden.pulls.get(proposal.pull)
        if state is None or state.pull.number in queued:
            continue
        if state.pull.state != "open":
            _retire(warden, proposal, state)
        elif _is_to_rebuild(warden, state, target) and (pull := git.pull(state.pull.number)):
            state = pulls.refresh(warden, pull)
            if pull.state == "open" and _is_to_rebuild(warden, state, target):
                _rebuild(warden, proposal, state)


def _is_to_rebuild(warden: Warden, state: PullState, target: str) -> bool:
    ours = all(p in _OURS or p.startswith(f"{COUNTEREXAMPLES}/") for p in state.paths)
    return state.pull.target == target and ours and _is_behind(warden, state)


def _is_behind(warden: Warden, state: PullState) -> bool:
    git, tip = warden.remote, warden.tip(state.pull.target) or state.start
    return any(git.blob_id(tip, path) != git.blob_id(state.start, path) for path in _OURS)


def _rebuild(warden: Warden, proposal: Proposal, state: PullState) -> None:
    git, pull = warden.remote, state.pull
    if any(read_gate(git, at).broken.keys() & _OURS for at in (pull.head, state.start)):
        return
    if warden.gate(pull.target).broken.keys() & _OURS:
        return
    # Whoever edited a row by hand is still its author when their commit is gone.
    proposal = replace(proposal, requesters=proposal.requesters | state.authors)
    warden.proposals.put(proposal)
    beside = {p: data for p in state.paths - {*_OURS} if (data := read_file(git, pull.head, p))}
    if not _write(warden, proposal, pull.target, proposed(git, of_pull(warden, state)[0]), beside):
        git.close_pull(pull.number)
    if again := git.pull(pull.number):
        pulls.refresh(warden, again)


def _retire(warden: Warden, proposal: Proposal, state: PullState) -> None:
    """Deletes a merged proposal and its branch.

    One that was closed unmerged is kept: it may be reopened, and its requesters stay such.
    """
    if state.pull.state == "merged":
        if warden.remote.branch_tip(proposal.branch) == state.pull.head:
            warden.remote.delete_branch(proposal.branch)
        warden.proposals.remove(proposal.branch)


def _write(
    warden: Warden, proposal: Proposal, target: str, change: Amendment, beside: Mapping[str, bytes]
) -> bool:
    """Commits the change to the proposal's branch. False if the target's files say it already."""
    tip, before = warden.tip(target), warden.gate(target)
    if tip is None:
        raise BadInput(f"the branch {target} does not exist")
    after = change.applied_to(before)
    files = {}
    if set(after.leases) != set(before.leases):
        files[LEASES_PATH] = write_leases(after.leases)
    if set(after.decisions) != set(before.decisions):
        files[DECISIONS_PATH] = write_decisions(after.decisions)
    for path in files.keys() & before.broken.keys():
        raise BadInput(f"mend this file on {target} first: {before.broken[path]}")
    if files:
        warden.remote.write_branch(
            proposal.branch, parent=tip, files={**beside, **files}, message=proposal.title
        )
    return bool(files)
