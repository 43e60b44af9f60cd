"""Where each accepted fix entered a branch. A squash or a rebase leaves no ancestry to tell it."""

from collections.abc import Iterable
from dataclasses import replace

from flakewarden.checks.fixes.presence import has_form
from flakewarden.checks.fixes.proofs import Proof
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.handlers.ports.records import Landing, PullState
from flakewarden.handlers.warden import Warden


def note_merge(warden: Warden, state: PullState, looks: Iterable[Look]) -> None:
    """Notes the landing of each accepted fix that a merged pull request carried."""
    pull = state.pull
    carried = [
        proof
        for proof in with_landings(warden, (look.proof for look in looks if look.proof))
        if pull.target not in proof.landings
        and any(cause.path in state.paths for cause in proof.causes)
        and has_form(warden.remote, proof.causes, pull.head)
    ]
    if carried and (commit := warden.remote.landed_as(pull.number)):
        for proof in carried:
            _note(warden, proof, pull.target, commit)


def note_tip(warden: Warden, proofs: Iterable[Proof], branch: str, tip: str) -> bool:
    """Notes the landing of each fix that came by a push, a cherry-pick or another branch.

    False if there is none.
    """
    new = [p for p in proofs if branch not in p.landings and has_form(warden.remote, p.causes, tip)]
    for proof in new:
        _note(warden, proof, branch, tip)
    return bool(new)


def with_landings(warden: Warden, proofs: Iterable[Proof]) -> list[Proof]:
    """The proofs, each with the landings that are on record for it."""
    proofs = list(proofs)
    landings = warden.landings.some(proof.attempt for proof in proofs)
    known = {landing.attempt: landing.commits for landing in landings}
    return [replace(proof, landings=known.get(proof.attempt, {})) for proof in proofs]


def _note(warden: Warden, proof: Proof, branch: str, commit: str) -> None:
    warden.landings.put(Landing(proof.attempt, proof.landings | {branch: commit}))
