"""News of GitHub Actions runs: which are still going, and what they left behind."""

from collections.abc import Iterable
from dataclasses import replace

from checks.errors import BadInput
from checks.facts import WorkflowRun
from checks.reporting import GATED_EVENTS, Habit
from checks.upload import Origin, Upload
from checks.upload_reader import MAX_PACKED_BYTES, gunzip, packed_uploads, read_upload
from handlers import dispatching
from handlers.events import WorkflowChanged
from handlers.records import key_of
from handlers.uploads import follow_up
from handlers.warden import Warden

ARTIFACT_PREFIX = "flakewarden-"


def on_workflow(warden: Warden, event: WorkflowChanged) -> None:
    if event.completed or event.dispatched:
        run = warden.remote.workflow_run(event.run, event.attempt)
        if run and event.dispatched and dispatching.on_run(warden, run):
            return
        if run:
            _note(warden, run)
    warden.judge_soon(event.head)


def read_attempts(warden: Warden, commit: str) -> None:
    """Asks GitHub, since the event that ends a wait may never come."""
    ended = {(run.id, run.attempt) for run in warden.head(commit).attempts if run.conclusion}
    for last in warden.remote.workflow_runs(commit):
        for number in range(1, last.attempt + 1) if last.event in GATED_EVENTS else ():
            if (last.id, number) not in ended:
                run = (
                    last if number == last.attempt else warden.remote.workflow_run(last.id, number)
                )
                _note(warden, run or last)


def _note(warden: Warden, run: WorkflowRun) -> None:
    if run in warden.head(run.head).attempts:
        return
    for artifact in warden.remote.artifacts(run.id) if run.conclusion else ():
        if artifact.name.startswith(ARTIFACT_PREFIX):
            _collect(warden, run, artifact.id, artifact.name)
    if run.event not in GATED_EVENTS:
        return
    if run.conclusion:
        reported = any(one.ci.run == str(run.id) for one in warden.book.runs.on(run.head))
        habit = Habit(run.workflow, run.event)
        habit = warden.habits.get(key_of(habit)) or habit
        if (changed := habit.after(run, reported=reported)) != habit:
            warden.habits.put(changed)
    head = warden.head(run.head)
    attempts = {(one.id, one.attempt): one for one in (*head.attempts, run)}
    warden.heads.put(replace(head, attempts=tuple(attempts[key] for key in sorted(attempts))))


def _collect(warden: Warden, run: WorkflowRun, artifact: int, name: str) -> None:
    try:
        archive = warden.remote.download(artifact, max_bytes=MAX_PACKED_BYTES)
        _record(warden, run, packed_uploads(archive) if archive else ())
    except BadInput as error:
        head = warden.head(run.head)
        warden.heads.put(replace(head, unreadable=head.unreadable | {name: str(error)}))


def _record(warden: Warden, run: WorkflowRun, packed: Iterable[bytes]) -> None:
    """One bad file does not cost the others their place on record."""
    faults = []
    for data in packed:
        try:
            upload = _as_github_saw_it(warden, run, read_upload(gunzip(data)))
        except BadInput as error:
            faults.append(error)
            continue
        follow_up(warden, warden.book.record(upload, fork=run.fork, now=warden.now)[0])
    if faults:
        raise faults[0]


def _as_github_saw_it(warden: Warden, run: WorkflowRun, upload: Upload) -> Upload:
    """A fork's workflow can write anything, so it speaks only for its own head."""
    if not run.fork:
        return upload
    origin = upload.origin
    pull = warden.remote.pull(origin.pull) if origin.pull else None
    held = pull and (pull.head == run.head or run.head in warden.book.held_by(pull.number))
    origin = replace(origin, head=run.head, branch=None) if held else Origin(head=run.head)
    attempt = min(upload.ci.attempt, run.attempt)
    url = f"{run.url}/attempts/{attempt}"
    ci = replace(upload.ci, run=str(run.id), attempt=attempt, workflow=run.workflow, url=url)
    return replace(upload, origin=origin, ci=ci)
