"""Collects the facts that a verdict rests on. It reads, and stores nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial

from flakewarden.checks.fixes.declared import Declarations, declarations
from flakewarden.checks.gate.amendments import LeaseFacts, proposed
from flakewarden.checks.gate.files import Gate
from flakewarden.checks.gate.leases import ticket_issue
from flakewarden.checks.identity.ids import without_parameters
from flakewarden.checks.jobs.counting import NONE_COMMITTED, LookRecord
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.reasons import because
from flakewarden.checks.repository.subject import Subject
from flakewarden.checks.runs.history import History, Results, Run, is_whole
from flakewarden.checks.runs.lanes import branch_lane
from flakewarden.checks.runs.tolls import with_forks
from flakewarden.checks.runs.upload import Origin
from flakewarden.checks.suspects.expected_reports import START_GRACE, judge_reporting
from flakewarden.checks.suspects.indictment import Scope, pulls_followed
from flakewarden.checks.suspects.inventory import on_newer_base
from flakewarden.checks.suspects.moves import Inventories, RecordedMove
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.handlers.facts.claims import merged_claims
from flakewarden.handlers.facts.gates import gate_of, lease_marks
from flakewarden.handlers.facts.losses import with_unread
from flakewarden.handlers.facts.moves import moves_for
from flakewarden.handlers.facts.people import override_of, people_of
from flakewarden.handlers.facts.proofs import committed, jobs_for, proofs_of
from flakewarden.handlers.facts.screenings import with_screenings
from flakewarden.handlers.ports.history_filter import HistoryFilter
from flakewarden.handlers.ports.records import Group, PullState
from flakewarden.handlers.tracking import pulls
from flakewarden.handlers.warden import Warden

Judged = tuple[Subject, PullState | None]


def subjects_on(warden: Warden, commit: str) -> list[Judged]:
    """All that a commit's check speaks for: it may head several pull requests and a branch."""
    found = [of_pull(warden, state) for state in warden.pulls.all(f"open {commit}")]
    if (group := warden.groups.get(commit)) and (state := warden.pulls.get(group.pull)):
        found += [of_pull(warden, state, group)] if state.pull.state == "open" else []
    branches = sorted(warden.judged(warden.head(commit).branches))
    # A commit that a branch has left behind is no business of a pull request that it heads.
    current = [name for name in branches if not found or warden.tip(name) == commit]
    return [*found, *((Subject.on_branch(name, commit), None) for name in current)]


def of_pull(warden: Warden, state: PullState, group: Group | None = None) -> Judged:
    pull = state.pull
    subject = Subject(
        commit=group.head if group else pull.head,
        head=pull.head,
        base=group.base if group else warden.tip(pull.target) or state.start,
        start=state.start,
        branch=pull.target,
        pull=pull.number,
        paths=state.paths,
    )
    return subject, state


def of_branch(warden: Warden, branch: str | None = None) -> Judged | None:
    branch = branch or warden.repository.default_branch
    tip = warden.tip(branch)
    return (Subject.on_branch(branch, tip), None) if tip else None


def subject_of_run(warden: Warden, commit: str, origin: Origin) -> Judged | None:
    """What a run's failures are judged as, even if its webhooks have yet to come."""
    state = next(iter(warden.pulls.all(f"open {origin.head}")), None)
    if origin.pull:
        state = warden.pulls.get(origin.pull)
        stale = state is None or (state.pull.head != origin.head and origin.head != commit)
        if stale and (pull := warden.remote.pull(origin.pull)):
            state, _ = pulls.read_pull_state(warden, pull, state)
    if origin.branch and warden.judged([origin.branch]):
        tip = warden.remote.branch_tip(origin.branch) or commit
        return replace(Subject.on_branch(origin.branch, tip), commit=origin.head), None
    if state is None:
        return of_branch(warden)
    subject, _ = of_pull(warden, state)
    queued = origin.head == commit and origin.base
    return replace(subject, commit=origin.head, base=queued or subject.base), state


