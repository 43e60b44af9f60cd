"""Which failures indict a test, and whom that concerns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import combinations

from flakewarden.checks.repository.subject import Subject
from flakewarden.checks.runs.history import FailingRow, History, Identity, Run


@dataclass(frozen=True, kw_only=True)
class Scope:
    """Where runs stand, seen from the commit that is being judged."""

    judged_branches: frozenset[str]
    pulls_of: Mapping[int, frozenset[int]] = field(default_factory=dict)  # by run
    landed: frozenset[int] = frozenset()  # pull requests merged into a judged branch
    own: frozenset[int] = frozenset()  # the pull request being judged, and those merged into it
    # The new tests that each landed pull request had deleted again by then.
    deleted: Mapping[int, frozenset[Identity]] = field(default_factory=dict)
    # Those that landed before their last head was judged, so that nothing is on record of that.
    unjudged: Mapping[int, Subject] = field(default_factory=dict)
    # The commits and branches that a pull request is made of. Related ones have some in common.
    lineage: Callable[[int], Set[str]] = lambda pull: {str(pull)}
    # Runs in a merge queue, with the code of an entry ahead that has not landed.
    queued_behind: frozenset[int] = frozenset()
    shared: frozenset[str] = frozenset()  # failures of pull requests that concern everyone

    def is_on_branch(self, run: Run) -> bool:
        return not run.fork and run.origin.branch in self.judged_branches

    def is_wide(self, run: Run) -> bool:
        """Whether the run concerns everyone: it is of a judged branch, or of code that landed."""
        return self.is_on_branch(run) or self._belongs(run, self.landed)

    def is_own(self, run: Run) -> bool:
        """Whether the run is of the pull request being judged, or of one merged into it."""
        return self._belongs(run, self.own)

    def reaches(self, run: Run) -> bool:
        return self.is_wide(run) or self.is_own(run)

    def is_trusted(self, run: Run) -> bool:
        """Whether the run is believed everywhere. A fork's is not, until its code has landed."""
        return not run.fork or self.is_wide(run)

    def believes(self, run: Run) -> bool:
        """Whether the run is believed here: everywhere, or as the judged pull request's own."""
        return self.is_trusted(run) or self.is_own(run)

    def pull_of(self, run: Run) -> int | None:
        """The pull request that the run was for. That of a push is the first to hold its commit."""
        return run.origin.pull or min(filter(None, self.pulls_of.get(run.id, ())), default=None)

    def are_unrelated(self, runs: Iterable[Run]) -> bool:
        """Whether two of these runs are of pull requests that share no code of their own."""
        pulls = {pull for r in runs if r.id not in self.queued_behind and (pull := self.pull_of(r))}
        return any(self.lineage(a).isdisjoint(self.lineage(b)) for a, b in combinations(pulls, 2))

    def view_of(self, history: History) -> object:
        """All that this scope says of a test's rows. While it stays, so does what they indict."""
        return history.recall("view", self._itself, partial(self._view_of, history))

    @cached_property
    def _itself(self) -> object:
        """Equal for this very scope alone, and holds none of it."""
        return object()

    def _view_of(self, history: History) -> object:
        followed = tuple(map(self.pulls_of.get, history.seen_in))
        pulls = frozenset[int]().union(*filter(None, followed))
        shared = self.shared and self.shared.intersection(row.id for row in history.rows)
        return self.judged_branches, followed, self.landed & pulls, self.own & pulls, shared

    def _belongs(self, run: Run, pulls: frozenset[int]) -> bool:
        return not pulls.isdisjoint(self.pulls_of.get(run.id, ()))


def pulls_followed(run: Run, holders: Mapping[str, Set[int]]) -> frozenset[int]:
    """The pull requests that a run counts for: its own, and those that have held its code.

    `holders` has them by commit and by tree.
    """
    own, by_head = run.origin.pull or 0, holders.get(run.origin.head, ())
    if run.fork:  # anyone can copy the commit or the tree of an earlier pull request
        return frozenset({own, *(number for number in by_head if number > own)})
    return frozenset({own, *by_head, *holders.get(run.tree, ())})


@dataclass(frozen=True)
class Indictment:
    """A failure that makes its test a suspect, with the pass that contradicts it."""

    row: FailingRow
    passed: Run | None  # None for a failure that a fix was meant to end
    wide: bool


def indictments_of(history: History, scope: Scope) -> Sequence[Indictment]:
    """What indicts the test in this scope. It is worked out again only after a change."""
    work = partial(indictments, history.rows, scope)
    return history.recall("indictments", scope.view_of(history), work)


def indictments(rows: Iterable[FailingRow], scope: Scope) -> list[Indictment]:
    """The rows of one test that indict it in this scope."""
    found = []
    went_away = defaultdict(list)
    for row in rows:
        if row.id in scope.shared and (passed := _own_pass(row)):
            found.append(Indictment(row, passed, wide=True))
        elif indictment := _on_one_tree(row, scope):
            found.append(indictment)
        elif row.went_away and scope.believes(row.run):
            went_away[row.location].append(row)
    for alike in went_away.values():
        if _episodes(alike) > 1:
            everyones = _episodes([row for row in alike if scope.is_trusted(row.run)]) > 1
            for row in alike:
                wide = row.id in scope.shared or (everyones and scope.is_wide(row.run))
                if wide or scope.is_own(row.run):
                    found.append(Indictment(row, row.went_away, wide))
    return sorted(found, key=lambda indictment: indictment.row.run.id)


def in_pulls(history: History, scope: Scope) -> Sequence[Indictment]:
    """The rows that indict the test in any pull request of the repository's own.

    Empty if all of those have landed. It is the same whatever is being judged.
    """
    work = partial(_in_pulls, history.rows, scope)
    return history.recall("in pulls", scope.view_of(history), work)


def _in_pulls(rows: Sequence[FailingRow], scope: Scope) -> list[Indictment]:
    ours = [row for row in rows if (row.passes or row.went_away) and not row.run.fork]
    if all(scope.is_wide(row.run) for row in ours):
        return []
    ours = [replace(row, passes=tuple(p for p in row.passes if not p.fork)) for row in ours]
    pulls = {pull for row in ours for pull in scope.pulls_of.get(row.run.id, ()) if pull}
    return [
        one
        for one in indictments(ours, replace(scope, own=frozenset(pulls)))
        if scope.pull_of(one.row.run) and not scope.is_on_branch(one.row.run)
    ]


def _own_pass(row: FailingRow) -> Run | None:
    return next((run for run in row.passes if not run.fork), None)


def _on_one_tree(row: FailingRow, scope: Scope) -> Indictment | None:
    pairs = [(row.run, passed) for passed in row.passes]
    for pair in pairs:
        if all(map(scope.is_trusted, pair)) and any(map(scope.is_wide, pair)):
            return Indictment(row, pair[1], wide=True)
    for pair in pairs:
        if all(map(scope.believes, pair)) and any(map(scope.is_own, pair)):
            return Indictment(row, pair[1], wide=False)
    return None


def _episodes(rows: Iterable[FailingRow]) -> int:
    """Counts episodes. Failures are one if they share a tree, or went away on the same one."""
    episodes: list[set[tuple[str, str]]] = []
    for row in rows:
        assert row.went_away
        trees = {("failed", row.run.tree), ("passed", row.went_away.tree)}
        joined = [episode for episode in episodes if episode & trees]
        episodes = [episode for episode in episodes if episode not in joined]
        episodes.append(trees.union(*joined))
    return len(episodes)
