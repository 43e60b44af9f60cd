"""What pull requests propose for one test: a lease or a decision, a fix, or a faulty trailer."""

from collections.abc import Iterator

from flakewarden.checks.fixes.declared import has_trailers
from flakewarden.checks.identity.ids import TestId, without_parameters
from flakewarden.checks.runs.history import History
from flakewarden.handlers.ports.records import PullState
from flakewarden.handlers.queries.view import Data, Judgement
from flakewarden.handlers.views.markdown import said, say

_JUDGED = 3  # pull requests, for one page


def proposals_for(view: Judgement, history: History) -> Iterator[Data]:
    """Those of what is being judged and, for a branch, of its latest open pull requests."""
    yield from _of(view, history)
    if view.facts.subject.pull:
        return
    warden = view.warden
    awaiting = {
        news.pull
        for news in [*warden.news.all("new approval"), *warden.news.all("told approval")]
        if any(history.answers_to(entry.test) for entry in news.entries)
    }
    pulls = [
        state.pull.number
        for state in warden.open_pulls()
        if state.pull.target == view.facts.subject.branch and not state.pull.fork
        if state.pull.number in awaiting or _claims(view, state, history)
    ]
    for number in sorted(pulls, reverse=True)[:_JUDGED]:
        yield from _of(Judgement(warden, number), history)


def _claims(view: Judgement, state: PullState, history: History) -> bool:
    messages = [state.pull.body, *(view.facts.git.commit(id).message for id in state.claims)]
    return any(_title(history) in message and has_trailers(message) for message in messages)


def _of(view: Judgement, history: History) -> Iterator[Data]:
    pull, title = view.facts.subject.pull, _title(history)
    for ask in view.verdict.asks:
        if ask.row and history.answers_to(ask.row.test_id or "") and not ask.granted:
            state = "refused" if ask.problems else "awaits-approval"
            yield {"pull": pull, "state": state, "text": say("check", "ask", ask=ask)}
    for claim in view.verdict.claims:
        is_misnamed = claim.stage.code == "claim-unknown-test" and title in claim.claim.test
        if is_misnamed or history.answers_to(claim.claim.test):
            state = "refused" if is_misnamed or claim.claim.refusal else "claimed"
            yield {"pull": pull, "state": state, "text": view.page.claim(claim)}
    body = state_of.pull.body if (state_of := view.warden.pulls.get(pull)) else ""
    for warning in view.facts.declarations.warnings:
        commit = warning.details["commit"]
        if title in (view.facts.git.commit(str(commit)).message if commit else body):
            yield {"pull": pull, "state": "rejected", "text": said(warning)}


def _title(history: History) -> str:
    """The least that a trailer would have of the test's name, however wrong the rest."""
    return TestId.parse(without_parameters(history.identity.test)).title
