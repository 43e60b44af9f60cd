"""The attempts behind a commit's check whose results a re-run may have erased."""

from flakewarden.checks.intake.collected import Collected, with_losses
from flakewarden.checks.suspects.expected_reports import Reporting
from flakewarden.handlers.ports.records import PullState
from flakewarden.handlers.warden import Warden


def with_unread(
    warden: Warden, commit: str, state: PullState | None, reporting: Reporting
) -> Reporting:
    unread = unread_attempts(warden, commit, state)
    runs = [run for head in {one.run.head for one in unread} for run in warden.ledger.runs.on(head)]
    return with_losses(reporting, unread, runs, warden.now)


def unread_attempts(warden: Warden, commit: str, state: PullState | None) -> list[Collected]:
    """Those of a pull request's earlier heads too, since their failures would have followed it."""
    heads = warden.heads.some({commit, *(state.pushes if state else ())})
    unread = [one for head in heads for one in head.collected if one.losses]
    return sorted(unread, key=lambda one: (one.run.id, one.run.attempt))
