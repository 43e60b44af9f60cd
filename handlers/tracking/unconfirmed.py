"""Follows each failure until its test passes again on another tree."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from flakewarden.checks.repository.git import UnknownCommit, contains
from flakewarden.checks.runs.history import Run
from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.suspects.cells import Cells
from flakewarden.checks.suspects.unconfirmed import (
    base_of,
    edits_in_pull,
    edits_on_branch,
    with_no_fix,
)
from flakewarden.handlers.warden import Warden

_LATER_RUNS = 20


def settle(warden: Warden, run: Run) -> bool:
    """Closes the open failures that this run passes, and its own that later runs have passed.

    False if there are none.
    """
    first: dict[str, Run] = {}
    still_open = warden.ledger.failures.still_open(run.lane)
    for failing in _placed(warden, still_open, run):
        tests, alike = (
            still_open[failing],
            (failing.suite, failing.variant) == (run.suite, run.variant),
        )
        if failing.id == run.id:  # a later run's upload may have overtaken this one
            later = _placed(warden, warden.ledger.runs.alongside(run, newest=_LATER_RUNS), run)
            _close_passed(warden, run, tests, later, first)
        elif alike and failing.tree != run.tree:
            _close_passed(warden, failing, tests, [run], first)
    return bool(first)


def _placed(warden: Warden, runs: Collection[Run], known: Run) -> list[Run]:
    """Without those that still wait under made-up ids. Each is settled when it has its place."""
    waiting = {one.run for one in warden.unplaced.some(run.id for run in runs if run != known)}
    return [run for run in runs if run.id not in waiting]


def _close_passed(
    warden: Warden,
    failing: Run,
    tests: set[str],
    others: Sequence[Run],
    first: dict[str, Run],
) -> None:
    """Closes each of these failures that passed in a later one of the other runs.

    `first` has the run in which each test began to fail, as far as we have come.
    """
    ledger = warden.ledger
    for passing in others:
        gone = _passed(warden, failing, passing, tests)
        try:
            if not gone or not _is_later(warden, passing, failing):
                continue
            starts = {test: first.setdefault(test, failing) for test in gone}
            unexplained, base = _with_no_fix(warden, failing, passing, starts)
        except UnknownCommit:  # a fix cannot be in sight on a commit that is gone
            unexplained, base = gone, None
        ledger.failures.close(failing, unexplained, went_away=passing, base=base)
        ledger.failures.close(failing, gone - unexplained, went_away=None)
        tests = tests - gone


def _passed(warden: Warden, failing: Run, passing: Run, tests: set[str]) -> set[str]:
    """Those of the tests that passed in the cell in which they failed."""
    runs = warden.ledger.runs
    if not (passed := set(filter(runs.results(passing).passed, tests))):
        return passed
    heads = {run.origin.head for run in (failing, passing) if run.instance}
    cell = failing.suite, failing.variant
    beside = (run for head in heads for run in runs.on(head) if (run.suite, run.variant) == cell)
    known = [failing, passing, *beside]
    cells = Cells(known, {run.id: runs.results(run) for run in known})
    return {test for test in passed if cells.passed_where_it_failed(test, failing, passing)}


def _is_on_branch(warden: Warden, run: Run) -> bool:
    return not run.fork and bool(run.origin.branch and warden.judged([run.origin.branch]))


def _is_later(warden: Warden, run: Run, other: Run) -> bool:
    if _is_on_branch(warden, run):  # someone may re-run an old commit today
        return contains(warden.remote, run.commit, other.commit)
    return (run.ran_at, run.id) > (other.ran_at, other.id)


def _with_no_fix(
    warden: Warden, failing: Run, passing: Run, starts: dict[str, Run]
) -> tuple[set[str], str | None]:
    """Of these tests, those that went away by themselves; and the base under a pull request."""
    git, said = warden.remote, defaultdict(list)
    for failure in warden.ledger.failures.as_reported(failing):
        said[failure.test].append(failure)
    if _is_on_branch(warden, failing):
        began: dict[Run, dict[str, list[Failure]]] = defaultdict(dict)
        for test, start in starts.items():
            began[start][test] = said[test]
        left = set()
        for start, failures in began.items():
            others = warden.ledger.runs.alongside(start, newest=_LATER_RUNS)
            left |= with_no_fix(
                git, edits_on_branch(git, start, passing, others), failing, failures
            )
        return left, None
    if not (tip := warden.tip(failing.origin.target) or warden.tip()):
        return set(), None
    edits = edits_in_pull(git, failing, passing, tip)
    left = with_no_fix(git, edits, failing, {test: said[test] for test in starts})
    return left, base_of(git, failing, tip)
