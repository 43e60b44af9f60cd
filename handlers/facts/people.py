"""Who has approved a pull request, and who may not."""

from flakewarden.checks.fixes.declared import has_trailers
from flakewarden.checks.gate.approvals import Approval, Override, People
from flakewarden.checks.gate.files import GATE_PATHS, Gate, read_gate
from flakewarden.checks.gate.policy import POLICY_PATH
from flakewarden.checks.properties.sealed import is_sealed
from flakewarden.checks.repository.github import Review
from flakewarden.checks.repository.subject import Subject
from flakewarden.handlers.ports.records import PullState
from flakewarden.handlers.warden import Warden


def people_of(warden: Warden, subject: Subject, state: PullState | None, gate: Gate) -> People:
    """Who has approved, and in what role.

    GitHub is asked only if the pull request needs an approval.
    """
    if not state or not needs_approval(state, gate):
        return People()
    remote, pull = warden.remote, state.pull
    reviews = remote.reviews(pull.number)
    given = [(r.at, r.login, r.bot, r.commit) for r in reviews if r.state == "APPROVED" and r.at]
    given += [(vote.at, vote.login, vote.bot, state.head_at(vote.at)) for vote in state.approvals]
    roles = {login: remote.role(login) for _, login, bot, _ in given if not bot}
    approvals = [
        Approval(login=login, role=roles.get(login, "none"), bot=bot, head=head, at=at)
        for at, login, bot, head in sorted(given, key=lambda one: one[0])
    ]
    proposal = warden.proposals.get(pull.branch) if pull.ours else None
    movers = {move.by.lower() for move in state.moves if move.by}
    return People(
        approvals=tuple(one for one in approvals if not any(_withdraws(r, one) for r in reviews)),
        involved=state.authors | movers | (proposal.requesters if proposal else set()),
        sole_writer=_sole_writer(warden, subject),
    )


def override_of(state: PullState | None) -> Override | None:
    """The override that was asked for.

    It is for the head that its requester saw, and lapses with the next push.
    """
    if not state or not (vote := state.override) or state.head_at(vote.at) != state.pull.head:
        return None
    return Override(head=state.pull.head, requester=vote.login, reason=vote.reason, at=vote.at)


def needs_approval(state: PullState, gate: Gate) -> bool:
    if (table := gate.policy.properties) and any(is_sealed(table, path) for path in state.paths):
        return True
    claims = state.claims or has_trailers(state.pull.body)
    return bool(state.override or state.moves or claims or state.paths.intersection(GATE_PATHS))


def _withdraws(review: Review, approval: Approval) -> bool:
    later = review.at is not None and review.at >= approval.at
    return later and review.login == approval.login and review.state == "CHANGES_REQUESTED"


def _sole_writer(warden: Warden, subject: Subject) -> str | None:
    remote = warden.remote
    if POLICY_PATH not in subject.paths or read_gate(remote, subject.head).policy.second_person:
        return None
    writers = remote.writers()
    return writers[0] if len(writers) == 1 else None