def gather(
    warden: Warden, subject: Subject, state: PullState | None, also: Iterable[str] | None = None
) -> Facts:
    """The facts for a verdict on this subject.

    With `also`, histories are whole, and take in the tests that it names, suspects or not. Without
    it the verdict is the same, and failures that have no bearing on it are left out.
    """
    git, ledger = warden.remote, warden.ledger
    gate, head = gate_of(warden, subject), warden.head(subject.commit)
    runs = ledger.runs.on(subject.commit)
    before = _before(warden, subject)
    after = _after(warden, subject, runs, before)
    declared = _declarations(warden, subject, state)
    people = people_of(warden, subject, state, gate)
    moves, move_notes = moves_for(warden, subject, state, declared, people, before, after)
    counted = declared.fixes or gate.policy.trust_committed_attempts
    attempts = committed(warden, gate, subject.base, subject.head) if counted else NONE_COMMITTED
    claimed = [claim.test for claim in declared.fixes]
    jobs = jobs_for(warden, [*claimed, *(kept.attempt.test for kept in attempts.attempts)])
    looks = [job for job in jobs if isinstance(job, Look)]
    proofs = proofs_of(warden, LookRecord(looks, attempts), gate)
    amendment = proposed(git, subject)
    # A lease that lists no locations covers those on record, so it needs all of the record.
    leases = [*amendment.leases, *(lease for lease in gate.leases if not lease.locations)]
    names = [*(also or ()), *(lease.test_id for lease in leases), *claimed]
    names += [name for proof in proofs for name in (proof.test, *proof.declared_for)]
    names = _with_new_names(names, moves)
    names += [one.test for run in runs for one in run.properties if one.counterexample]
    names += [one.test for job in jobs if job.about for one in job.task.tests[:1]]
    leased = _with_new_names([lease.test_id for lease in gate.leases], moves)
    if also is None:
        wanted = HistoryFilter(
            commit=subject.commit,
            pull=subject.pull,
            branch=subject.branch,
            also=leased,
            is_moved=lambda identity: any(moved.apply(identity) for moved in moves),
        )
        histories = ledger.failures.histories(names, wanted)
    else:
        histories = ledger.failures.histories([*names, *leased])
    queued = ledger.runs.on(subject.head) if subject.head != subject.commit else ()
    lease_states = warden.lease_states.all()
    proposal = warden.proposals.get(state.pull.branch) if state and state.pull.ours else None
    numbers = {ticket_issue(lease, warden.repository.name) for lease in amendment.leases}
    tickets = (git.issue(number) for number in numbers if number)
    # A check that has concluded does not go back to waiting for CI to start.
    waited = START_GRACE if head.posted and head.posted.completed else warden.now - head.seen_at
    unreadable = [because("bad-artifact", name=n, cause=c) for n, c in head.unreadable.items()]
    reporting = judge_reporting(
        head.attempts,
        runs,
        warden.workflow_stats.all(),
        gate.policy,
        now=warden.now,
        waited=waited,
        attendance=head.attendance,
        has_results=bool(ledger.runs.suites()),
    )
    scope = _scope(warden, subject, histories)
    facts = Facts(
        git=git,
        now=warden.now,
        subject=subject,
        gate=gate,
        scope=scope,
        trunk=None if warden.judged([subject.branch]) else warden.tip(),
        histories=[with_forks(history, scope.believes) for history in histories],
        lease_facts=LeaseFacts(
            repository=warden.repository.name,
            today=warden.today,
            ended=frozenset(one.test_id for one in lease_states if one.ended),
            open_tickets={issue.number: issue.open for issue in tickets if issue},
            adoption=bool(proposal and proposal.adoption and not warden.upkeep.adopted),
        ),
        lease_marks=lease_marks(warden, subject, gate),
        before=before,
        after=after,
        reporting=with_unread(warden, subject.commit, state, reporting),
        people=people,
        override=override_of(state),
        declarations=declared,
        proofs=proofs,
        jobs=jobs,
        committed=attempts,
        has_runner=has_runner(warden, gate),
        fork=bool(state and state.pull.fork),
        author_is_bot=bool(state and state.pull.author_is_bot),
        runs=runs,
        tested_as=frozenset(run.commit for run in queued),
        moves=moves,
        notes=[*move_notes, *unreadable],
    )
    return with_screenings(warden, facts, state)


def known_names(warden: Warden, verdict: Verdict) -> set[str]:
    """What each test that has failed or is leased is called today, with and without parameters."""
    named = {one for s in verdict.suspects for one in (s.history.identity, *s.history.earlier)}
    others = {*warden.ledger.failures.identities()} - named
    suites = Counter(test for _, test in (*others, *named))
    names = {f"{suite}:{test}" if suites[test] > 1 else test for suite, test in others}
    names |= {suspect.name for suspect in verdict.suspects}
    return names | set(map(without_parameters, names))


def has_runner(warden: Warden, gate: Gate) -> bool:
    tip, workflow = warden.tip(), f".github/workflows/{gate.policy.reproduce.workflow}"
    return bool(tip and warden.remote.blob_id(tip, workflow))


def _with_new_names(names: list[str], moves: Sequence[RecordedMove]) -> list[str]:
    return names + [new for name in names for moved in moves if (new := moved.move.apply(name))]


