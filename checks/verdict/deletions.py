"""A test that never reached a judged branch leaves with its deletion."""

from collections.abc import Sequence
from dataclasses import replace

from flakewarden.checks.identity.ids import TestId
from flakewarden.checks.repository.subject import Subject
from flakewarden.checks.runs.history import FailingRow, History, Identity
from flakewarden.checks.suspects.new_tests import is_deleted, is_new
from flakewarden.checks.verdict.facts import Facts


def deleted_new_tests(facts: Facts) -> frozenset[Identity]:
    """The tests that this pull request added, saw fail, and deleted again."""
    return frozenset(
        history.identity
        for history in facts.histories
        if facts.subject.pull and _is_absent(facts, history)
        if _has_left(facts, history, facts.subject)
    )


def without_deleted(facts: Facts, histories: Sequence[History]) -> Sequence[History]:
    """The histories without the failures that left with their test, here or before a merge."""
    scope = facts.scope
    gone = dict.fromkeys(scope.own, deleted_new_tests(facts)) | dict(scope.deleted)
    for history in histories if scope.unjudged else ():
        for pull in _pulls(facts, history.rows) if _is_absent(facts, history) else ():
            if pull in scope.unjudged and _has_left(facts, history, scope.unjudged[pull]):
                gone[pull] = gone.get(pull, frozenset()) | {history.identity}
    # A test that runs again brings its failures back with it.
    present = facts.present
    anywhere = {
        (suite, test)
        for suite, test in frozenset[Identity]().union(*gone.values())
        if not (suite in present and present[suite].lists(test))
    }

    def stays(test: Identity, row: FailingRow) -> bool:
        pulls = _pulls(facts, [row]) & (scope.own | scope.landed)
        kept = not pulls or any(test not in gone.get(pull, ()) for pull in pulls)
        return kept or scope.is_on_branch(row.run)

    return [
        replace(one, rows=tuple(row for row in one.rows if stays(one.identity, row)))
        if one.identity in anywhere
        else one
        for one in histories
    ]


def _pulls(facts: Facts, rows: Sequence[FailingRow]) -> set[int]:
    return {pull for row in rows for pull in facts.scope.pulls_of.get(row.run.id, ())}


def _is_absent(facts: Facts, history: History) -> bool:
    """Whether no inventory lists the test, and it has no failure or pass on a judged branch."""
    suite, test = history.identity
    if any(suite in side and side[suite].lists(test) for side in (facts.before, facts.after)):
        return False
    return not any(
        facts.scope.is_on_branch(r) for row in history.rows for r in (row.run, *row.passes)
    )


def _has_left(facts: Facts, history: History, pull: Subject) -> bool:
    suite, test = history.identity
    if not (own := [row for row in history.rows if pull.pull in _pulls(facts, [row])]):
        return False
    moves = (*facts.declarations.moves, *(moved.move for moved in facts.moves))
    if any(move.apply(test) or test == move.new for move in moves):
        return False
    row = next((one for one in reversed(own) if one.file), own[-1])
    new = is_new(facts.git, test, row, facts.trunk_under(row.run))
    here = pull == facts.subject  # the inventories are those of the subject alone
    if not ((here and suite in facts.before) if new is None else new):
        return False
    container = TestId.parse(test).container
    ran = facts.after[suite].inventory if here and suite in facts.after else ()
    others_ran = any(one.startswith(container) for one in ran)
    return is_deleted(facts.git, test, row, pull, others_ran=others_ran)
