"""Takes a runner's patch to a pull request: a commit on a branch, one look, and then the reply.

Each step is stored before the next begins, and may be done twice.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import cast

from flakewarden.checks.fixes.declared import pinned
from flakewarden.checks.gate.approvals import People
from flakewarden.checks.gate.files import read_gate
from flakewarden.checks.jobs.diagnose import reusable
from flakewarden.checks.jobs.fix import FixJob
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.jobs.vetting import claim_of, contents_of, unfit
from flakewarden.checks.repairs.repair import Patch, Repair
from flakewarden.checks.repository.git import UnknownCommit, contains
from flakewarden.checks.verdict import Facts, Verdict, judge
from flakewarden.checks.verdict.claims import state_if_claimed
from flakewarden.handlers.facts.gathering import Judged, gather, of_branch, of_pull
from flakewarden.handlers.facts.proofs import committed, jobs_for
from flakewarden.handlers.jobs.dispatching import ask, job_id, reply_to, show_change
from flakewarden.handlers.jobs.reproduce import look_task
from flakewarden.handlers.ports.github import Refused
from flakewarden.handlers.ports.records import OpenRepair, Proposal
from flakewarden.handlers.ports.setbacks import LONGEST_LAG, Lagging
from flakewarden.handlers.tracking import pulls, setbacks
from flakewarden.handlers.tracking.branches import advance, read_pull
from flakewarden.handlers.views.repairs import RepairText
from flakewarden.handlers.warden import Warden

log = logging.getLogger(__name__)


class _Ends(Exception):
    """The repair goes no further, and this is its reply."""


def due(warden: Warden) -> Iterator[OpenRepair]:
    """The repairs that wait for neither a runner nor GitHub. Reads only the ledger."""
    for repair in warden.repairs.all():
        look = warden.jobs.get(repair.look) if repair.look else None
        waits = setbacks.is_waiting(warden.ledger, setbacks.about_repair(repair.job), warden.now)
        if not (waits or (look and look.dispatch.is_open)):
            yield repair


def move_on(warden: Warden) -> None:
    """Takes each repair as far as it can go now. One that GitHub holds up waits by itself."""
    for repair in due(warden):
        about = setbacks.about_repair(repair.job)
        try:
            _Steps(warden, repair).take()
        except UnknownCommit as error:
            lag = Lagging(f"GitHub has no commit {error}")
            setbacks.put_off(warden.ledger, about, lag, warden.now)
        except (Lagging, Refused) as error:
            setbacks.put_off(warden.ledger, about, error, warden.now)
        else:
            setbacks.clear(warden.ledger, about)


class _Steps:
    """One repair, from wherever it has got to."""

    def __init__(self, warden: Warden, repair: OpenRepair) -> None:
        self._warden, self._repair = warden, repair
        self._job = cast(FixJob, warden.jobs.get(repair.job))
        self._branch = f"flakewarden/fix-{repair.job[:10]}"
        self._text = RepairText(warden, self._job)

    def take(self) -> None:
        if not self._repair.reply:
            try:
                self._advance()
            except _Ends as end:
                self._note(reply=end.args[0])
            except UnknownCommit:
                waiting = self._warden.ledger.setbacks.get(setbacks.about_repair(self._repair.job))
                if not waiting or self._warden.now - waiting.since < LONGEST_LAG:
                    raise
                self._note(reply=self._text.reply("moved"))
        if self._repair.reply:
            self._finish()

    def _advance(self) -> None:
        found = self._job.result.repair
        if found is None or found.patch is None:
            raise _Ends(self._text.reply("no_patch"))
        if not self._repair.commit:
            self._commit(found, found.patch)
        if not self._repair.look:
            self._start_look(found, found.patch)
        look = cast(Look, self._warden.jobs.get(self._repair.look))
        if look.dispatch.is_open:
            return
        if not look.proof:
            raise _Ends(self._text.reply("unproven", look=look))
        self._open(found.patch, look)

    def _commit(self, found: Repair, patch: Patch) -> None:
        remote, task = self._warden.remote, self._job.task
        policies = read_gate(remote, task.gate).policy, self._warden.gate(self._job.branch).policy
        if why := unfit(remote, task, found, patch, policies):
            raise _Ends(self._text.reply("unfit", why=why))
        if task.fork:  # on a branch here, its code would get the repository's secrets
            raise _Ends(self._text.reply("for_fork"))
        self._require_wanted()
        files, message = contents_of(patch), self._text.message()
        with self._writing():
            commit = remote.write_branch(
                self._branch, parent=task.commit, files=files, message=message
            )
        self._note(commit=commit)

    def _start_look(self, found: Repair, patch: Patch) -> None:
        warden, task, commit = self._warden, self._job.task, self._repair.commit
        facts, verdict = self._judged
        facts = replace(
            facts,
            jobs=jobs_for(warden, [task.tests[0].test]),
            committed=committed(warden, facts.gate, facts.subject.base, facts.subject.head),
            people=People(),  # whoever approved the pull request has not seen this patch
        )
        claim = pinned(warden.remote, claim_of(task, found, patch), task.commit, commit)
        state = state_if_claimed(facts, verdict, claim)
        look, once_for = state.look, ("repair", self._repair.job)
        if look and (look.dispatch.is_open or state.stage.code == "look-accepted"):
            self._note(look=look.dispatch.id)  # these very bytes have theirs
        elif state.obstacle:
            raise _Ends(self._text.reply("no_look", obstacle=state.obstacle))
        else:
            asked = look_task(facts, state, reusable(found.diagnosis.conditions))
            ask(warden, facts, asked, once_for=once_for, purpose="fix")
            self._note(look=job_id(warden, once_for))

    def _open(self, patch: Patch, look: Look) -> None:
        warden, git, task = self._warden, self._warden.remote, self._job.task
        other = warden.pulls.get(look.pull) if look.pull != self._job.pull else None
        if other and other.pull.state == "open" and other.pull.target == self._target:
            raise _Ends(self._text.reply("proposed_already", pull=other.pull.number))
        self._require_wanted()
        tip, title = self._lane[0].head, self._text.subject()
        since = [p for p in patch.files if git.blob_id(tip, p) != git.blob_id(task.commit, p)]
        requesters = frozenset([task.requester.lower()] if task.requester else [])
        warden.proposals.put(Proposal(branch=self._branch, title=title, requesters=requesters))
        with self._writing():
            pull = git.open_pull(
                branch=self._branch, base=self._target, title=title, body=self._text.body(look)
            )
        reply = self._text.reply("opened", pull=pull.number, look=look, changed=since)
        self._note(pull=pull.number, reply=reply)
        pulls.refresh(warden, pull)

    def _finish(self) -> None:
        warden, repair = self._warden, self._repair
        if repair.pull:
            warden.proposals.change(self._branch, lambda known: replace(known, pull=repair.pull))
        else:
            warden.proposals.remove(self._branch)
            with _if_allowed("delete a repair's branch"):
                if warden.remote.branch_tip(self._branch):
                    warden.remote.delete_branch(self._branch)
        look = warden.jobs.get(repair.look) if repair.look else None
        if look and (repair.pull or look.pull == self._job.pull):
            # Checks say in which pull request a proven fix waits.
            warden.jobs.change(repair.look, lambda known: replace(known, pull=repair.pull))
        with _if_allowed("reply"):
            reply_to(warden, self._job, lambda: repair.reply)
        show_change(warden, self._job)
        with warden.ledger.locked() as ledger:
            ledger.jobs.put(self._job.finished())
            ledger.records(OpenRepair).remove(repair.job)

    def _require_wanted(self) -> None:
        """Ends a repair that events have overtaken."""
        task, (facts, verdict) = self._job.task, self._judged
        if not contains(facts.git, facts.subject.head, task.commit):
            raise _Ends(self._text.reply("moved"))
        if verdict.explains(task.name):
            raise _Ends(self._text.reply("needless"))

    @cached_property
    def _lane(self) -> Judged:
        """The pull request or the branch that the patch is for, as it is now."""
        warden, job = self._warden, self._job
        if job.pull and (state := read_pull(warden, job.pull)) and state.pull.state == "open":
            return of_pull(warden, state)
        if job.branch and advance(warden, job.branch) and (tip := of_branch(warden, job.branch)):
            return tip
        raise _Ends(self._text.reply("gone"))

    @property
    def _target(self) -> str:
        subject, state = self._lane
        return state.pull.branch if state else subject.branch

    @cached_property
    def _judged(self) -> tuple[Facts, Verdict]:
        facts = gather(self._warden, *self._lane, [self._job.task.name])
        return facts, judge(facts, with_review=False)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except Refused as error:
            if error.is_suspension:
                raise
            raise _Ends(self._text.reply("not_written", cause=str(error))) from None

    def _note(self, **step: object) -> None:
        self._repair = replace(self._repair, **step)  # type: ignore[arg-type]
        self._warden.repairs.put(self._repair)


@contextmanager
def _if_allowed(what: str) -> Iterator[None]:
    """Only logs a refusal. A repair that stayed open would stop the test's next one."""
    try:
        yield
    except Refused as error:
        if error.is_suspension:
            raise
        log.warning("cannot %s: %s", what, error)
