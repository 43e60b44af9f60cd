"""`/flake close`"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from flakewarden.checks.commands import with_known_test
from flakewarden.checks.commands.forms import CloseCommand
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.amendments import Amendment
from flakewarden.checks.gate.decisions import Decision
from flakewarden.checks.runs.history import FailingRow, History, Run
from flakewarden.checks.text.documents import shown
from flakewarden.checks.verdict import Verdict
from flakewarden.checks.verdict.model import Elsewhere, Unconfirmed
from flakewarden.handlers.commands.call import Call, Declined
from flakewarden.handlers.leases import proposals
from flakewarden.handlers.ports.records import Proposal
from flakewarden.handlers.views import leases as views
from flakewarden.handlers.views.markdown import say

# What a browser shows for a run: its page, one of its attempts or one of its jobs.
_ACTIONS_RUN = re.compile(r"(.*/actions/runs/\d+)(/attempts/\d+)?")


def close(call: Call, command: CloseCommand) -> str:
    _, verdict = call.judged()
    if runs := [command.run, *command.more_runs] if command.run else []:
        change, failures = _of_runs(call, runs, command.reason, verdict)
        title = f"Close the failures of {f'{len(runs)} CI runs' if runs[1:] else 'one CI run'}"
    else:
        command = with_known_test(command, call.names(verdict))
        change = _of_test(call, command, verdict)
        failures = len(change.decisions[0].failures)
        title = views.titled("Decide on the failures of", [command.test or ""])
    login, decision = call.event.login, change.decisions[0]
    proposal = Proposal(
        branch=proposals.branch_for(
            "decision", call.target, decision.test_id, command.run, *command.more_runs
        ),
        title=title,
        requesters=frozenset([login.lower()]),
    )
    body = views.pull_body(change, login)
    pull = proposals.propose(call.warden, proposal, call.target, change, body)
    return say("replies", "closed", pull=pull, failures=failures, **call.approver)


def _open_failures(verdict: Verdict) -> list[tuple[str, History, FailingRow]]:
    """Every failure that a decision can close here, with its test's name and history."""
    found = [
        (suspect.name, suspect.history, one.row)
        for suspect in verdict.suspects
        for one in (*suspect.standing, *suspect.uncovered)
    ]
    listed: list[Unconfirmed | Elsewhere] = [*verdict.unconfirmed, *verdict.elsewhere]
    found += [(one.name, one.history, row) for one in listed for row in one.rows]
    return list({one[2].id: one for one in found}.values())


def _of_runs(
    call: Call, runs: Sequence[str], reason: str, verdict: Verdict
) -> tuple[Amendment, int]:
    named = [(test, row) for test, _, row in _open_failures(verdict)]
    known = {row.run.id: row.run for _, row in named}.values()
    meant = [found for typed in runs for found in _runs_meant(typed, known)]
    if not meant:  # of several, some may have been closed since the check named them
        raise Declined(f"no failure that stands here comes from {shown(runs[0])}")
    urls = {run.ci.url for run in meant if "://" in run.ci.url}
    attempts = {run.linked_attempt for run in meant}
    # No row can name a run that has no link, so it takes one for each test.
    unlinked = defaultdict(list)
    for test, row in named:
        if row.run.ci.url not in urls and row.run.linked_attempt in attempts:
            unlinked[test].append(row.id)
    decide = partial(Decision, reason=reason, decided_on=call.warden.today)
    rows = [decide(run=url) for url in sorted(urls)]
    rows += [decide(test_id=test, failures=tuple(ids)) for test, ids in unlinked.items()]
    failures = sum(row.run.ci.url in urls for _, row in named) + sum(map(len, unlinked.values()))
    return Amendment(decisions=tuple(rows)), failures


def _runs_meant(typed: str, runs: Collection[Run]) -> list[Run]:
    if "://" not in typed:
        return [run for run in runs if typed == f"upload-{run.id}"]
    found = [run for run in runs if run.ci.url.rstrip("/") == typed.rstrip("/")]
    if not found and (asked := _ACTIONS_RUN.match(typed)):
        pages = ((run, _ACTIONS_RUN.match(run.ci.url)) for run in runs)
        found = [run for run, page in pages if page and asked[0] in (page[0], page[1])]
    if len(urls := {run.ci.url for run in found}) > 1:
        raise BadInput(f"{len(urls)} attempts of that run failed; name one, such as {min(urls)}")
    return found


def _of_test(call: Call, command: CloseCommand, verdict: Verdict) -> Amendment:
    test, lost = command.test or "", command.coverage_lost
    suspects = verdict.suspects_named(test)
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
    rows = [row for _, history, row in _open_failures(verdict) if history.answers_to(test)]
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
