"""Has a failing property replayed, and makes a suspect of one whose replays disagree."""

from flakewarden.checks.jobs.replay import ReplayJob, ReplayTask
from flakewarden.checks.runs.upload import CiJob, Failure, Origin, Upload
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.checks.verdict.model import Falsified
from flakewarden.checks.verdict.properties import commit_to_replay
from flakewarden.handlers.jobs.dispatching import ask
from flakewarden.handlers.jobs.handler import JobHandler
from flakewarden.handlers.warden import Warden

_AT_ONCE = 5  # for one commit; a broken fixture can fail every property


class ReplayHandler(JobHandler[ReplayJob]):
    def ask_if_due(self, warden: Warden, facts: Facts, verdict: Verdict) -> bool:
        asked = False
        for one in verdict.falsified[:_AT_ONCE]:
            if one.blocks and one.seed and not one.here:
                task, about = task_for(facts, one), failures_of(facts, one)
                key = task.kind, task.commit, task.tests, task.seed
                asked |= ask(warden, facts, task, once_for=key, purpose="property", about=about)
        return asked

    def follow_up(self, warden: Warden, job: ReplayJob) -> None:
        """Records replays that disagree as a failure and a pass, where CI never saw it fail."""
        task, finding = job.task, job.finding
        if job.about or not (finding and finding.disagreed):
            return
        suite, test = task.tests[0]
        state = warden.pulls.get(job.pull)
        upload = Upload(
            commit=task.commit,
            tree=warden.remote.commit(task.commit).tree,
            suite=suite,
            variant="replay",
            shard="replay",  # so that it is never taken for the suite's inventory
            origin=Origin(head=task.commit, pull=job.pull, branch=job.branch),
            ci=CiJob(run=str(job.dispatch.run), url=job.dispatch.url),
            ran_at=int(warden.now.timestamp()),
            exit_code=1,
            reports=(job.dispatch.id,),
            passed=(test,),
            failures=(Failure(test=test, retried=True),),
        )
        warden.ledger.record(upload, fork=bool(state and state.pull.fork), now=warden.now)


def task_for(facts: Facts, found: Falsified) -> ReplayTask:
    commit, tests = commit_to_replay(facts, found), (found.identity,)
    return ReplayTask(commit=commit, gate=facts.subject.base, tests=tests, seed=found.seed)


def failures_of(facts: Facts, found: Falsified) -> tuple[str, ...]:
    """The ids of CI's own failures, which a replay that disagrees makes indicting."""
    rows = (row for h in facts.histories if h.identity == found.identity for row in h.rows)
    return tuple(row.id for row in rows if found.run and row.run.id == found.run.id)
