"""Works through the commits whose check is due: gather, judge, publish."""

import logging
from dataclasses import replace
from datetime import datetime, timedelta

from flakewarden.checks.repository.git import UnknownCommit
from flakewarden.checks.repository.subject import Subject
from flakewarden.checks.runs.lanes import branch_lane
from flakewarden.checks.verdict import Facts, Verdict, judge
from flakewarden.handlers.digests import digest, stored_digests
from flakewarden.handlers.facts.gathering import Judged, gather, subjects_on
from flakewarden.handlers.facts.judging import judge_for_check
from flakewarden.handlers.facts.moves import keep_moves
from flakewarden.handlers.jobs.kinds import ask_for_what_is_due
from flakewarden.handlers.jobs.measure import run_leased
from flakewarden.handlers.leases import expiry, proposals
from flakewarden.handlers.notices.posting import close_settled
from flakewarden.handlers.on.workflow import read_attempts
from flakewarden.handlers.ports.events import MOST_STARTS
from flakewarden.handlers.ports.github import CheckRun, GitHubError, Refused
from flakewarden.handlers.ports.ledger import Urgency
from flakewarden.handlers.ports.records import Head, Posted, Tip
from flakewarden.handlers.ports.setbacks import LONGEST_LAG, Lagging, Setback
from flakewarden.handlers.tracking import freshness, setbacks, weekly
from flakewarden.handlers.tracking.landings import note_tip
from flakewarden.handlers.tracking.news import note_approvals
from flakewarden.handlers.tracking.suspects import judged_suspects, note_pull, note_suspects
from flakewarden.handlers.views.check import render_check, unjudged_check, without_counts
from flakewarden.handlers.warden import Warden

log = logging.getLogger(__name__)

_BATCH = 25  # then the repository's other events get their turn
_AFTER_ERROR = timedelta(minutes=1)
_WORST_FIRST = ("failure", None, "neutral", "success")


def work_due_checks(warden: Warden) -> None:
    """Publishes one batch of the checks that are due, most urgent first."""
    due_checks = warden.ledger.due_checks
    for _ in range(_BATCH):
        if (due := due_checks.next(warden.now)) is None:
            return
        commit, urgency = due
        setback = warden.ledger.setbacks.get(about := setbacks.about_check(commit))
        again: datetime | None = warden.now + _AFTER_ERROR
        later, begun = Urgency.OWN, False
        try:
            # Only news of this very commit cuts its wait short.
            if setback and urgency != Urgency.OWN and setback.is_waiting(warden.now):
                again, later = setback.retry_at, Urgency.OPEN
                continue
            subjects, urgency = subjects_on(warden, commit), Urgency.OWN if setback else urgency
            begun = bool(subjects) and _begin(warden, commit)
            again = publish(warden, commit, subjects, urgency) if begun else None
        except UnknownCommit as error:
            again = _await_commit(warden, commit, error, setback)
            later = Urgency.OPEN
        except Refused as error:
            again, later = setbacks.put_off(warden.ledger, about, error, warden.now), Urgency.OPEN
            raise
        else:
            if setback:
                warden.ledger.setbacks.remove(about)
        finally:
            # Also after an error, so that one commit cannot hold up the others.
            with warden.ledger.locked() as ledger:
                if begun:
                    ledger.records(Head).change(commit, lambda ended: replace(ended, begun=0))
                ledger.due_checks.remove(commit)
                if again:
                    ledger.due_checks.add([commit], again, later)


def _await_commit(
    warden: Warden, commit: str, error: UnknownCommit, setback: Setback | None
) -> datetime | None:
    """When to look again for a commit that GitHub lacks. None once it must be gone, not late."""
    about = setbacks.about_check(commit)
    if setback is None or warden.now - setback.since < LONGEST_LAG:
        lag = Lagging(f"GitHub has no commit {error}")
        return setbacks.put_off(warden.ledger, about, lag, warden.now)
    log.warning("%s: a commit that %s needs is gone", warden.repository.name, commit)
    warden.ledger.setbacks.remove(about)
    return None


def _begin(warden: Warden, commit: str) -> bool:
    """Notes that a judgement begins. False if too many in a row have killed the process.

    Every event asks for a branch's check again, so setting one event aside would not be enough.
    """
    head = warden.head(commit)
    if head.begun >= MOST_STARTS:
        _give_up(warden, head)
        return False
    warden.heads.put(replace(head, begun=head.begun + 1))
    return True


def _give_up(warden: Warden, head: Head) -> None:
    """Posts that the commit cannot be judged. Only once, in case it is the posting that kills."""
    if head.begun > MOST_STARTS:
        return
    log.error("%s: the process died each time it judged %s", warden.repository.name, head.commit)
    warden.heads.put(replace(head, begun=MOST_STARTS + 1))
    try:
        _post(warden, warden.head(head.commit), unjudged_check(warden), gist="")
    except GitHubError:
        warden.heads.change(head.commit, lambda known: replace(known, begun=MOST_STARTS))
        raise


