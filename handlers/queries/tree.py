"""Why a test is in its state, as a tree of sentences."""

from collections.abc import Iterable, Iterator, Sequence

from flakewarden.checks.runs.history import History
from flakewarden.checks.suspects.indictment import Indictment
from flakewarden.checks.verdict import Suspect
from flakewarden.handlers.queries.view import Data, Judgement
from flakewarden.handlers.views.markdown import count, said, say, span

_LEAVES = 5


def verdict_tree(view: Judgement, history: History, suspect: Suspect | None) -> Data:
    for listed in view.verdict.elsewhere:
        if listed.history == history and (not suspect or suspect.state == "explained"):
            text = "**Flaky in pull requests.** It blocks only those in which it flaked."
            flakes = _failures("note", listed.flakes, "from pull requests that have not merged")
            return _node("elsewhere", text, [flakes])
    pulls = view.in_pulls.get(history.identity)
    if pulls and (not suspect or suspect.state == "explained"):
        where = count(len(pulls), "open pull request")
        text = f"**Flaky in pull requests.** It is red in {where}, and blocks nothing else."
        return _node("elsewhere", text)
    if suspect:
        return _node(suspect.state, _state(view, suspect), _branches(view, suspect))
    for one in view.verdict.unconfirmed:
        if one.history == history:
            text = "**Unconfirmed.** It failed, then passed on other code with no fix in sight."
            return _node("unconfirmed", text, [_node("note", say("check", "unconfirmed", one=one))])
    if any(row.passes for row in view.believed(history).rows):
        text = "**Not known to be flaky here.** It has flaked only on code that is no part of this."
        return _node("note", text)
    return _node(
        "note", "**Not known to be flaky.** It has not failed and passed on the same code."
    )


def _state(view: Judgement, suspect: Suspect) -> str:
    if suspect.state == "owned":
        return "**Owned.** It is still a defect, and blocks nothing while its lease lives."
    if suspect.state == "explained":
        return "**Explained.** No failure stands against it: each was fixed or closed."
    what = "this pull request" if view.facts.subject.pull else span(view.facts.subject.branch)
    if not suspect.blocks:
        return f"**Red**, but it does not block {what}."
    if view.verdict.override_consent.by:
        return f"**Red.** An override lets {what} through."
    if view.verdict.gate.policy.mode == "observe":
        return f"**Red.** It would block {what}, but the policy only observes."
    return f"**Red.** It blocks {what}."


def _branches(view: Judgement, suspect: Suspect) -> Iterator[Data]:
    if suspect.uncovered:
        yield _failures("red", suspect.uncovered, "neither explained nor under a live lease")
    if covered := [one for one in suspect.standing if suspect.owns(one.row)]:
        yield _failures("owned", covered, "under its lease")
    if (lease := suspect.lease) and suspect.covers is not None:
        yield _node("owned", f"{span(lease.owner)} owns it through {lease.expires_on} (UTC).")
    elif lease and suspect.spent:
        yield _node("note", "Its lease is spent: it is no longer needed, and covers nothing.")
    elif not lease and suspect.state == "red":
        yield _node("red", "Nobody owns it.")
    for reason in suspect.reasons:
        state = "explained" if suspect.state == "explained" else "note"
        yield _node(state, said(reason, test=suspect.name)) | {"code": reason.code}
    for claim in view.verdict.claims:
        if suspect.history.answers_to(claim.claim.test):
            text = f"The fix {span(claim.claim.fix[:7])} is claimed for it."
            yield _node("note", text) | {"code": claim.stage.code}


def _failures(state: str, indictments: Sequence[Indictment], how: str) -> Data:
    latest = reversed(indictments[-_LEAVES:])
    leaves = [_node("note", say("check", "evidence", one=one)) for one in latest]
    if (more := len(indictments) - _LEAVES) > 0:
        leaves.append(_node("note", f"And {count(more, 'earlier one')}."))
    return _node(state, f"{count(len(indictments), 'failure is', 'failures are')} {how}.", leaves)


def _node(state: str, text: str, children: Iterable[Data] = ()) -> Data:
    return {"state": state, "text": text, "children": list(children)}
