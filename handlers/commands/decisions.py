"""`/flake close`"""

import re
from collections import defaultdict
from dataclasses import replace

from flakewarden.checks.commands import with_known_test
from flakewarden.checks.commands.forms import CloseCommand
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.amendments import Amendment
from flakewarden.checks.gate.decisions import Decision
from flakewarden.checks.runs.history import FailingRow
from flakewarden.checks.text.documents import shown
from flakewarden.checks.verdict import Verdict
from flakewarden.handlers.commands.call import Call, Declined
from flakewarden.handlers.leases import proposals
from flakewarden.handlers.ports.records import Proposal
from flakewarden.handlers.views import leases as views
from flakewarden.handlers.views.markdown import say

# What a browser shows for a run: its page, one of its attempts or one of its jobs.
_ACTIONS_RUN = re.compile(r"(.*/actions/runs/\d+)(/attempts/\d+)?")


def close(call: Call, command: CloseCommand) -> str:
    _, verdict = call.judged()
    if command.run:
        change, failures = _of_run(call, command.run, command.reason, verdict)
        title = "Close the failures of one CI run"
    else:
        command = with_known_test(command, call.names(verdict))
        change = _of_test(call, command, verdict)
        failures = len(change.decisions[0].failures)
        title = views.titled("Decide on the failures of", [command.test or ""])
    login, decision = call.event.login, change.decisions[0]
    proposal = Proposal(
        branch=proposals.branch_for("decision", call.target, decision.test_id, command.run),
        title=title,
        requesters=frozenset([login.lower()]),
    )
    body = views.pull_body(change, login)
    pull = proposals.propose(call.warden, proposal, call.target, change, body)
    return say("replies", "closed", pull=pull, failures=failures, **call.approver)


def _of_run(call: Call, url: str, reason: str, verdict: Verdict) -> tuple[Amendment, int]:
    named = [(suspect.name, one.row) for suspect in verdict.suspects for one in suspect.standing]
    named += [(one.name, row) for one in verdict.unconfirmed for row in one.rows]
    if "://" not in url:
        return _of_unlinked(call, url, reason, named)
    rows = [row for _, row in named]
    urls = {row.run.ci.url for row in rows}
    found = {known for known in urls if known.rstrip("/") == url.rstrip("/")}
    if not found and (typed := _ACTIONS_RUN.match(url)):
        pages = {known: _ACTIONS_RUN.match(known) for known in urls}
        found = {u for u, page in pages.items() if page and typed[0] in (page[0], page[1])}
    if not found:
        raise Declined(f"no failure that stands here comes from {shown(url)}")
    if len(found) > 1:
        raise BadInput(f"{len(found)} attempts of that run failed; name one, such as {min(found)}")
    decision = Decision(run=found.pop(), reason=reason, decided_on=call.warden.today)
    return Amendment(decisions=(decision,)), sum(row.run.ci.url == decision.run for row in rows)


def _of_unlinked(
    call: Call, upload: str, reason: str, named: list[tuple[str, FailingRow]]
) -> tuple[Amendment, int]:
    """Decisions for a run that has no link: one for each test, since no row can name the run."""
    attempts = {row.run.linked_attempt for _, row in named if upload == f"upload-{row.run.id}"}
    failures = defaultdict(list)
    for test, row in named:
        if row.run.linked_attempt in attempts:
            failures[test].append(row.id)
    if not failures:
        raise Declined(f"no failure that stands here comes from {shown(upload)}")
    rows = (
        Decision(test_id=test, failures=tuple(ids), reason=reason, decided_on=call.warden.today)
        for test, ids in failures.items()
    )
    return Amendment(decisions=tuple(rows)), sum(map(len, failures.values()))


def _of_test(call: Call, command: CloseCommand, verdict: Verdict) -> Amendment:
    test, lost = command.test or "", command.coverage_lost
    suspects = [one for one in verdict.suspects if one.history.answers_to(test)]
    gone = any(r.code in ("deleted", "gone") for suspect in suspects for r in suspect.reasons)
    if (gone and not lost) or (lost and lost.startswith("<")):
        raise BadInput("the test is deleted, so say in coverage_lost what is no longer tested")
    decision = Decision(
        test_id=test,
        reason=command.reason,
        decided_on=call.warden.today,
        coverage_lost=lost,
        reset_looks=command.reset_looks,
    )
    if command.reset_looks and not lost:
        return Amendment(decisions=(decision,))
    rows = [one.row for suspect in suspects for one in suspect.standing]
    rows += [r for one in verdict.unconfirmed if one.history.answers_to(test) for r in one.rows]
    # What a claimed fix can still explain is left to that fix.
    beyond = [row for suspect in suspects for row in suspect.beyond_fix]
    rows = beyond if beyond and not lost else rows
    if not rows and not lost:
        raise Declined(f"no failure of {shown(test)} stands here")
    # A deleted test's lease goes with it, unless other parameter cases live under it.
    needed = {one.lease for one in verdict.suspects if not one.history.answers_to(test)}
    leased = {s.lease.test_id for s in suspects if lost and s.lease and s.lease not in needed}
    decision = replace(decision, failures=tuple(dict.fromkeys(row.id for row in rows)))
    return Amendment(decisions=(decision,), released=frozenset(leased))