def publish(
    warden: Warden, commit: str, subjects: list[Judged], urgency: Urgency
) -> datetime | None:
    """Judges a commit and posts its check. Returns when to judge again, if the check waits."""
    if urgency == Urgency.OWN:
        read_attempts(warden, commit)
    judged = [_judge(warden, subject) for subject in subjects]
    facts, verdict = min(judged, key=lambda one: _WORST_FIRST.index(one[1].conclusion))
    head, check = warden.head(commit), render_check(warden, facts, verdict)
    gists = stored_digests(without_counts(check))
    if urgency == Urgency.OWN or head.writing or not head.posted or head.posted.gist not in gists:
        _post(warden, head, check, gists[0])
    for one in judged:
        weekly.note_verdict(warden, *one)
        _follow_up(warden, *one)
    waits = (facts.reporting.again, *(one.screening.again for _, one in judged))
    return min(filter(None, waits), default=None)


def _judge(warden: Warden, judged: Judged) -> tuple[Facts, Verdict]:
    """Judges one subject, asks the runner for what is due, and judges again if it asked."""
    facts, subject = gather(warden, *judged), judged[0]
    if _tip_of(warden, subject) and note_tip(warden, facts.proofs, subject.branch, subject.commit):
        facts = gather(warden, *judged)
    verdict = judge_for_check(facts)
    keep_moves(warden, facts)
    if facts.subject.commit != facts.subject.head:  # the queue inherits, and asks for nothing
        return facts, verdict
    if not ask_for_what_is_due(warden, facts, verdict):
        return facts, verdict
    facts = gather(warden, *judged)
    return facts, judge(facts)


def _tip_of(warden: Warden, subject: Subject) -> Tip | None:
    """The record of the branch whose tip this subject is, if it is one."""
    tip = warden.tips.get(subject.branch) if subject.pull is None else None
    return tip if tip and tip.commit == subject.commit else None


def _follow_up(warden: Warden, facts: Facts, verdict: Verdict) -> None:
    """Acts on what the verdict on a branch's tip means for other checks, leases and jobs."""
    subject = facts.subject
    if subject.pull is not None and subject.commit == subject.head:
        note_pull(warden, subject.pull, facts, verdict.suspects)
        note_approvals(warden, subject.pull, facts, verdict)
        freshness.note_stake(warden, subject.pull, facts, verdict)
    if (tip := _tip_of(warden, subject)) is None:
        return
    standing = freshness.standing(warden, facts, verdict)
    evidence = freshness.evidence(warden, facts)
    if standing != tip.standing:
        seen = judged_suspects(facts, verdict.suspects)
        note_suspects(warden, branch_lane(subject.branch), subject.commit, seen)
        warden.judge_pulls_soon()
        warden.judge_branches_soon()
    elif evidence != tip.evidence:
        freshness.judge_stakes_soon(warden, facts, verdict)
    if (standing, evidence) != (tip.standing, tip.evidence):
        warden.tips.change(
            subject.branch, lambda known: replace(known, standing=standing, evidence=evidence)
        )
    proposals.keep_fresh(warden, subject.branch)
    if subject.branch == warden.repository.default_branch:
        expiry.draft_issues(warden, facts, verdict)
        close_settled(warden, verdict)
        run_leased(warden, facts, verdict)


def _post(warden: Warden, head: Head, check: CheckRun, gist: str) -> None:
    """Updates the commit's check run or creates a new one, unless it says this already."""
    remote, posted = warden.remote, head.posted
    texts, held = stored_digests(check), {*(posted.annotations if posted else ())}
    notes = {min(held & {*stored_digests(n)}, default=digest(n)): n for n in check.annotations}
    if head.writing:
        posted = _as_on_github(warden, head, tuple(notes))
    if posted and posted.text in texts:
        warden.heads.put(replace(head, posted=replace(posted, gist=gist)))
        return
    warden.heads.put(replace(head, writing=True))
    # GitHub can neither reopen a completed run nor take an annotation back.
    reopens = posted and posted.completed and check.conclusion is None
    if posted and not reopens and notes.keys() >= set(posted.annotations):
        added = tuple(note for key, note in notes.items() if key not in posted.annotations)
        try:
            remote.update_check(id := posted.id, replace(check, annotations=added))
        except Refused as error:
            if error.status != 404:  # past GitHub's retention
                raise
            id = remote.create_check(head.commit, check)
    else:
        id = remote.create_check(head.commit, check)
    completed = check.conclusion is not None
    posted = Posted(id=id, completed=completed, text=texts[0], gist=gist, annotations=tuple(notes))
    warden.heads.put(replace(head, posted=posted, writing=False))


def _as_on_github(warden: Warden, head: Head, wanted: tuple[str, ...]) -> Posted | None:
    """Reads back the latest check run, after a write that may or may not have happened."""
    if not (checks := warden.remote.checks(head.commit)):
        return None
    found = checks[-1]
    # GitHub gives only their number. They are those of the last write, or of the one before.
    earlier = head.posted.annotations if head.posted and head.posted.id == found.id else ()
    held = next((one for one in (earlier, wanted) if len(one) == found.annotations), ("unknown",))
    return Posted(id=found.id, completed=found.completed, annotations=held)
