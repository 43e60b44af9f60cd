"""What flakes in pull requests that have not merged mean for the rest of the repository."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from flakewarden.checks.gate.decisions import Decision
from flakewarden.checks.jobs.measure import MeasureJob
from flakewarden.checks.runs.history import History, Identity
from flakewarden.checks.signatures import Assertion
from flakewarden.checks.suspects.indictment import Indictment, Scope, in_pulls
from flakewarden.checks.suspects.new_tests import is_new
from flakewarden.checks.verdict.explanations import Explainer
from flakewarden.checks.verdict.facts import Facts
from flakewarden.checks.verdict.model import Elsewhere, Suspect
from flakewarden.checks.verdict.suspects import name_of


@dataclass(frozen=True)
class PullFlakes:
    """The flakes that the repository's own pull requests saw in tests of their bases."""

    shared: frozenset[str]  # the failures that concern everyone
    others: Mapping[Identity, Sequence[Indictment]]  # the rest that still stand


def pull_flakes(
    facts: Facts, histories: Sequence[History], decisions: Sequence[Decision]
) -> PullFlakes:
    scope = facts.scope
    on_base = {row: job for job in facts.jobs_of(MeasureJob) if job.on_base for row in job.about}
    found = [
        (history, flakes)
        for history in histories
        if (flakes := _in_tests_of_the_base(facts, history, on_base))
    ]
    if not found:
        return PullFlakes(frozenset(), {})
    every = frozenset(one.row.id for _, flakes in found for one in flakes)
    # Given no histories it sees no recurrence, so one pull request cannot reopen another's failure.
    explainer = Explainer(facts.sharing(every), (), decisions)
    shared, others = set[str](), {}
    for history, flakes in found:
        ids = {one.row.id for one in explainer.account(history).standing}
        standing = [one for one in flakes if one.row.id in ids]
        # A failure that is explained stays on record, and no longer counts against another.
        shared |= (_seen_twice(scope, flakes) - ids) | _seen_twice(scope, standing)
        measured = (one.row for one in flakes if one.row.id in on_base)
        shared |= {row.id for row in measured if on_base[row.id].saw_flake(row)}
        others[history.identity] = [o for o in standing if not (o.wide or o.row.id in shared)]
    return PullFlakes(frozenset(shared), others)


def listed(
    facts: Facts, histories: Sequence[History], flakes: PullFlakes, suspects: Sequence[Suspect]
) -> Iterator[Elsewhere]:
    """Those that a branch lists: it has the test, which is neither red nor owned for them."""
    if facts.subject.pull is not None or not flakes.others:
        return
    judged, present = {suspect.history.identity: suspect for suspect in suspects}, facts.present
    for history in histories:
        (suite, test), suspect = history.identity, judged.get(history.identity)
        rest = tuple(
            one
            for one in flakes.others.get(history.identity, ())
            if not (suspect and (suspect.state == "red" or suspect.owns(one.row)))
        )
        if rest and (suite not in present or present[suite].lists(test)):
            yield Elsewhere(name_of(facts, history), history, rest)


def _in_tests_of_the_base(
    facts: Facts, history: History, measured: Container[str]
) -> Sequence[Indictment]:
    if not (flakes := in_pulls(history, facts.scope)):
        return []
    suite, test = history.identity
    known = facts.before.get(suite) if facts.subject.pull else facts.present.get(suite)
    if known and known.lists(test):
        return flakes
    # The base may have had it then, and deleting it there must not end what has become wide.
    could_be_wide = len(flakes) > 1 or flakes[0].row.id in measured
    if (unsure := known is not None) and not could_be_wide:
        return []
    news = (is_new(facts.git, test, one.row, facts.trunk_under(one.row.run)) for one in flakes)
    return [
        one for one, new in zip(flakes, news, strict=True) if not (unsure if new is None else new)
    ]


def _seen_twice(scope: Scope, flakes: Iterable[Indictment]) -> set[str]:
    """The ids of the failures that are the same in two unrelated pull requests.

    One assertion with one expected value is the same failure, whatever it observed.
    """
    alike = defaultdict(list)
    for one in flakes:
        if one.row.has_text:
            kind = Assertion.parse(one.row.assertion).kind
            alike[one.row.location, kind or one.row.digest].append(one.row)
    return {
        row.id
        for rows in alike.values()
        if scope.are_unrelated(row.run for row in rows)
        for row in rows
    }
