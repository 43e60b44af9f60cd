"""Each test's state, from what stands against it and the lease that it has."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from flakewarden.checks.gate.files import Gate
from flakewarden.checks.gate.leases import Lease, lease_problems
from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.reasons import Reason, because
from flakewarden.checks.runs.history import FailingRow, History, Identity
from flakewarden.checks.suspects.indictment import Indictment
from flakewarden.checks.suspects.moves import likely_move, relocated
from flakewarden.checks.verdict.explanations import Account
from flakewarden.checks.verdict.facts import Facts
from flakewarden.checks.verdict.lease_messages import lease_messages
from flakewarden.checks.verdict.model import Suspect, Unconfirmed


def with_leased(facts: Facts, histories: Sequence[History], gate: Gate) -> list[History]:
    """Adds an empty history for each leased test that has never failed here."""
    known = {name for history in histories for name in history.names} if gate.leases else ()
    unseen = [lease.test_id for lease in gate.leases if lease.test_id not in known]

    def identity(name: str) -> Identity:
        suite, _, test = name.partition(":")
        if suite in facts.present and not test.startswith(":"):
            return Identity(suite, test)
        suites = (suite for suite, results in facts.present.items() if results.lists(name))
        return Identity(next(suites, ""), name)

    return [*histories, *(History(identity=identity(name)) for name in unseen)]


def judge_suspects(facts: Facts, gate: Gate, accounts: Sequence[Account]) -> Iterator[Suspect]:
    by_name = {lease.test_id: lease for lease in gate.leases}
    names = (one.history.names if by_name else () for one in accounts)
    leases = [[by_name[name] for name in own if name in by_name] for own in names]
    leased: dict[Lease, list[Account]] = {}
    for account, own in zip(accounts, leases, strict=True):
        for lease in own:
            leased.setdefault(lease, []).append(account)
    spent = {lease for lease, theirs in leased.items() if _is_spent(theirs)}
    for account, own in zip(accounts, leases, strict=True):
        if account.ever or own:
            yield _suspect(facts, gate, account, own, spent)


def unconfirmed(facts: Facts, accounts: Sequence[Account]) -> Iterator[Unconfirmed]:
    for account in accounts:
        gone = [row for row in account.undecided if row.went_away and facts.scope.reaches(row.run)]
        indicting = {one.row.id for one in account.ever} if gone else ()
        if rows := tuple(row for row in gone if row.id not in indicting):
            yield Unconfirmed(name_of(facts, account.history), account.history, rows)


def name_of(facts: Facts, history: History) -> str:
    suite, test = history.identity
    shared = any(other != suite and results.lists(test) for other, results in facts.present.items())
    return f"{suite}:{test}" if shared and suite else test


def _is_spent(accounts: Sequence[Account]) -> bool:
    if any(account.standing or _is_suspect_elsewhere(account) for account in accounts):
        return False
    return any(account.ever or account.fixed for account in accounts)


def _is_suspect_elsewhere(account: Account) -> bool:
    """Whether a test that is explained here has since flaked in another pull request.

    That one still needs the lease.
    """
    latest = max((one.row.run.id for one in account.ever), default=None)
    return latest is not None and any(r.passes and r.run.id > latest for r in account.undecided)


def _suspect(
    facts: Facts, gate: Gate, account: Account, leases: Sequence[Lease], spent: set[Lease]
) -> Suspect:
    history, reasons = account.history, list(account.reasons)
    suspect = Suspect(
        name=name_of(facts, history),
        history=history,
        state="explained",
        standing=account.standing,
        beyond_fix=account.beyond_fix,
        lease=next(iter(leases), None),
        spent=bool(leases) and spent.issuperset(leases),
        addressed=account.claimed,
        reasons=account.reasons,
    )
    if suspect.spent or not (leases or account.standing):
        return suspect
    if not account.standing and _is_dropped_case(gate, history, leases):
        return replace(suspect, lease=None)

    today = facts.lease_facts.today
    problems = {lease: lease_problems(lease, gate.policy, today) for lease in leases}
    reasons += [because("lease-invalid", problems=found) for found in problems.values() if found]
    if live := [lease for lease in leases if not problems[lease]]:
        covers = frozenset(place for lease in live for place in _covered(facts, lease, history))
        messages = lease_messages(history, facts.subject.branch, facts.scope)
        suspect = replace(suspect, covers=covers, messages=messages, lease=live[0])
    uncovered = [one for one in account.standing if not suspect.owns(one.row)]
    broken = []
    if live and history.rows_on(facts.subject.commit):
        uncovered += _new_failures_here(facts, account, suspect)
        broken = _new_messages_here(facts, account, suspect)
    if live and uncovered:
        reasons.append(because("new-location", rows=[one.row for one in uncovered]))
    if broken:
        reasons.append(because("new-message", rows=broken))
        uncovered += [Indictment(row, None, wide=False) for row in broken]
    absence = _absence(facts, history)
    deleted = absence is not None and absence.code == "deleted"
    red = uncovered or deleted or any(problems.values())
    return replace(
        suspect,
        state="red" if red else "owned",
        wide=any(one.wide for one in uncovered) or any(problems.values()) or not red,
        uncovered=tuple(uncovered),
        addressed=account.claimed or deleted,
        reasons=tuple(reasons + ([absence] if absence else [])),
    )


def _is_dropped_case(gate: Gate, history: History, leases: Sequence[Lease]) -> bool:
    """Whether a decision has let this parameter case go, while the others keep their lease."""
    own = history.names[:2]
    decided = any(row.coverage_lost and row.test_id in own for row in gate.decisions)
    return decided and all(lease.test_id not in own for lease in leases)


def _covered(facts: Facts, lease: Lease, history: History) -> set[str]:
    if lease.locations:
        return {
            relocated(place, old, history.identity)
            for place in lease.locations
            for old in (history.identity, *history.earlier)
        }
    if not history.rows:
        return set()
    # A lease that landed before any failure was on record is about the first to come.
    mark = max(
        facts.lease_marks.get(lease.test_id, history.rows[-1].run.id), history.rows[0].run.id
    )
    return {row.location for row in history.rows if row.run.id <= mark}


def _new_failures_here(facts: Facts, account: Account, suspect: Suspect) -> list[Indictment]:
    """A leased test's new kinds of failure on this commit, which are red before any re-run."""
    indicting = {one.row.id for one in account.ever}
    return [
        Indictment(row, None, wide=False)
        for row in account.undecided
        if row.run.origin.head == facts.subject.commit
        and row.id not in indicting
        and not suspect.owns(row)
    ]


def _new_messages_here(facts: Facts, account: Account, suspect: Suspect) -> list[FailingRow]:
    """A leased test's failures on this commit that say something new, until it has passed."""
    return [
        row
        for row in account.undecided
        if row.run.origin.head == facts.subject.commit
        and not row.ended
        and suspect.says_something_new(row)
    ]


def _absence(facts: Facts, history: History) -> Reason | None:
    suite, test = history.identity
    if not history.rows or suite not in facts.after:
        return None
    before, after = facts.before.get(suite), facts.after[suite]
    if after.lists(test):
        return because("skipped") if test in after.skipped and after.only_skipped else None
    edited = (history.file or TestId.parse(test).container) in facts.subject.paths
    if not edited and history.file and all(facts.scope.is_own(row.run) for row in history.rows):
        # A file that the pull request added and took away again is not among its paths.
        edited = facts.git.blob_id(facts.subject.head, history.file) is None
    if facts.subject.pull is not None and not edited:
        return None  # a pull request may run only some of the tests
    here = edited and (before is None or before.lists(test))
    return because("deleted" if here else "gone", move=likely_move(test, before, after))
