"""A test that never reached a judged branch leaves with its deletion."""

from collections.abc import Sequence
from dataclasses import replace

from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.runs.history import FailingRow, History, Identity
from flakewarden.checks.suspects.new_tests import is_deleted, is_new
from flakewarden.checks.verdict.facts import Facts


def deleted_new_tests(facts: Facts) -> frozenset[Identity]:
    """The tests that this pull request added, saw fail, and deleted again."""
    if facts.subject.pull is None:
        return frozenset()
    return frozenset(history.identity for history in facts.histories if _has_left(facts, history))


def without_deleted(facts: Facts, histories: Sequence[History]) -> Sequence[History]:
    """The histories without the failures that left with their test, here or before a merge."""
    scope, here = facts.scope, deleted_new_tests(facts)
    gone = dict.fromkeys(scope.own, here) | dict(scope.deleted)
    anywhere = here.union(*gone.values())

    def stays(test: Identity, row: FailingRow) -> bool:
        pulls = scope.pulls_of.get(row.run.id, frozenset()) & (scope.own | scope.landed)
        kept = not pulls or any(test not in gone.get(pull, ()) for pull in pulls)
        return kept or scope.is_on_branch(row.run)

    return [
        replace(one, rows=tuple(row for row in one.rows if stays(one.identity, row)))
        if one.identity in anywhere
        else one
        for one in histories
    ]


def _has_left(facts: Facts, history: History) -> bool:
    (suite, test), scope = history.identity, facts.scope
    if any(suite in side and side[suite].lists(test) for side in (facts.before, facts.after)):
        return False
    own = [row for row in history.rows if scope.is_own(row.run)]
    if not own or any(scope.is_wide(run) for row in history.rows for run in (row.run, *row.passes)):
        return False
    moves = (*facts.declarations.moves, *(moved.move for moved in facts.moves))
    if any(move.apply(test) or test == move.new for move in moves):
        return False
    row = next((one for one in reversed(own) if one.file), own[-1])
    new = is_new(facts.git, test, row, facts.trunk_under(row.run))
    if not (suite in facts.before if new is None else new):
        return False
    container = TestId.parse(test).container
    after = facts.after[suite].inventory if suite in facts.after else None
    others_ran = after is not None and any(one.startswith(container) for one in after)
    return is_deleted(facts.git, test, row, facts.subject, others_ran=others_ran)