def _declarations(warden: Warden, subject: Subject, state: PullState | None) -> Declarations:
    git = warden.remote
    tip = None if state else warden.tips.get(subject.branch)
    ids = state.claims if state else tip.claims if tip and tip.commit == subject.commit else ()
    found = declarations(
        git,
        [git.commit(commit) for commit in ids],
        description=state.pull.body if state else "",
        start=subject.start,
        head=subject.head,
        resolve=git.resolve,
    )
    if tip and tip.commit == subject.commit:
        found = replace(found, fixes=(*merged_claims(warden, tip.merged), *found.fixes))
    if tip is None or not found.warnings:
        return found
    # On a branch, a malformed claim is worth one mention: with the push that brought it.
    pushed = {commit.id for commit in git.commits(tip.before, tip.commit)} if tip.before else set()
    return replace(
        found, warnings=tuple(w for w in found.warnings if w.details["commit"] in pushed)
    )


def _scope(warden: Warden, subject: Subject, histories: Sequence[History]) -> Scope:
    by_id: dict[int, Run] = {}
    for history in histories:
        by_id |= history.seen_in
    runs = by_id.values()
    queued = {r.id: r.origin.base for r in runs if r.origin.base and r.commit == r.origin.head}
    ids = (id for run in runs for id in (run.origin.head, run.tree))
    holders = warden.ledger.holders([*ids, *queued.values()])
    ahead = {run: holders[base] for run, base in queued.items() if base in holders}
    pulls_of = {run.id: pulls_followed(run, holders) for run in runs}
    states = warden.pulls.some(set[int]().union(*pulls_of.values(), *ahead.values()) - {0})
    merged = [state for state in states if state.pull.state == "merged"]
    branches = [*(run.origin.branch or "" for run in runs), *(s.pull.target for s in merged)]
    judged = warden.judged(filter(None, {*branches, *(run.origin.target for run in runs)}))
    landed = {s.pull.number: s for s in merged if s.pull.target in judged}
    return Scope(
        judged_branches=judged,
        pulls_of=pulls_of,
        landed=frozenset(landed),
        own=frozenset([subject.pull] if subject.pull else []),
        deleted={number: s.deleted_tests for number, s in landed.items() if s.deleted_tests},
        unjudged={n: _as_it_merged(s) for n, s in landed.items() if s.deleted_tests is None},
        queued_behind=frozenset(run for run, others in ahead.items() if others.isdisjoint(landed)),
        lineage=cache(partial(_lineage, warden)),
    )


def _as_it_merged(state: PullState) -> Subject:
    pull = state.pull
    commits = {"commit": pull.head, "head": pull.head, "base": state.start, "start": state.start}
    return Subject(**commits, branch=pull.target, pull=pull.number, paths=state.paths)


def _lineage(warden: Warden, number: int) -> set[str]:
    """The commits and the branches of a pull request, and of those that it is stacked on."""
    found = {str(number), *warden.ledger.held_by(number)}
    if (state := warden.pulls.get(number)) is None:
        return found
    branches, below = {state.pull.branch}, {state.pull.target}
    while below := below - warden.judged(below) - branches:
        branches |= below
        under = [s.pull for s in warden.open_pulls() if s.pull.branch in below and not s.pull.fork]
        found.update(*(warden.ledger.held_by(pull.number) for pull in under))
        below = {pull.target for pull in under}
    return found | set(map(branch_lane, branches))


def _before(warden: Warden, subject: Subject) -> Inventories:
    runs = warden.ledger.runs
    found = _inventories(
        warden, (run for suite in runs.suites() for run in runs.latest_whole(suite, subject.branch))
    )
    tip = warden.tips.get(subject.branch)
    if subject.pull is None and tip and tip.before:
        return {**found, **_inventories(warden, runs.on(tip.before))}
    return found


def _after(warden: Warden, subject: Subject, runs: Sequence[Run], tip: Inventories) -> Inventories:
    """The tests of the commit. A pull request's runs may be older than the tip of its base."""
    found = dict(_inventories(warden, runs))
    tested_on = {run.suite: run.origin.base or subject.start for run in runs if subject.pull}
    if older := set(tested_on.values()) - {subject.base}:
        # The branch's latest run may be a re-run of an old commit.
        tip = {**tip, **_inventories(warden, warden.ledger.runs.on(subject.base))}
    for commit in older:
        for suite, base in _inventories(warden, warden.ledger.runs.on(commit)).items():
            if tested_on.get(suite) == commit and suite in found and suite in tip:
                found[suite] = on_newer_base(found[suite], base, tip[suite])
    return found


def _inventories(warden: Warden, runs: Iterable[Run]) -> Inventories:
    """The tests of each suite that reported in full. One is skipped only if no variant ran it."""
    by_suite = defaultdict(list)
    for run in runs:
        by_suite[run.suite].append(run)
    return {
        suite: Results.union(map(warden.ledger.runs.results, group))
        for suite, group in by_suite.items()
        if is_whole(group)
    }
