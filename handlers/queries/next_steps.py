"""A verdict's next steps as data, for programs and coding agents."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from flakewarden.checks.commands import quote
from flakewarden.checks.runs.history import History
from flakewarden.checks.verdict import ClaimState, Facts, Suspect, Verdict
from flakewarden.checks.verdict.awaited import awaited_approvals
from flakewarden.checks.verdict.ways_on import Way, ways_on
from flakewarden.handlers.views.check import Page, replay_words, reproduce_words
from flakewarden.handlers.views.markdown import said
from flakewarden.handlers.views.notices import AWAITED

_MOST_SUSPECTS = 100
_WAITING = ("look-due", "look-queued", "look-running")
_SETTLED = ("look-accepted", "attempt-trusted")
_TEXTS: dict[Way, str] = {
    "delete": "The test is gone. Restore it, or have a maintainer accept that.",
    "mend": "This failure is not its flake. Mend the change that broke the test.",
    "release": "No failure stands against it. Remove its lease, if it needs none.",
    "close": "No fix can explain some of its failures. A maintainer can close them.",
    "fix": "Fix its cause, and put the trailers in the commit message.",
    "renew": "Renew its lease, by a comment on the lease's issue.",
    "lease": "Lease it: give it an owner and an end date, until which it blocks nothing.",
}


@dataclass(frozen=True, kw_only=True)
class Step:
    action: str
    text: str  # Markdown
    test: str | None = None
    blocking: bool = True  # the check waits for one of this test's steps, or for this one
    needs_person: bool = False  # it is for someone to approve or decide
    run: list[str] | None = None  # in a checkout
    comment: str | None = None  # on GitHub, with its <blanks> filled in
    issue: int | None = None  # the one that takes the comment
    trailers: str | None = None
    code: str | None = None  # of the reason for it


def next_steps(page: Page, facts: Facts, verdict: Verdict, test: str | None) -> list[Any]:
    """The steps for every test or the named one, those that block first."""
    suspects = verdict.suspects_named(test) if test else verdict.suspects[:_MOST_SUSPECTS]
    steps = [*_of_the_check(verdict)]
    steps += [step for state in verdict.claims for step in _of_claim(page, verdict, state)]
    if test:
        steps = [
            one for one in steps if any(s.history.answers_to(one.test or "") for s in suspects)
        ]
    steps += [step for suspect in suspects for step in _of_suspect(page, facts, suspect)]
    for one in verdict.elsewhere:
        if not test or one.history.answers_to(test):
            text = "It flakes in pull requests. Fix its cause."
            steps.append(
                Step(
                    action="fix",
                    test=one.name,
                    text=text,
                    blocking=False,
                    run=_fix(facts, one.history),
                )
            )
    return [asdict(step) for step in sorted(steps, key=lambda step: not step.blocking)]


def _of_the_check(verdict: Verdict) -> Iterator[Step]:
    yield from (Step(action="wait", text=said(one), code=one.code) for one in verdict.awaited)
    if verdict.screening.waits:
        yield Step(action="wait", text="Its new and edited tests are being checked for flakes.")
    for one in verdict.falsified:
        text, test = "A property has failed. Replay it, and mend the code.", one.identity.test
        yield Step(
            action="replay", test=test, text=text, blocking=one.blocks, run=replay_words(one)
        )
    for flake in verdict.screening.latent:
        yield Step(
            action="fix",
            test=flake.test,
            text="It can be made to fail, though CI has not seen that yet. Fix its cause.",
            blocking=flake.test in verdict.screening.blocking,
            run=["flakewarden", "fix", "--test", flake.test],
            code="latent",
        )
    problems = [problem for ask in verdict.asks for problem in ask.problems]
    for fault in (*verdict.faults, *problems):
        if fault.code not in ("falsified", "latent"):
            yield Step(action="mend", text=said(fault), code=fault.code)
    for awaited in awaited_approvals(verdict):
        yield Step(
            action="approve",
            test=awaited.test or None,
            text=f"A second person has to approve {AWAITED[awaited.kind]}.",
            needs_person=True,
            comment="/flake approve",
        )


def _of_claim(page: Page, verdict: Verdict, state: ClaimState) -> Iterator[Step]:
    code, test = state.stage.code, state.claim.test
    blocking = any(suspect.blocks for suspect in verdict.suspects_named(test))
    step = Step(action="wait", test=test, text=page.claim(state), blocking=blocking, code=code)
    if code in _WAITING:
        yield step
    elif state.claim.refusal:
        yield replace(step, action="mend")
    elif code not in _SETTLED:
        yield replace(step, action="reproduce", run=reproduce_words(state))


def _of_suspect(page: Page, facts: Facts, suspect: Suspect) -> Iterator[Step]:
    issue, name = page.issue_of(suspect), quote(suspect.name)
    ways = ways_on(facts, suspect, has_issue=bool(issue))
    if suspect.state != "red":
        ways = [way for way in ways if way == "fix" and suspect.state == "owned"]
    commit = f" commit={facts.subject.head}" if facts.fork and not suspect.wide else ""
    comments = {
        "delete": f'/flake close {name} <reason> coverage_lost="<what is no longer tested>"',
        "release": suspect.lease and f"/flake release {quote(suspect.lease.test_id)}",
        "close": f"/flake close {name} <reason>",
        "fix": page.is_repairable(suspect) and f"/flake fix {name}{commit}",
        "renew": "/flake renew <reason>",
        "lease": f"/flake lease {name} <reason>",
    }
    for way in ways:
        yield Step(
            action=way,
            test=suspect.name,
            text=_TEXTS[way],
            blocking=suspect.blocks,
            needs_person=way not in ("fix", "mend"),
            run=_fix(facts, suspect.history) if way == "fix" and not suspect.is_outside else None,
            comment=str(comments.get(way) or "") or None,
            issue=issue if way == "renew" else None,
            trailers=str(page.advice(suspect)["trailers"]) if way == "fix" else None,
        )


def _fix(facts: Facts, history: History) -> list[str]:
    suite, test = history.identity
    in_policy = ["--suite", suite] if suite in facts.gate.policy.suites else []
    return ["flakewarden", "fix", "--test", test, *in_policy]
