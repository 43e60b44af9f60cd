"""A property whose replays disagree is a suspect."""

from flakewarden.checks.jobs.surveys import Survey
from flakewarden.checks.properties.replay import judge_replay
from flakewarden.checks.runs.upload import CiJob, Failure, Origin, Upload
from flakewarden.handlers.warden import Warden


def record_disagreement(warden: Warden, survey: Survey) -> None:
    """Where CI never saw it fail, the replay itself goes on record as a failure and a pass."""
    replay, task = survey.findings.replay, survey.task
    finding = replay and judge_replay(replay)
    if survey.about or not (finding and finding.disagreed):
        return
    suite, test = task.tests[0]
    state = warden.pulls.get(survey.pull)
    upload = Upload(
        commit=task.commit,
        tree=warden.remote.commit(task.commit).tree,
        suite=suite,
        variant="replay",
        shard="replay",  # so that it is never taken for the suite's inventory
        origin=Origin(head=task.commit, pull=survey.pull, branch=survey.branch),
        ci=CiJob(run=str(survey.dispatch.run), url=survey.dispatch.url),
        ran_at=int(warden.now.timestamp()),
        exit_code=1,
        reports=(survey.dispatch.id,),
        passed=(test,),
        failures=(Failure(test=test, retried=True),),
    )
    warden.ledger.record(upload, fork=bool(state and state.pull.fork), now=warden.now)
