"""A run arrives: from the CI job itself, or later in an artifact."""

from dataclasses import replace

from checks.git import UnknownCommit
from checks.history import Run
from checks.upload import Owned, Receipt, Upload
from checks.verdict import judge
from handlers.departures import settle
from handlers.events import RunRecorded
from handlers.gathering import gather, subject_of_run
from handlers.github import GitHubError
from handlers.warden import Warden


def receipt(warden: Warden, run: Run, upload: Upload, *, new: bool) -> Receipt:
    """The run is stored by now. What goes wrong here only withholds the leases."""
    answer = Receipt(run=run.id, new=new)
    if not upload.failures:
        return answer
    try:
        found = subject_of_run(warden, run)
        verdict = found and judge(gather(warden, *found))
    except (GitHubError, UnknownCommit) as error:
        return replace(answer, notes=(f"no lease applies, as GitHub cannot be read: {error}",))
    if not verdict:
        return answer
    failing = {failure.test for failure in upload.failures}
    owned = tuple(
        Owned(test=test, owner=suspect.lease.owner, expires_on=str(suspect.lease.expires_on))
        for suspect in verdict.owned_in(run)
        for suite, test in (suspect.history.identity, *suspect.history.earlier)
        if suspect.lease and suite == run.suite and test in failing
    )
    if {one.test for one in owned} == failing and not run.problems:
        warden.book.runs.forgive(run)
    notes = [f"{path} cannot be read: {cause}" for path, cause in verdict.gate.broken.items()]
    notes += [
        f"the lease of {suspect.name} does not cover this run: see the flakewarden check"
        for suspect in verdict.suspects
        if suspect.lease and suspect.history.identity.test in failing - {o.test for o in owned}
    ]
    return replace(answer, owned=owned, notes=tuple(notes))


def on_run(warden: Warden, event: RunRecorded) -> None:
    if run := warden.book.runs.by_id([event.run]).get(event.run):
        follow_up(warden, run)


def follow_up(warden: Warden, run: Run) -> None:
    book = warden.book
    settle(warden, run)
    holders = book.holders([run.origin.head, run.tree]).values()
    numbers = {number for held in holders for number in held}
    for state in warden.pulls.some(numbers | {run.origin.pull or 0}):
        if state.pull.state == "open":
            warden.judge_pull_soon(state)
    warden.judge_soon(run.origin.head)
    warden.judge_branches_soon()
